// Package storage keeps the state of the dataflow and commits it by epoch.
// It is not part of weir's public API.
//
//	mutable segment ──seal──▶ sealed segment ──commit──▶ durable Pebble
//	  └─ spill ─▶ runs in a scratch Pebble
//
// The durable Pebble holds committed epochs and nothing else. So a Pebble
// snapshot is a consistent read of every table, recovery is opening the
// directory, and rows need no versions.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble"
	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/disk"
)

// Options configure a Store. Only Budget is required.
type Options struct {
	Budget *budget.Budget
	// SpillThreshold, if not 0, spills a table's buffered changes beyond this
	// many bytes even though the budget has room. Operators' caches then keep nothing.
	SpillThreshold int
	// Brief is for a store that is closed again at once. It starts no compaction, which
	// Close would wait for.
	Brief  bool
	FS     vfs.FS
	Logger *slog.Logger
}

// Store is an open data directory. It is safe for concurrent use.
type Store struct {
	budget         *budget.Budget
	account        *budget.Account
	spillThreshold int
	maxRow         int
	lock           io.Closer
	disk           *disk.Disk
	cache          *pebble.Cache
	durable        lsm
	scratch        scratch
	spilled        atomic.Int64
	// committing is held by a commit, and by a checkpoint, which one would tear.
	committing chan struct{}

	mu sync.Mutex
	// sealed holds a reference to each segment that awaits its commit. Those of
	// one writer are in the order of their epochs.
	sealed map[plan.TableID][]*segment
}

// Open locks a data directory, creating it if need be, and recovers its last commit.
func Open(dir string, o Options) (*Store, error) {
	files, logger := cmp.Or(o.FS, vfs.Default), cmp.Or(o.Logger, slog.Default())
	lock, err := claim(files, dir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		budget:         o.Budget,
		account:        o.Budget.Open(budget.Store, "block cache and memtables"),
		spillThreshold: o.SpillThreshold,
		maxRow:         o.Budget.MaxStoredRow(),
		lock:           lock,
		committing:     make(chan struct{}, 1),
		disk:           disk.Watch(files, dir, formatFile, logger),
		// Pebble takes its memtables' memory out of the cache's.
		cache:  pebble.NewCache(o.Budget.Limit(budget.Store)),
		sealed: map[plan.TableID][]*segment{},
	}
	s.account.Set(s.cache.MaxSize())
	if o.SpillThreshold > 0 {
		o.Budget.KeepNoCaches()
	}

	s.scratch = scratch{store: s, dir: files.PathJoin(dir, scratchDir), files: unsyncedFS{files}}
	s.durable = lsm{dir: files.PathJoin(dir, durableDir), staging: files.PathJoin(s.scratch.dir, "commit"), files: files, disk: s.disk, logger: logger}
	s.durable.brief = o.Brief
	s.durable.checkpoints = files.PathJoin(s.scratch.dir, checkpointDir)
	if err = s.durable.open(s.cache); err == nil {
		err = disk.SyncDir(files, dir)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open data directory %s: %w", dir, err), s.Close())
	}
	s.disk.SetPatient(true)
	return s, nil
}

// Room returns an error if the disk is too full for anything but a DROP, or the directory is gone.
func (s *Store) Room() error { return s.disk.Room() }

// Trouble returns the failure of a write that the store is repeating, or nil.
func (s *Store) Trouble() error { return s.durable.trouble() }

// GiveUp makes a commit or a spill that is stuck on a failing disk return, with an
// error. The store can then only be closed.
func (s *Store) GiveUp() { s.disk.SetPatient(false) }

// Crowded reports that compactions have fallen behind the commits.
func (s *Store) Crowded() bool { return s.durable.crowded() }

// SpilledBytes returns how much segments have spilled since the store opened.
func (s *Store) SpilledBytes() int64 { return s.spilled.Load() }

// DiskUsage estimates the bytes that a table takes in the store's files. What was
// committed last is not in a file yet.
func (s *Store) DiskUsage(id plan.TableID) (int64, error) {
	prefix := tablePrefix(id)
	size, err := s.durable.db.EstimateDiskUsage(prefix, prefixEnd(prefix))
	return int64(size), err
}

// Close discards what is not committed and unlocks the directory. Shards,
// cursors and snapshots must have been released. It fails if the directory is gone.
func (s *Store) Close() error {
	s.GiveUp()
	s.Abandon()
	s.scratch.close()
	var err error
	if s.durable.db != nil && s.Room() == nil {
		// Pebble takes damage to its log for a write that a crash cut short, and
		// says nothing. Damage to a table file is found.
		err = s.durable.db.Flush()
	}
	err = errors.Join(err, s.durable.close(), s.disk.Gone())
	s.disk.Close()
	s.cache.Unref()
	s.account.Close()
	return errors.Join(err, s.lock.Close())
}
