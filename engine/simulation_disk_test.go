//go:build simulation

package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/vfs"
)

// simDisk is a file system in memory, whose operations fail on cue and whose power can be cut.
type simDisk struct {
	*vfs.MemFS
	// beforeCommit is called before each write that may be a commit's first, on the writer's goroutine.
	beforeCommit func()

	mu    sync.Mutex
	fault diskFault
	// off is closed once the power is cut. All fails from then on.
	off chan struct{}
	// failures counts the operations that have failed.
	failures int
}

// diskFault lets some reads, or some writes, pass. It then fails a few, or cuts the power if err is nil.
type diskFault struct {
	reads      bool
	pass, fail int
	err        error
}

var errNoPower = errors.New("the power is off")

func newSimDisk(beforeCommit func()) *simDisk {
	return &simDisk{MemFS: vfs.NewStrictMem(), beforeCommit: beforeCommit, off: make(chan struct{})}
}

func (d *simDisk) arm(f diskFault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = f
}

func (d *simDisk) state() (failures int, off bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures, isClosed(d.off)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (d *simDisk) cutPower() {
	d.arm(diskFault{fail: 1})
	_ = d.try(false) // the error is that of the cut
}

// try returns the error of the next operation.
func (d *simDisk) try(read bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch f := &d.fault; {
	case isClosed(d.off):
	case f.fail == 0 || f.reads != read:
		return nil
	case f.pass > 0:
		f.pass--
		return nil
	case f.err != nil:
		f.fail--
		d.failures++
		return f.err
	default:
		close(d.off)
	}
	d.failures++
	return errNoPower
}

// restorePower keeps what was synced, and with the given odds the rest of each file and directory.
func (d *simDisk) restorePower(r *rand.Rand, odds float64) error {
	if err := d.keep("/", r, odds); err != nil {
		return err
	}
	d.ResetToSyncedState()
	d.fault, d.off = diskFault{}, make(chan struct{})
	return nil
}

func (d *simDisk) keep(path string, r *rand.Rand, odds float64) error {
	file, err := d.MemFS.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if r.Float64() < odds {
		err = file.Sync()
	}
	if info, _ := file.Stat(); err != nil || !info.IsDir() {
		return err
	}
	names, err := d.List(path)
	for _, name := range slices.Sorted(slices.Values(names)) {
		err = errors.Join(err, d.keep(d.PathJoin(path, name), r, odds))
	}
	return err
}

func (d *simDisk) open(name string, read bool, open func() (vfs.File, error)) (vfs.File, error) {
	if err := d.try(read); err != nil {
		return nil, err
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	return simFile{file, d, strings.Contains(name, "/store/") && strings.HasSuffix(name, ".log")}, nil
}

func (d *simDisk) change(apply func() error) error {
	if err := d.try(false); err != nil {
		return err
	}
	return apply()
}

func (d *simDisk) Create(name string) (vfs.File, error) {
	if strings.Contains(name, "/scratch/commit/") {
		d.beforeCommit()
	}
	return d.open(name, false, func() (vfs.File, error) { return d.MemFS.Create(name) })
}

func (d *simDisk) ReuseForWrite(old, name string) (vfs.File, error) {
	return d.open(name, false, func() (vfs.File, error) { return d.MemFS.ReuseForWrite(old, name) })
}

func (d *simDisk) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	return d.open(name, true, func() (vfs.File, error) { return d.MemFS.Open(name) })
}

func (d *simDisk) OpenDir(name string) (vfs.File, error) {
	return d.open(name, true, func() (vfs.File, error) { return d.MemFS.OpenDir(name) })
}

func (d *simDisk) Link(old, name string) error {
	return d.change(func() error { return d.MemFS.Link(old, name) })
}

func (d *simDisk) Rename(old, name string) error {
	return d.change(func() error { return d.MemFS.Rename(old, name) })
}

func (d *simDisk) Remove(name string) error {
	return d.change(func() error { return d.MemFS.Remove(name) })
}

func (d *simDisk) RemoveAll(name string) error {
	return d.change(func() error { return d.MemFS.RemoveAll(name) })
}

type simFile struct {
	vfs.File
	disk  *simDisk
	isLog bool
}

func (f simFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.disk.try(true); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f simFile) Write(p []byte) (int, error) { return f.write(p, f.File.Write) }

func (f simFile) WriteAt(p []byte, offset int64) (int, error) {
	return f.write(p, func(p []byte) (int, error) { return f.File.WriteAt(p, offset) })
}

// write tears the first write that fails.
func (f simFile) write(p []byte, write func([]byte) (int, error)) (int, error) {
	if _, off := f.disk.state(); f.isLog && !off {
		f.disk.beforeCommit()
	}
	if _, off := f.disk.state(); off {
		return 0, errNoPower
	}
	if failure := f.disk.try(false); failure != nil {
		n, err := write(slices.Clone(p[:len(p)/2]))
		return n, errors.Join(failure, err)
	}
	return write(p)
}

func (f simFile) Sync() error     { return f.disk.change(f.File.Sync) }
func (f simFile) SyncData() error { return f.Sync() }

// randomDiskFault returns a fault that passes, or a cut of the power.
func randomDiskFault(r *rand.Rand, cut bool) diskFault {
	f := diskFault{pass: r.IntN(2 << r.IntN(6)), fail: 1 + r.IntN(5)}
	if !cut {
		f.err, f.reads = syscall.EIO, r.IntN(3) == 0
		if !f.reads && r.IntN(3) == 0 {
			f.err = syscall.ENOSPC
		}
	}
	return f
}
