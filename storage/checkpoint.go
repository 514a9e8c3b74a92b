package storage

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// checkpointDir lies in scratchDir, so a crash leaves no checkpoint behind.
	checkpointDir = "checkpoints"
	// maxCheckpointStall is how long commits wait for a checkpoint on a failing disk.
	maxCheckpointStall = 10 * time.Second
)

// Checkpoint is the files of one committed epoch. They are hard links, which keep
// the disk space of whatever is compacted away until Release.
type Checkpoint struct {
	Files []CheckpointFile
	// Snapshot reads the same epoch.
	Snapshot *Snapshot
	// Stall is how long commits were held back.
	Stall time.Duration

	lsm *lsm
	dir string
}

// CheckpointFile is one file of a Checkpoint.
type CheckpointFile struct {
	Name string
	Size int64
	// Immutable is set if, while the store is open, the name always means the same bytes.
	Immutable bool
}

// Checkpoint links the files of the last commit. The caller releases the result.
//
// Pebble would copy its log, which is as large as a memtable however little it holds,
// and differs each time. So the log is emptied into a table file instead: most of it
// while commits go on, and the rest with the links, between two commits.
func (s *Store) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	if err := s.Room(); err != nil {
		return nil, err
	}
	if err := s.durable.flush(ctx); err != nil {
		return nil, err
	}
	c := &Checkpoint{lsm: &s.durable, dir: s.durable.newScratchDir()}
	if err := s.link(ctx, c); err != nil {
		return nil, err
	}
	if err := c.list(); err != nil {
		c.Release()
		return nil, s.durable.named(err)
	}
	return c, nil
}

// Flush empties the log, so that a Checkpoint which follows soon has little to wait for.
func (s *Store) Flush(ctx context.Context) error { return s.durable.flush(ctx) }

// newScratchDir names a directory for the files of a checkpoint.
func (l *lsm) newScratchDir() string {
	return l.files.PathJoin(l.checkpoints, fmt.Sprint(l.staged.Add(1)))
}

func (s *Store) link(ctx context.Context, c *Checkpoint) error {
	select {
	case s.committing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	began := time.Now()
	defer func() {
		c.Stall = time.Since(began)
		<-s.committing
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, maxCheckpointStall,
		sqlerr.New(sqlerr.IOError, "cannot write to %s: a flush took more than %v", s.durable.dir, maxCheckpointStall))
	defer cancel()
	if err := s.durable.flush(ctx); err != nil {
		return err
	}
	s.durable.linking.Store(true)
	defer s.durable.linking.Store(false)
	if err := s.durable.db.Checkpoint(c.dir); err != nil {
		return s.disk.Describe(err)
	}
	c.Snapshot = s.Snapshot()
	return nil
}

func (l *lsm) flush(ctx context.Context) error {
	if err := l.trouble(); err != nil {
		return err
	}
	flushed, err := l.db.AsyncFlush()
	if err != nil {
		return l.disk.Describe(err)
	}
	if !sleep(ctx, flushed) {
		return context.Cause(ctx)
	}
	return l.disk.Cut()
}

func (c *Checkpoint) list() error {
	files := c.lsm.files
	names, err := files.List(c.dir)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range slices.DeleteFunc(names, isLog) {
		info, err := files.Stat(files.PathJoin(c.dir, name))
		if err != nil {
			return err
		}
		c.Files = append(c.Files, CheckpointFile{Name: name, Size: info.Size(), Immutable: strings.HasSuffix(name, ".sst")})
	}
	return nil
}

// ReadFile lends one of the files to read.
func (c *Checkpoint) ReadFile(f CheckpointFile, read func(*io.SectionReader) error) error {
	file, err := c.lsm.files.Open(c.lsm.files.PathJoin(c.dir, f.Name), vfs.SequentialReadsOption)
	if err != nil {
		return c.lsm.named(err)
	}
	defer file.Close()
	return read(io.NewSectionReader(file, 0, f.Size))
}

// Release gives up the links and the snapshot.
func (c *Checkpoint) Release() {
	c.ReleaseSnapshot()
	c.lsm.disk.Discard(c.dir)
}

// ReleaseSnapshot gives up the snapshot sooner. Held while the files are copied, it would
// keep compactions from freeing anything.
func (c *Checkpoint) ReleaseSnapshot() {
	if c.Snapshot != nil {
		c.Snapshot.Release()
		c.Snapshot = nil
	}
}

// Size returns the bytes of the files.
func (c *Checkpoint) Size() (size int64) {
	for _, f := range c.Files {
		size += f.Size
	}
	return size
}

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

// checkpointFS shows Pebble empty logs while it makes a checkpoint, and keeps the
// checkpoint's own files from the guard: a write to those may fail, and need not last.
type checkpointFS struct {
	vfs.FS
	unguarded vfs.FS
	dir       string
	linking   *atomic.Bool
}

func (c checkpointFS) of(name string) vfs.FS {
	if c.linking.Load() && strings.HasPrefix(name, c.dir) {
		return c.unguarded
	}
	return c.FS
}

func (c checkpointFS) Create(name string) (vfs.File, error)  { return c.of(name).Create(name) }
func (c checkpointFS) OpenDir(name string) (vfs.File, error) { return c.of(name).OpenDir(name) }

func (c checkpointFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if c.linking.Load() && isLog(name) {
		return vfs.NewMemFile(nil), nil
	}
	return c.FS.Open(name, options...)
}
