package storage

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const overwrittenKeys = 1000

// overwriteAndDrop leaves two files with the same keys. The newer also has the drop of another table.
func overwriteAndDrop(t *testing.T, s *Store) {
	t.Helper()
	for e, dropped := range [][]plan.TableID{nil, {2}} {
		shard := s.NewShard("keys", AllVnodes)
		table := shard.Table(1)
		for i := range overwrittenKeys {
			must(t, table.Put(scattered(i), bytes.Repeat([]byte{byte(e)}, 2000)))
		}
		shard.Seal(barrier.Epoch(e + 1))
		_, err := s.Commit(barrier.Epoch(e+1), dropped)
		shard.Close()
		must(t, errors.Join(err, s.Flush(t.Context())))
	}
}

// readOverwritten returns the errors of reading each key. Some read must fail, and the rest give the newer value.
func readOverwritten(t *testing.T, s *Store, before func(key int)) (failures []error) {
	t.Helper()
	snapshot := s.Snapshot()
	defer snapshot.Release()
	for i := range overwrittenKeys {
		before(i)
		if value, found, err := snapshot.Get(1, scattered(i)); err != nil {
			failures = append(failures, err)
		} else if !found || value[0] != 1 {
			t.Fatalf("key %d: found is %v, with a value that is not the last", i, found)
		}
	}
	if len(failures) == 0 {
		t.Error("no read has failed")
	}
	return failures
}

func TestFailedReadOfAFileWithADropYieldsNoOlderValue(t *testing.T) {
	var disk faults
	s, err := Open("data", Options{Budget: budget.New(32 << 20), Brief: true, FS: errorfs.Wrap(vfs.NewMem(), &disk), Logger: quiet})
	must(t, err)
	defer func() { disk.arm(0, 0, nil); must(t, s.Close()) }()
	overwriteAndDrop(t, s)
	readOverwritten(t, s, func(key int) {
		disk.arm(0, min(key, 1), func() error { return errInjected }) // the first opens the files
	})
}

func TestDamagedFileWithADropYieldsNoOlderValue(t *testing.T) {
	dir, options := t.TempDir(), Options{Budget: budget.New(32 << 20), Brief: true, Logger: quiet}
	s, err := Open(dir, options)
	must(t, err)
	overwriteAndDrop(t, s)
	must(t, s.Close())
	paths, _ := tableFiles(dir)
	newer := slices.Max(paths)
	damage(t, newer, 50_000)

	s, err = Open(dir, options)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	failures := readOverwritten(t, s, func(int) {})
	if len(failures) > overwrittenKeys/10 {
		t.Errorf("one damaged block failed %d reads of %d", len(failures), overwrittenKeys)
	}
	for _, err := range failures {
		if sqlerr.From(err).Code != sqlerr.DataCorrupted || !strings.Contains(err.Error(), newer) {
			t.Fatalf("damage to %s gave %v", newer, err)
		}
	}
}
