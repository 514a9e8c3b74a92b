package storage

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

func readAll(s *Store) error {
	snapshot := s.Snapshot()
	defer snapshot.Release()
	return snapshot.Each(1, func(Key, []byte) error { return nil })
}

func TestADeletedDirectoryEndsCommitsAndIsNamed(t *testing.T) {
	options := func() Options { return Options{Budget: budget.New(32 << 20), Logger: quiet} }
	for _, noticed := range []bool{false, true} {
		dir := t.TempDir()
		s, err := Open(dir, options())
		must(t, err)
		must(t, errors.Join(commitKeys(s, 1, 10, false), os.RemoveAll(dir)))
		expectGone := func(what string, err error) {
			if err == nil || !strings.Contains(err.Error(), dir+" has been deleted") {
				t.Errorf("%s gave %v", what, err)
			}
		}
		if noticed {
			expectGone("asking for room", s.Room())
			must(t, os.Mkdir(dir, dirMode)) // for another store, which this one must leave alone
			must(t, initialize(vfs.Default, dir))
			expectGone("asking again", s.Room())
			expectGone("a commit", commitKeys(s, 2, 20, false))
			expectGone("asking for trouble", s.Trouble())
		}
		expectGone("closing", s.Close())
	}
}

func TestAMissingFileIsNamed(t *testing.T) {
	var hidden atomic.Bool
	// Pebble keeps a file open once it has read it, so this one is missing from the start.
	files := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if hidden.Load() && op == errorfs.OpOpen && strings.HasSuffix(path, ".sst") {
			return os.ErrNotExist
		}
		return nil
	}))
	dir := t.TempDir()
	s, err := Open(dir, Options{Budget: budget.New(32 << 20), FS: files, Logger: quiet})
	must(t, err)
	hidden.Store(true)
	must(t, errors.Join(commitKeys(s, 1, 10, false), s.Flush(t.Context())))
	paths, _ := tableFiles(filepath.Join(dir, durableDir))
	if err := readAll(s); err == nil || sqlerr.From(err).Code != sqlerr.DataCorrupted || !strings.Contains(err.Error(), paths[0]+" is missing") {
		t.Errorf("a read gave %v", err)
	}
	hidden.Store(false)
	eventually(t, "the file is read again", func() bool { return readAll(s) == nil })
	must(t, s.Close())
}

func TestAFileThatAFailingDiskNeverGotIsAnError(t *testing.T) {
	var failing faults
	options := Options{Budget: budget.New(32 << 20), FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if op != errorfs.OpCreate {
			return nil
		}
		return failing.MaybeError(op, path)
	})), Logger: quiet}
	s, err := Open("/data", options)
	must(t, err)
	must(t, commitKeys(s, 1, 10, false))
	s.GiveUp()
	failing.arm(0, 1, func() error { return errInjected })
	must(t, s.durable.db.Flush()) // as Close does
	if err := readAll(s); err == nil || !strings.Contains(err.Error(), errInjected.Error()) {
		t.Errorf("a read gave %v", err)
	}
	must(t, s.Close())
	s, err = Open("/data", options)
	must(t, err)
	if got := count(t, s, 1); got != 10 {
		t.Errorf("%d of 10 keys are left", got)
	}
	must(t, s.Close())
}
