// Package disk keeps a full or failing disk from ending the process.
// It is not part of weir's public API.
//
// Pebble survives a table file that cannot be written, but not a failure in its
// log or its manifest, after which it cannot tell what is on disk. So it never
// hears of one. Writers ask for Room and stop while some is left; a ballast file
// pays for the writes that must go on, such as a DROP; and a write to a log that
// fails all the same is repeated until it succeeds.
//
// Closing and reopening Pebble instead would end every query, needs space itself,
// and leaves open whether the last commit happened.
package disk

import (
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	ballastFile = "BALLAST"
	// The ballast, and the free space below which writers stop, are each an eighth
	// of the file system and at most maxReserve: enough to flush Pebble's memtables.
	maxReserve = 64 << 20

	firstRetry = time.Millisecond
	lastRetry  = 500 * time.Millisecond
)

// Disk watches over the writes to one data directory. It is safe for concurrent use.
type Disk struct {
	*volume
	patient atomic.Bool
	// stuck counts the writes that are being repeated, and trouble is why.
	stuck   atomic.Int32
	trouble atomic.Pointer[error]
	// cut is the failure after which nothing more is written.
	cut atomic.Pointer[error]
}

// volume is what a Disk shares with its disposable ones.
type volume struct {
	files  vfs.FS
	dir    string
	logger *slog.Logger
	// mark is the path of a file that exists for as long as the directory does.
	mark string

	mu        sync.Mutex
	ballasted bool
	// gone is set once the mark has been found missing.
	gone atomic.Pointer[error]

	remover remover
}

// Watch returns the Disk of a directory, which must be closed. It is not yet patient.
// Mark names a file in the directory that is never removed.
func Watch(files vfs.FS, dir, mark string, logger *slog.Logger) *Disk {
	d := &Disk{volume: &volume{files: files, dir: dir, mark: files.PathJoin(dir, mark), logger: logger}}
	d.remover.start(files, logger)
	if d.Room() != nil {
		d.spendBallast()
	}
	return d
}

// Disposable returns a Disk for files that may be lost, and that need not be closed. It is
// not patient, so its first failure cuts it off, and no other.
func (d *Disk) Disposable() *Disk { return &Disk{volume: d.volume} }

// Close waits for the files that are still to be removed.
func (d *Disk) Close() { d.remover.stop() }

// Room returns an error if the disk is too full to go on writing, or the directory is gone.
func (d *Disk) Room() error {
	usage, err := d.files.GetDiskUsage(d.mark)
	if errors.Is(err, fs.ErrNotExist) {
		d.lose()
	}
	if gone := d.Gone(); gone != nil {
		return gone
	} else if err != nil {
		return nil //nolint:nilerr // a file system that cannot say is written until it refuses
	}
	reserve := min(usage.TotalBytes/8, maxReserve)
	d.mu.Lock()
	defer d.mu.Unlock()
	needed := reserve
	if !d.ballasted {
		needed *= 2
	}
	if usage.AvailBytes < needed {
		return d.full("it has %d MiB free, and weir needs %d MiB", usage.AvailBytes>>20, needed>>20)
	}
	if !d.ballasted {
		d.layBallast(int64(reserve))
	}
	return nil
}

// lose cuts the disk off. Writes to the open log would still succeed and be lost, and
// whatever comes to have the directory's name is another's.
func (d *Disk) lose() {
	var err error = sqlerr.New(sqlerr.IOError, "data directory %s has been deleted or moved while in use: %s is missing", d.dir, d.mark).
		WithHint("Nothing more can commit. Stop weir, and put the directory back or restore a backup.")
	d.gone.CompareAndSwap(nil, &err)
}

// Gone returns an error if Room has found the directory to be gone.
func (d *Disk) Gone() error {
	if err := d.gone.Load(); err != nil {
		return *err
	}
	return nil
}

func (d *Disk) full(format string, args ...any) error {
	return sqlerr.New(sqlerr.DiskFull, "the disk of %s is full: "+format, append([]any{d.dir}, args...)...).
		WithHint("Free some space, or DROP what is not needed. Nothing committed is lost, and weir goes on by itself.")
}

// layBallast tries once. Not every file system can reserve space.
func (d *Disk) layBallast(size int64) {
	d.ballasted = true
	file, err := d.files.Create(d.files.PathJoin(d.dir, ballastFile))
	if err == nil {
		err = errors.Join(file.Preallocate(0, size), file.Close())
	}
	if err != nil {
		d.logger.Warn("no disk space is reserved, so DROP may have to wait on a full disk", "error", err)
	}
}

// spendBallast reports whether it freed anything.
func (d *Disk) spendBallast() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ballasted = false
	return d.files.Remove(d.files.PathJoin(d.dir, ballastFile)) == nil
}

// Describe gives a failed write its SQLSTATE, if it has none.
func (d *Disk) Describe(err error) error {
	var described *sqlerr.Error
	switch {
	case err == nil || errors.As(err, &described):
		return err
	case noSpace(err):
		return d.full("%v", err)
	}
	return sqlerr.New(sqlerr.IOError, "cannot write to %s: %v", d.dir, err)
}

func noSpace(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// SetPatient says whether a failed write is repeated. If not, as while the store
// opens or closes, the first failure cuts the disk off: every later write is
// dropped and seems to succeed, which leaves the directory as a power cut would.
func (d *Disk) SetPatient(patient bool) { d.patient.Store(patient) }

// Cut returns the failure that cut the disk off, or nil. Whoever has written
// through a Guard must ask before trusting that the write happened.
func (d *Disk) Cut() error {
	if err := d.cut.Load(); err != nil {
		return *err
	}
	return d.Gone()
}

// Trouble returns the failure of a write that is being repeated, or nil.
func (d *Disk) Trouble() error {
	if d.stuck.Load() > 0 {
		return *d.trouble.Load()
	}
	return d.Cut()
}

// attempt makes a write whose failure Pebble survives.
func (d *Disk) attempt(write func() error) error {
	if d.Cut() != nil {
		return nil
	}
	err := write()
	if noSpace(err) && d.spendBallast() {
		err = write()
	}
	if err == nil || d.patient.Load() {
		return err
	}
	err = d.Describe(err)
	d.cut.CompareAndSwap(nil, &err)
	return nil
}

// insist makes a write whose failure Pebble must not see.
func (d *Disk) insist(write func() error) {
	err := d.Describe(d.attempt(write))
	if err == nil {
		return
	}
	d.logger.Error("a write failed, and is repeated until it succeeds", "error", err)
	d.trouble.Store(&err)
	d.stuck.Add(1)
	defer d.stuck.Add(-1)
	for pause := firstRetry; d.attempt(write) != nil; pause = min(2*pause, lastRetry) {
		time.Sleep(pause) // the wait ends with SetPatient(false): Pebble passes no context
	}
}
