package storage

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

func TestSpillToAFailingDiskFailsAndLaterOnesWork(t *testing.T) {
	// The first keeps the scratch store from opening, and the second from flushing.
	for _, part := range []string{"MANIFEST", ".sst"} {
		var failing atomic.Bool
		files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
			if failing.Load() && op.OpKind() == errorfs.OpKindWrite && strings.Contains(path, "/runs-") && strings.Contains(path, part) {
				return errInjected
			}
			return nil
		}))
		s, err := Open("/data", Options{Budget: budget.New(32 << 20), SpillThreshold: 64 << 10, FS: files, Logger: quiet})
		must(t, err)
		failing.Store(true)
		shard := s.NewTemporary("query")
		table := shard.Table(1)
		for i := 0; i < 100_000 && err == nil; i++ {
			err = table.Put(scattered(i), make([]byte, 1000))
		}
		if err == nil || sqlerr.From(err).Code != sqlerr.IOError || !strings.Contains(err.Error(), errInjected.Error()) || s.Trouble() != nil {
			t.Errorf("with %s failing, spills gave %v and left the store with %v", part, err, s.Trouble())
		}
		failing.Store(false)
		must(t, commitKeys(s, 1, 1000, false))
		if got := count(t, s, 1); got != 1000 {
			t.Errorf("%d of 1000 keys that spilled later are committed", got)
		}
		shard.Close()
		must(t, s.Close())
	}
}

func TestAFlushThatKeepsFailingIsTroubleAndCanBeGivenUp(t *testing.T) {
	for _, heals := range []bool{true, false} {
		var failing atomic.Bool
		files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
			if failing.Load() && op == errorfs.OpCreate && strings.HasPrefix(path, "/data/store/") && strings.HasSuffix(path, ".sst") {
				return errInjected
			}
			return nil
		}))
		s, err := Open("/data", Options{Budget: budget.New(256 << 20), FS: files, Logger: quiet})
		must(t, err)
		must(t, commitKeys(s, 1, 10, false))
		failing.Store(true)
		committed := make(chan error)
		go func() { committed <- commitKeys(s, 2, batchKeys+1, false) }() // its files wait for a flush of the first keys
		eventually(t, "the store reports the failure", func() bool { return s.Trouble() != nil })
		if failing.Store(!heals); !heals {
			s.GiveUp()
		}
		if err := <-committed; (err == nil) != heals || (s.Trouble() == nil) != heals {
			t.Errorf("on a disk that heals (%v), the commit gave %v and left %v", heals, err, s.Trouble())
		}
		must(t, s.Close())
	}
}

func TestCommitsFailRatherThanWaitForCompactionsThatCannotSucceed(t *testing.T) {
	dir, options := t.TempDir(), Options{Budget: budget.New(32 << 20), Logger: quiet}
	s, err := Open(dir, options)
	must(t, err)
	must(t, errors.Join(commitKeys(s, 1, 1000, false), s.durable.db.Compact(tablePrefix(1), tablePrefix(2), false), s.Close()))
	paths, _ := tableFiles(dir)
	damage(t, paths[0], 100_000)

	s, err = Open(dir, options)
	must(t, err)
	e := barrier.Epoch(1)
	for e < 1000 && err == nil {
		e++
		if err = commitKeys(s, e, 10, false); err == nil {
			must(t, s.Flush(t.Context()))
		}
	}
	if err == nil || sqlerr.From(err).Code != sqlerr.DataCorrupted || !strings.Contains(err.Error(), paths[0]) {
		t.Fatalf("%d commits over a damaged file ended with %v", e, err)
	}
	s.Abandon()
	_, err = s.Commit(e, []plan.TableID{1})
	must(t, err)
	eventually(t, "the damaged file is gone", func() bool { _, err := os.Stat(paths[0]); return err != nil })
	eventually(t, "commits go on", func() bool { s.Abandon(); return commitKeys(s, e+1, 10, false) == nil })
	must(t, s.Close())
}
