package database

import (
	"context"
	"sync"

	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
)

// Version is the whole database as of one committed epoch. A statement is bound
// and run against one Version, so it never sees a relation without its rows, or
// two relations at different epochs.
type Version struct {
	metadata.State
	Snapshot *storage.Snapshot
	// outdated is closed when a later epoch has committed.
	outdated chan struct{}
}

// Release ends the use of a Version that Pin returned.
func (v *Version) Release() { v.Snapshot.Release() }

// Within returns a view of v whose reads from other nodes end with ctx. To release one is to release the other.
func (v *Version) Within(ctx context.Context) *Version {
	view := *v
	view.Snapshot = v.Snapshot.Within(ctx)
	return &view
}

// Pin returns the latest commit.
func (db *DB) Pin() *Version {
	db.versions.mu.Lock()
	defer db.versions.mu.Unlock()
	db.versions.latest.Snapshot.Acquire()
	return db.versions.latest
}

type versions struct {
	mu     sync.Mutex
	latest *Version
}

// publish takes over a reference to v's snapshot. If it has none, nothing was
// written, and the last snapshot serves.
func (s *versions) publish(v *Version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.latest
	v.outdated, s.latest = make(chan struct{}), v
	if old == nil {
		return
	}
	close(old.outdated)
	if v.Snapshot == nil {
		v.Snapshot = old.Snapshot
	} else {
		old.Release()
	}
}

func (s *versions) close() { s.latest.Release() }

// await tests the latest commit, and then each later one, until one passes. Its reads end with ctx too.
func (db *DB) await(ctx context.Context, test func(*Version) (bool, error)) error {
	for {
		v := db.Pin()
		passed, err := test(v.Within(ctx))
		v.Release()
		if passed || err != nil {
			return err
		}
		select {
		case <-v.outdated:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
