package storage

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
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
//
// A failed write is not repeated, since a query could not be canceled meanwhile. It
// spoils that Pebble for the segments that are in it, and later ones get another.
type scratch struct {
	store *Store
	dir   string
	files vfs.FS

	mu sync.Mutex
	// open has the spoiled ones first.
	open     []*scratchLSM
	opened   int
	prefixes uint64
	// retiring counts the idle timers that are pending or running.
	retiring sync.WaitGroup
}

type scratchLSM struct {
	lsm
	segments int
	idle     *time.Timer
}

// runs is one segment's place in a scratch store.
type runs struct {
	in     *scratchLSM
	prefix []byte
}

// claim returns a place that no live segment has. The prefixes wrap after four
// billion spilled segments, by when the early ones are long discarded.
func (s *scratch) claim() (*runs, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) == 0 || s.open[len(s.open)-1].disk.Cut() != nil {
		if err := s.add(); err != nil {
			return nil, err
		}
	}
	l := s.open[len(s.open)-1]
	s.stayOpen(l)
	l.segments++
	s.prefixes++
	return &runs{l, binary.BigEndian.AppendUint32(nil, uint32(s.prefixes%math.MaxUint32))}, nil
}

func (s *scratch) add() error {
	s.opened++
	dir := s.files.PathJoin(s.dir, fmt.Sprintf("runs-%d", s.opened))
	l := &scratchLSM{lsm: lsm{
		dir: dir, staging: s.files.PathJoin(dir, "staging"), scratch: true,
		files: s.files, disk: s.store.disk.Disposable(), logger: s.store.durable.logger,
	}}
	if err := l.open(s.store.cache); err != nil {
		l.remove()
		return l.disk.Describe(err)
	}
	s.open = append(s.open, l)
	return nil
}

func (s *scratch) stayOpen(l *scratchLSM) {
	if l.idle != nil && l.idle.Stop() {
		s.retiring.Done()
	}
}

// discard gives up a segment's runs. It touches no file, so a slow disk does not
// hold up the caller.
func (s *scratch) discard(r *runs) {
	l := r.in
	l.reclaimer.erase(r.prefix)
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.segments--; l.segments == 0 {
		s.retiring.Add(1)
		l.idle = time.AfterFunc(scratchIdle, func() {
			defer s.retiring.Done()
			s.retire(l)
		})
	}
}

// retire removes a scratch store, unless it is in use again.
func (s *scratch) retire(l *scratchLSM) {
	s.mu.Lock()
	at := slices.Index(s.open, l)
	if at < 0 || l.segments > 0 {
		s.mu.Unlock()
		return
	}
	s.open = slices.Delete(s.open, at, at+1)
	s.mu.Unlock()
	l.remove()
}

func (l *scratchLSM) remove() {
	if err := l.close(); err != nil {
		l.logger.Error("closing the scratch store failed", "error", err)
	}
	l.disk.Discard(l.dir)
}

// close follows the release of every segment.
func (s *scratch) close() {
	s.mu.Lock()
	open := slices.Clone(s.open)
	for _, l := range open {
		s.stayOpen(l)
	}
	s.mu.Unlock()
	s.retiring.Wait()
	for _, l := range open {
		s.retire(l)
	}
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
