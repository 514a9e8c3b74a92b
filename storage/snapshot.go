package storage

import (
	"bytes"
	"sync/atomic"

	"github.com/cockroachdb/pebble"

	"github.com/weirdb/weir/sql/plan"
)

// Reader is a Snapshot, or a temporary Shard that lies over one.
type Reader interface {
	Scan(id plan.TableID, prefix Key) (*Cursor, error)
}

// Snapshot is every table as of one committed epoch. It is safe for concurrent
// use, and reference-counted so that all the readers of an epoch share one.
type Snapshot struct {
	lsm      *lsm
	snapshot *pebble.Snapshot
	refs     atomic.Int32
}

// Snapshot returns the last commit. It must not run during a Commit, whose keys
// Pebble shows a moment before they are durable.
func (s *Store) Snapshot() *Snapshot {
	snap := &Snapshot{lsm: &s.durable, snapshot: s.durable.db.NewSnapshot()}
	snap.refs.Store(1)
	return snap
}

// Acquire adds a reference, to be ended by Release.
func (s *Snapshot) Acquire() *Snapshot {
	if s.refs.Add(1) <= 1 {
		panic("storage: use of a released snapshot")
	}
	return s
}

// Release ends one reference.
func (s *Snapshot) Release() {
	if s.refs.Add(-1) == 0 {
		_ = s.snapshot.Close() // fails only if called twice
	}
}

// Get returns a copy of the value of key in a table.
func (s *Snapshot) Get(id plan.TableID, key Key) (value []byte, found bool, err error) {
	c, err := s.Scan(id, nil)
	if err != nil {
		return nil, false, err
	}
	defer c.Close()
	value, found, err = c.stack.get(key, len(c.stack.layers))
	return bytes.Clone(value), found, err
}

// Scan starts to read the keys of a table that begin with prefix; all of them,
// vnode by vnode, if prefix is nil. The caller closes the cursor.
func (s *Snapshot) Scan(id plan.TableID, prefix Key) (*Cursor, error) {
	c := &Cursor{}
	if err := c.stack.addPebble(s.lsm, s.snapshot, tablePrefix(id)); err != nil {
		return nil, err
	}
	return c.Seek(prefix, prefix), nil
}

// Each calls visit on every key of a table, until it fails.
func (s *Snapshot) Each(id plan.TableID, visit func(key Key, value []byte) error) error {
	c, err := s.Scan(id, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	for c.Next() {
		if err := visit(c.Key(), c.Value()); err != nil {
			return err
		}
	}
	return c.Err()
}
