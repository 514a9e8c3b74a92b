package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Guard returns files as a Pebble should see them. What it removes on a writer's
// goroutine, the files in staging and its old markers, is removed later instead.
func (d *Disk) Guard(files vfs.FS, staging string) vfs.FS {
	return guard{FS: files, disk: d, staging: staging}
}

type guard struct {
	vfs.FS
	disk    *Disk
	staging string
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

// opened stands in an empty file for one that a disk which is cut off never made.
func opened(file vfs.File) vfs.File {
	if file == nil {
		return vfs.NewMemFile(nil)
	}
	return file
}

func (g guard) Create(name string) (vfs.File, error) {
	var file vfs.File
	create := func() (err error) {
		file, err = g.FS.Create(name)
		return err
	}
	if !isTable(name) {
		g.disk.insist(create)
		return &logFile{File: opened(file), disk: g.disk}, nil
	}
	if err := g.disk.attempt(create); err != nil {
		return nil, err
	}
	return &tableFile{File: opened(file), disk: g.disk}, nil
}

// Open hides that a table file does not exist, at which Pebble would end the process. A disk
// that is cut off lacks all those that Pebble believes it has written since.
func (g guard) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := g.FS.Open(name, options...)
	if !isTable(name) || !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	_ = g.disk.Room() // it notices if the whole directory is gone
	return nil, cmp.Or(g.disk.Cut(), error(sqlerr.New(sqlerr.DataCorrupted, "file %s is missing", name).
		WithHint("Put it back, or restore a backup.")))
}

// ReuseForWrite may fail halfway, so a second try makes a new file.
func (g guard) ReuseForWrite(old, name string) (vfs.File, error) {
	if g.disk.Cut() == nil {
		if file, err := g.FS.ReuseForWrite(old, name); err == nil {
			return &logFile{File: file, disk: g.disk}, nil
		}
	}
	return g.Create(name)
}

func (g guard) OpenDir(name string) (vfs.File, error) {
	dir, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &logFile{File: dir, disk: g.disk}, nil
}

func (g guard) Rename(old, name string) error {
	g.disk.insist(func() error { return g.FS.Rename(old, name) })
	return nil
}

func (g guard) Link(old, name string) error {
	if err := g.disk.Cut(); err != nil {
		return err
	}
	return g.FS.Link(old, name)
}

func (g guard) Remove(name string) error {
	switch {
	case g.disk.Cut() != nil: // the manifest on disk may still list it
	case g.PathDir(name) == g.staging, strings.HasPrefix(g.PathBase(name), "marker."):
		g.disk.remover.add(name)
	case isTable(name):
		return g.FS.Remove(name)
	default:
		g.disk.insist(func() error {
			if err := g.FS.Remove(name); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	return nil
}

// tableFile is the output of a flush or a compaction, which Pebble discards if it fails.
type tableFile struct {
	vfs.File
	disk    *Disk
	written int64
}

func (f *tableFile) Write(p []byte) (int, error) {
	err := f.disk.attempt(func() error {
		_, err := f.WriteAt(p, f.written)
		return err
	})
	if err != nil {
		return 0, err
	}
	f.written += int64(len(p))
	return len(p), nil
}

// Sync does not try twice, for a second sync proves nothing.
func (f *tableFile) Sync() error {
	var err error
	return f.disk.attempt(func() error {
		if err == nil {
			err = f.File.Sync()
		}
		return err
	})
}

func (f *tableFile) SyncData() error { return f.Sync() }

// logFile is a file that is written in order and whose writes never fail.
type logFile struct {
	vfs.File
	disk   *Disk
	synced int64
	// tail is all that was written since the last sync. A sync that fails may
	// mark its pages clean, so they have to be written again before the next.
	tail []byte
}

// keptTail is the most memory that a log file keeps between syncs.
const keptTail = 64 << 10

func (f *logFile) Write(p []byte) (int, error) {
	from := len(f.tail)
	f.tail = append(f.tail, p...)
	f.disk.insist(func() error { return f.writeTail(from) })
	return len(p), nil
}

func (f *logFile) writeTail(from int) (err error) {
	if from < len(f.tail) {
		_, err = f.WriteAt(f.tail[from:], f.synced+int64(from))
	}
	return err
}

func (f *logFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *logFile) SyncData() error { return f.sync(f.File.SyncData) }

// SyncTo is only a hint to start writing, and would swallow the error of a later sync.
func (*logFile) SyncTo(int64) (bool, error) { return false, nil }

func (f *logFile) sync(sync func() error) error {
	from := len(f.tail)
	f.disk.insist(func() error {
		err := f.writeTail(from)
		if from = 0; err != nil {
			return err
		}
		return sync()
	})
	// A directory has no tail, and is synced from many goroutines.
	if len(f.tail) > 0 {
		f.synced, f.tail = f.synced+int64(len(f.tail)), f.tail[:0]
		if cap(f.tail) > keptTail {
			f.tail = nil
		}
	}
	return nil
}

// Close drops its error: Pebble has synced whatever it relies on.
func (f *logFile) Close() error {
	_ = f.File.Close()
	return nil
}
