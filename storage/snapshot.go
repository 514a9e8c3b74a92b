package storage

import (
	"bytes"
	"context"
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
	// vnodes are those that are read from this store, and peers have the others.
	vnodes Vnodes
	peers  []Peer
	// ctx ends the waits for peers.
	ctx  context.Context
	refs *atomic.Int32
	free func()
}

// Snapshot returns the last commit. It must not run during a Commit, whose keys
// Pebble shows a moment before they are durable.
func (s *Store) Snapshot() *Snapshot { return s.SnapshotOf(AllVnodes) }

// SnapshotOf is Snapshot for some vnodes. The others seem to be empty.
func (s *Store) SnapshotOf(vnodes Vnodes) *Snapshot {
	snap := &Snapshot{lsm: &s.durable, snapshot: s.durable.db.NewSnapshot(), vnodes: vnodes, refs: new(atomic.Int32)}
	snap.free = func() { _ = snap.snapshot.Close() } // which fails only if called twice
	snap.refs.Store(1)
	return snap
}

// Join returns a snapshot that also reads the vnodes of some peers, until ctx ends. It
// calls released after its last reference has gone.
func (s *Snapshot) Join(ctx context.Context, peers []Peer, released func()) *Snapshot {
	s.Acquire()
	whole := &Snapshot{lsm: s.lsm, snapshot: s.snapshot, vnodes: s.vnodes, peers: peers, ctx: ctx, refs: new(atomic.Int32), free: func() { s.Release(); released() }}
	whole.refs.Store(1)
	return whole
}

// Within returns a view of s whose waits for peers end with ctx. The two share their references.
func (s *Snapshot) Within(ctx context.Context) *Snapshot {
	if s.peers == nil {
		return s
	}
	view := *s
	view.ctx = ctx
	return &view
}

// Same reports whether two are views of one snapshot. The other may be nil, or released.
func (s *Snapshot) Same(other *Snapshot) bool { return other != nil && s.refs == other.refs }

func (s *stack) addSnapshot(of *Snapshot, id plan.TableID) error {
	for _, p := range of.peers {
		s.layers = append(s.layers, &peerLayer{Peer: p, ctx: of.ctx, within: &s.within, span: Span{Table: id}})
	}
	return s.addVnodes(of.lsm, of.snapshot, tablePrefix(id), of.vnodes)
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
		s.free()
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
	if err := c.stack.addSnapshot(s, id); err != nil {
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
