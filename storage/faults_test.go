package storage

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

var errInjected = errors.New("injected fault")

// faults lets some operations on files pass, and then interferes with some.
type faults struct {
	mu          sync.Mutex
	skip, count int
	interfere   func() error
}

func (f *faults) arm(skip, count int, interfere func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.skip, f.count, f.interfere = skip, count, interfere
}

func (f *faults) MaybeError(op errorfs.Op, _ string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 || op == errorfs.OpGetDiskUsage {
		return nil
	}
	if f.skip--; f.skip >= 0 {
		return nil
	}
	f.count--
	return f.interfere()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// commitKeys puts keys with values that do not compress, or deletes them.
func commitKeys(s *Store, e barrier.Epoch, keys int, deleted bool) error {
	shard := s.NewShard("keys", AllVnodes)
	defer shard.Close()
	table, value, random := shard.Table(1), make([]byte, 200), rand.NewChaCha8([32]byte{})
	for i := range keys {
		_, _ = random.Read(value)
		if err := table.write(scattered(i), value, deleted); err != nil {
			return err
		}
	}
	shard.Seal(e)
	_, err := s.Commit(e, nil)
	return err
}

func tableFiles(dir string) (paths []string, bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if !strings.HasSuffix(path, ".sst") {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			paths, bytes = append(paths, path), bytes+info.Size()
		}
		return nil
	})
	return paths, bytes
}

func TestDeletedAndDroppedKeysLeaveTheDisk(t *testing.T) {
	const keys = 50_000
	for name, remove := range map[string]func(*Store) error{
		"deleted": func(s *Store) error { return commitKeys(s, 2, keys, true) },
		"dropped": func(s *Store) error { _, err := s.Commit(2, []plan.TableID{1}); return err },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := open(t, dir)
			must(t, commitKeys(s, 1, keys, false))
			if _, bytes := tableFiles(filepath.Join(dir, durableDir)); bytes < keys*200 || s.SpilledBytes() == 0 {
				t.Fatalf("the keys take %d bytes, and spilled %d", bytes, s.SpilledBytes())
			}
			must(t, remove(s))
			eventually(t, "the files are gone", func() bool { _, bytes := tableFiles(dir); return bytes < ownFileBytes })
		})
	}
}

func TestCommitsGoOnWhileNoFileCanBeDeleted(t *testing.T) {
	var slow atomic.Bool
	deleted := make(chan struct{})
	files := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if _, err := os.Stat(path); err == nil && slow.Load() && (op == errorfs.OpRemove || op == errorfs.OpRemoveAll) {
			<-deleted
		}
		return nil
	}))
	s, err := Open(t.TempDir(), Options{Budget: budget.New(32 << 20), FS: files, Logger: quiet})
	must(t, err)
	slow.Store(true)
	for e := range barrier.Epoch(8) {
		must(t, commitKeys(s, 1+e, 2*batchKeys, e%2 == 1))
	}
	close(deleted)
	must(t, s.Close())
}

// forgetful is a file system whose failed sync loses what it should have saved, as Linux's may.
type forgetful struct {
	vfs.FS
	failing atomic.Bool
}

type forgetfulFile struct {
	vfs.File
	fs       *forgetful
	from, to int64 // what is not synced
}

func (f *forgetful) Create(name string) (vfs.File, error) {
	file, err := f.FS.Create(name)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return &forgetfulFile{File: file, fs: f}, nil
}

func (f *forgetfulFile) WriteAt(p []byte, at int64) (int, error) {
	f.from, f.to = min(f.from, at), max(f.to, at+int64(len(p)))
	return f.File.WriteAt(p, at)
}

func (f *forgetfulFile) SyncData() error {
	from := f.from
	if f.from = f.to; !f.fs.failing.Load() {
		return f.File.SyncData()
	}
	_, err := f.File.WriteAt(make([]byte, f.to-from), from)
	return errors.Join(errInjected, err)
}

func TestFailedSyncHoldsTheCommitUntilItIsWritten(t *testing.T) {
	for _, heals := range []bool{true, false} {
		memory := vfs.NewStrictMem()
		files := &forgetful{FS: memory}
		options := Options{Budget: budget.New(32 << 20), FS: files, Logger: quiet}
		s, err := Open("/data", options)
		must(t, err)
		must(t, commitKeys(s, 1, 10, false))
		files.failing.Store(true)
		committed := make(chan error)
		go func() { committed <- commitKeys(s, 2, 20, false) }()
		eventually(t, "the store reports the failure", func() bool { return s.Trouble() != nil })
		want := 20
		if files.failing.Store(!heals); !heals {
			s.GiveUp()
			want = 10
		}
		if err := <-committed; (err == nil) != heals || (s.Trouble() == nil) != heals {
			t.Fatalf("on a disk that heals (%v), the commit gave %v and left %v", heals, err, s.Trouble())
		}
		memory.SetIgnoreSyncs(true)
		must(t, s.Close())
		memory.ResetToSyncedState()
		files.failing.Store(false)
		s, err = Open("/data", options)
		must(t, err)
		if got := count(t, s, 1); got != want {
			t.Errorf("%d keys survived a power cut; want %d", got, want)
		}
		must(t, s.Close())
	}
}

// damage flips a bit of a file. A negative place counts from the end.
func damage(t *testing.T, path string, at int) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	content[(at+len(content))%len(content)] ^= 1
	must(t, os.WriteFile(path, content, 0o600))
}

func TestCorruptFileIsNamedAndYieldsNoWrongRow(t *testing.T) {
	for name, at := range map[string]int{"data": 100_000, "footer": -1} {
		dir := t.TempDir()
		s, err := Open(dir, Options{Budget: budget.New(32 << 20), Logger: quiet})
		must(t, err)
		must(t, errors.Join(commitKeys(s, 1, 1000, false), s.Close()))
		paths, _ := tableFiles(dir)
		damage(t, paths[0], at)

		snapshot := open(t, dir).Snapshot()
		err = snapshot.Each(1, func(Key, []byte) error { return nil })
		snapshot.Release()
		if err == nil || sqlerr.From(err).Code != sqlerr.DataCorrupted || !strings.Contains(err.Error(), paths[0]) {
			t.Errorf("damage to the %s of %s gave %v", name, paths[0], err)
		}
	}
}

func TestQuotaCoversAllTheShardsOfAStatement(t *testing.T) {
	s, quota := open(t, t.TempDir()), &Quota{Limit: 20 << 20}
	fill := func(shard *Shard) (err error) {
		table, value := shard.Table(1), make([]byte, 1<<20)
		for i := 0; i < 16 && err == nil; i++ {
			err = table.Put(scattered(i), value)
		}
		return err
	}
	first, second, third := s.NewTemporary("a").Within(quota), s.NewTemporary("b").Within(quota), s.NewTemporary("c").Within(quota)
	defer second.Close()
	defer third.Close()
	must(t, fill(first))
	first.Close()
	must(t, fill(second))
	if err := fill(third); err == nil || sqlerr.From(err).Code != sqlerr.ConfigurationLimitExceeded {
		t.Fatalf("spilling beyond the quota gave %v", err)
	}
}

func TestUseAfterReleaseIsCaught(t *testing.T) {
	s := open(t, t.TempDir())
	shard := s.NewShard("gone", AllVnodes)
	table := shard.Table(1)
	must(t, table.Put(scattered(0), nil))
	seg, snapshot := table.mutable, s.Snapshot()
	shard.Close()
	snapshot.Release()
	for name, use := range map[string]func(){
		"segment":  func() { seg.acquire() },
		"snapshot": func() { _, _ = snapshot.Scan(1, nil) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("a released %s could be used", name)
				}
			}()
			use()
		}()
	}
}
