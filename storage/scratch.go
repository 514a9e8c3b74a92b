package storage

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/vfs"
)

// scratchIdle is how long a scratch store outlives its last segment.
const scratchIdle = 2 * time.Second

// scratch holds the runs that segments spill, each segment's under a prefix of its
// own, in a Pebble that has no log and is never synced. It exists only from the
// first spill until no segment needs it, and then its memory, descriptors and
// files all go at once.
type scratch struct {
	store *Store
	dir   string
	files vfs.FS

	mu       sync.Mutex
	current  *lsm
	opened   int
	segments int
	prefixes uint64
	idle     *time.Timer
	// retiring counts idle while it is pending or running.
	retiring sync.WaitGroup
}

// runs is one segment's place in a scratch store.
type runs struct {
	lsm    *lsm
	prefix []byte
}

// claim returns a place that no live segment has. The prefixes wrap after four
// billion spilled segments, by when the early ones are long discarded.
func (s *scratch) claim() (*runs, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		s.opened++
		dir := s.files.PathJoin(s.dir, fmt.Sprintf("runs-%d", s.opened))
		l := &lsm{dir: dir, staging: s.files.PathJoin(dir, "staging"), scratch: true, files: s.files, disk: s.store.disk, logger: s.store.durable.logger}
		if err := l.open(s.store.cache); err != nil {
			return nil, err
		}
		s.current = l
	}
	s.stayOpen()
	s.segments++
	s.prefixes++
	return &runs{s.current, binary.BigEndian.AppendUint32(nil, uint32(s.prefixes%math.MaxUint32))}, nil
}

func (s *scratch) stayOpen() {
	if s.idle != nil && s.idle.Stop() {
		s.retiring.Done()
	}
}

// discard gives up a segment's runs. It touches no file, so a slow disk does not
// hold up the caller.
func (s *scratch) discard(r *runs) {
	r.lsm.reclaimer.erase(r.prefix)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.segments--; s.segments == 0 {
		s.retiring.Add(1)
		s.idle = time.AfterFunc(scratchIdle, func() {
			defer s.retiring.Done()
			s.retire()
		})
	}
}

// retire removes the scratch store, unless it is in use again.
func (s *scratch) retire() {
	s.mu.Lock()
	l := s.current
	if l == nil || s.segments > 0 {
		s.mu.Unlock()
		return
	}
	s.current = nil
	s.mu.Unlock()
	if err := l.close(); err != nil {
		l.logger.Error("closing the scratch store failed", "error", err)
	}
	l.disk.Discard(l.dir)
}

// close follows the release of every segment.
func (s *scratch) close() {
	s.mu.Lock()
	s.stayOpen()
	s.mu.Unlock()
	s.retiring.Wait()
	s.retire()
}

// unsyncedFS makes every sync a no-op.
type unsyncedFS struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error                { return nil }
func (unsyncedFile) SyncData() error            { return nil }
func (unsyncedFile) SyncTo(int64) (bool, error) { return false, nil }

func unsynced(f vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsyncedFile{f}, nil
}

func (fs unsyncedFS) Create(name string) (vfs.File, error)  { return unsynced(fs.FS.Create(name)) }
func (fs unsyncedFS) OpenDir(name string) (vfs.File, error) { return unsynced(fs.FS.OpenDir(name)) }
