package storage

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
)

// stamp commits an epoch that writes its number under so many keys of two tables.
func stamp(s *Store, e barrier.Epoch, keys int) error {
	shard := s.NewShard("stamp", AllVnodes)
	defer shard.Close()
	for _, id := range []plan.TableID{1, 2} {
		table := shard.Table(id)
		for i := range keys {
			if err := table.Put(scattered(i), binary.BigEndian.AppendUint64(nil, uint64(e))); err != nil {
				return err
			}
		}
	}
	shard.Seal(e)
	_, err := s.Commit(e, nil)
	return err
}

// stamps counts the keys that bear each epoch's number.
func stamps(t *testing.T, snapshot *Snapshot) map[uint64]int {
	t.Helper()
	found := map[uint64]int{}
	for _, id := range []plan.TableID{1, 2} {
		must(t, snapshot.Each(id, func(_ Key, value []byte) error { found[binary.BigEndian.Uint64(value)]++; return nil }))
	}
	return found
}

func stage(t *testing.T, c *Checkpoint, dir string) *Restoration {
	t.Helper()
	r, err := BeginRestoration(dir)
	must(t, err)
	for _, f := range c.Files {
		must(t, r.Files()(f.Name, func(to io.Writer) error {
			return c.ReadFile(f, func(from *io.SectionReader) error { _, err := io.Copy(to, from); return err })
		}))
	}
	return r
}

func TestCheckpointsAmongCommitsHoldExactlyOneEpoch(t *testing.T) {
	s := open(t, t.TempDir())
	var stop atomic.Bool
	var committing sync.WaitGroup
	defer committing.Wait()
	defer stop.Store(true)
	committing.Go(func() {
		for e := barrier.Epoch(1); !stop.Load(); e++ {
			if err := stamp(s, e, []int{batchKeys/2 + 1, 100, 10}[e%3]); err != nil { // an ingest, then two batches
				t.Error(err)
				return
			}
		}
	})
	for range 6 {
		c, err := s.Checkpoint(t.Context())
		must(t, err)
		dir := t.TempDir()
		must(t, stage(t, c, dir).Finish())
		want := stamps(t, c.Snapshot)
		c.Release()

		restored := open(t, dir).Snapshot()
		got := stamps(t, restored)
		restored.Release()
		for e, keys := range want {
			if got[e] != keys || len(got) != len(want) {
				t.Fatalf("the checkpoint has keys by epoch %v, and its snapshot %v", got, want)
			}
		}
	}
}

func TestAnUnfinishedRestorationCannotBeOpenedButCanBeRepeated(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, stamp(s, 1, 10))
	c, err := s.Checkpoint(t.Context())
	must(t, err)
	defer c.Release()
	for _, moved := range [][]string{nil, {durableDir}, {durableDir, formatFile}} {
		dir := t.TempDir()
		r := stage(t, c, dir)
		if _, err := BeginRestoration(dir); err == nil || !strings.Contains(err.Error(), "locked") {
			t.Fatalf("a second restoration at once: %v", err)
		}
		for _, name := range moved {
			must(t, os.Rename(filepath.Join(r.Staged(), name), filepath.Join(dir, name)))
		}
		must(t, r.lock.Close()) // as the death of the process would
		if _, err := Open(dir, Options{Budget: s.budget}); err == nil || !strings.Contains(err.Error(), "did not finish") {
			t.Fatalf("opening after %v had been moved: %v", moved, err)
		}
		must(t, stage(t, c, dir).Finish())
		if _, err := BeginRestoration(dir); err == nil || !strings.Contains(err.Error(), "not empty") {
			t.Fatalf("restoring over data: %v", err)
		}
		if got := count(t, open(t, dir), 1); got != 10 {
			t.Fatalf("the restored table has %d keys", got)
		}
	}
}
