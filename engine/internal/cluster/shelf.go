package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/storage"
)

// shelf keeps this node's part of each snapshot that any node may still read.
//
// Every node takes a snapshot at the same positions. A session pins the latest on its own
// node, with no call to another. The nodes report what they have pinned, and the leader tells
// them all. A node can newly pin only its latest, which is at least the one that it last reported.
type shelf struct {
	// newest is the position of the last part.
	newest watched[position]

	mu    sync.Mutex
	parts map[position]*storage.Snapshot
	// pinned has the whole snapshots that this node has made, and not yet released.
	pinned map[position]int
}

// readMethod answers whether there is more, with a page as the body.
const readMethod wire.Method[read, bool] = "read"

type read struct {
	At position
	storage.Span
}

// put takes over the reference to this node's part of a snapshot.
func (s *shelf) put(at position, part *storage.Snapshot) {
	s.mu.Lock()
	s.parts[at] = part
	s.mu.Unlock()
	s.newest.set(at)
}

// whole returns a snapshot of all vnodes, whose own part is on the shelf.
func (n *Node) whole(at position, seats []ledger.Seat, self int) *storage.Snapshot {
	peers := []storage.Peer{}
	for i, seat := range seats {
		if i == self || seat.Vnodes == 0 {
			continue
		}
		peers = append(peers, storage.Peer{Vnodes: seat.Vnodes, Read: func(ctx context.Context, span storage.Span) ([]byte, bool, error) {
			more, page, err := readMethod.Call(ctx, n.network, seat.Peer, read{at, span})
			return page, more, err
		}})
	}
	s := &n.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned[at]++
	return s.parts[at].Join(n.ctx, peers, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.pinned[at]--; s.pinned[at] == 0 {
			delete(s.pinned, at)
		}
	})
}

// holding returns what the sessions of this node may read.
func (s *shelf) holding() holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	return holding{From: s.newest.load(), Earlier: slices.Collect(maps.Keys(s.pinned))}
}

func (h holding) has(at position) bool {
	return at.compare(h.From) >= 0 || slices.Contains(h.Earlier, at)
}

// union returns what any of some nodes holds.
func union(holdings []holding) holding {
	all := holding{From: slices.MinFunc(holdings, func(a, b holding) int { return a.From.compare(b.From) }).From}
	for _, h := range holdings {
		for _, at := range h.Earlier {
			if !all.has(at) {
				all.Earlier = append(all.Earlier, at)
			}
		}
	}
	return all
}

// keep releases the parts that are not wanted.
func (s *shelf) keep(wanted func(position) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for at, part := range s.parts {
		if !wanted(at) {
			part.Release()
			delete(s.parts, at)
		}
	}
}

// awaitPart waits for a position that another node has shown before this one. It waits no longer
// than the position's term lasts, which can fail before this node has applied its last commit.
func (n *Node) awaitPart(ctx context.Context, at position) {
	for w := n.worker.load(); w != nil && w.Term == at.Term; {
		newest, changed := n.shelf.newest.get()
		if newest.compare(at) >= 0 {
			return
		}
		select {
		case <-changed:
		case <-w.over:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) serveRead(r read, call *wire.Stream) error {
	s := &n.shelf
	n.awaitPart(call.Context(), r.At)
	s.mu.Lock()
	part := s.parts[r.At]
	if part != nil {
		defer part.Acquire().Release()
	}
	if s.mu.Unlock(); part == nil {
		return wire.Retry("node %q does not have the epoch that the statement reads", n.config.Node)
	}
	page, more, err := part.Page(nil, r.Span)
	if err != nil {
		return err
	}
	return call.Send(more, page)
}
