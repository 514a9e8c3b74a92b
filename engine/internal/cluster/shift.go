package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// epochReserve is how far the epochs that write nothing may run ahead of the last in etcd.
// A new leader starts that far on, so no epoch that a client has seen comes again.
const epochReserve = 1000

// shift is the leader's side of one term. It implements database.Shift.
type shift struct {
	leader *leader
	term   int64
	seats  []ledger.Seat
	self   int
	orders []chan order

	// ctx ends at the first failure.
	ctx     context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup
	// ready is closed when every node has the last commit.
	ready chan struct{}
	// deciding is held from before an epoch commits until it has been announced, and by a cut.
	deciding chan struct{}

	mu       sync.Mutex
	unready  int
	holds    []holding
	activity []dataflow.Activity
	open     map[barrier.Epoch]*ballot
	// catalogs are those that a failure may name a relation of.
	catalogs [2]*catalog.Catalog
	// last is the position, and the epoch, that the nodes have been told to show.
	last  position
	epoch barrier.Epoch
	// applied is the position of the term's last commit.
	applied position
}

// ballot is an epoch that the nodes are preparing.
type ballot struct {
	prepared []*prepared
	complete chan struct{}
}

// startShift sends each node its assignment.
func (l *leader) startShift(seats []ledger.Seat, expected []storage.Vnodes) *shift {
	s := &shift{
		leader: l, term: l.office.Head.Term, seats: seats, ready: make(chan struct{}), deciding: make(chan struct{}, 1),
		unready: len(seats), holds: make([]holding, len(seats)), activity: make([]dataflow.Activity, len(seats)), open: map[barrier.Epoch]*ballot{},
	}
	s.ctx, s.fail = context.WithCancelCause(l.ctx)
	s.self = slices.IndexFunc(seats, func(seat ledger.Seat) bool { return seat.Incarnation == l.member.Incarnation })
	for i := range seats {
		a, orders := assignment{Term: s.term, Seats: seats, Self: i, Expected: expected[i]}, make(chan order, orderRoom)
		s.orders = append(s.orders, orders)
		s.running.Go(func() {
			if i == s.self {
				s.fail(l.node.work(s.ctx, a, orders, func(r report) error { s.take(i, r); return nil }))
			} else {
				s.fail(s.converse(a, orders))
			}
		})
	}
	return s
}

// converse carries the orders to another node, and its reports back, until either fails.
func (s *shift) converse(a assignment, orders <-chan order) error {
	peer := s.seats[a.Self].Peer
	call, err := termMethod.Open(s.ctx, s.leader.node.network, peer, a)
	if err != nil {
		return err
	}
	defer call.Close()
	s.running.Go(func() {
		for {
			o, err := receive(s.ctx, orders)
			if err == nil {
				err = call.Send(o, nil)
			}
			if err != nil {
				s.fail(err)
				return
			}
		}
	})
	for {
		var r report
		if _, err := call.Receive(&r); err != nil {
			return wire.Retry("lost node %q: %v", peer.Name, err)
		}
		s.take(a.Self, r)
	}
}

func (s *shift) take(from int, r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Ready:
		s.holds[from] = r.Holds
		if s.unready--; s.unready == 0 {
			close(s.ready)
		}
	case r.Prepared != nil:
		b := s.open[r.Prepared.Epoch]
		if s.holds[from], b.prepared[from] = r.Holds, r.Prepared; !slices.Contains(b.prepared, nil) {
			close(b.complete)
		}
	case r.Activity != nil:
		s.activity[from] = *r.Activity
	case r.Failed != nil:
		err := fmt.Errorf("on node %q: %w", s.seats[from].Name, r.Failed.Err)
		for _, c := range s.catalogs {
			if c != nil && c.Relation(r.Failed.Relation) != nil {
				s.fail(&dataflow.Failure{Relation: c.Relation(r.Failed.Relation), Err: r.Failed.Err})
			}
		}
		s.fail(err)
	}
}

// broadcast never waits. The caller holds mu, so that all nodes get the orders in one sequence.
func (s *shift) broadcast(o order) {
	for i, orders := range s.orders {
		select {
		case orders <- o:
		default:
			s.fail(wire.Retry("node %q has stopped taking orders", s.seats[i].Name))
		}
	}
}

// announce has the nodes show one more step. Readers are told first, so that none of them
// can see it on one node and then miss it on another.
func (s *shift) announce(o order) position {
	if s.last.Step++; o.Show != nil {
		s.last = position{s.term, 0}
	}
	if o.Tick == nil {
		o.Keep = union(s.holds)
	}
	s.leader.index.set(index{At: s.last})
	s.broadcast(o)
	return s.last
}

// show has every node show the commit that the term starts from, and waits for this one.
func (s *shift) show(from metadata.State) error {
	packed, err := packState(catalog.New(), from)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.epoch = from.Epoch
	at := s.announce(order{Show: &packed})
	s.mu.Unlock()
	return s.leader.node.awaitShown(s.ctx, at)
}

func (s *shift) Inject(step database.Step) error {
	n, b := s.leader.node, &ballot{prepared: make([]*prepared, len(s.seats)), complete: make(chan struct{})}
	packed, err := n.packStep(step)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[step.After.Epoch], s.catalogs = b, [2]*catalog.Catalog{step.After.Catalog, step.Before.Catalog}
	s.broadcast(order{Inject: packed})
	return nil
}

func (s *shift) Tick(now int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce(order{Tick: &now})
}

func (s *shift) Throttle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broadcast(order{Throttle: true})
}

func (s *shift) Activity() (all dataflow.Activity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.activity {
		all.Behind, all.Restless = all.Behind || l.Behind, all.Restless || l.Restless
	}
	return all
}

// ballot returns nil once the step has committed.
func (s *shift) ballot(step database.Step) *ballot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[step.After.Epoch]
}

func (s *shift) Sealed(step database.Step) <-chan struct{} {
	if b := s.ballot(step); b != nil {
		return b.complete
	}
	return s.ready
}

func (s *shift) Unsealed(step database.Step) (nodes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, seat := range s.seats {
		if b := s.open[step.After.Epoch]; b != nil && b.prepared[i] == nil {
			nodes = append(nodes, nodeWaiter(seat.Name))
		}
	}
	return nodes
}

func (s *shift) Writes(step database.Step) bool {
	return step.Edits() || slices.ContainsFunc(s.ballot(step).prepared, func(p *prepared) bool { return p.Segment.Objects > 0 })
}

func (s *shift) Commit(step database.Step) (written storage.Committed, err error) {
	b, d := s.ballot(step), &decision{Wrote: s.Writes(step)}
	entry := ledger.Entry{Epoch: step.After.Epoch, Dropped: metadata.Dropped(step.Before.Catalog, step.After.Catalog)}
	for _, p := range b.prepared {
		written.Keys, written.Bytes, d.Notes = written.Keys+p.Written.Keys, written.Bytes+p.Written.Bytes, append(d.Notes, p.Notes)
		if p.Segment.Objects > 0 {
			entry.Segments = append(entry.Segments, p.Segment)
		}
	}
	if err := send(s.ctx, s.deciding, struct{}{}); err != nil {
		return written, err
	}
	if err = s.record(entry, step.After.Now, d.Wrote); err != nil {
		<-s.deciding
		return written, err
	}
	s.mu.Lock()
	s.epoch = entry.Epoch
	delete(s.open, entry.Epoch)
	at := s.announce(order{Apply: d})
	s.applied = at
	s.mu.Unlock()
	<-s.deciding
	if err := s.leader.node.awaitShown(s.ctx, at); err != nil {
		return written, database.Unseen{Err: err}
	}
	return written, nil
}

// record is the commit point. It goes on even if the term fails meanwhile, to learn the outcome.
func (s *shift) record(entry ledger.Entry, now int64, wrote bool) error {
	l := s.leader
	err := l.member.Check()
	if err == nil && (wrote || entry.Epoch >= l.office.Head.Epoch+epochReserve) {
		err = l.office.Commit(l.ctx, entry, now)
	} else if err != nil {
		l.end(err)
		return sqlerr.From(err)
	}
	switch {
	case err == nil:
		l.bases.add(entry)
	case errors.As(err, new(ledger.Silence)):
		l.end(err)
		return database.Undecided{Err: err}
	case errors.Is(err, ledger.ErrDeposed):
		l.end(err)
	}
	return err
}

func (s *shift) Failed() <-chan struct{} { return s.ctx.Done() }
func (s *shift) Err() error              { return context.Cause(s.ctx) }

// Stop first lets each node apply the last commit, unless the term has failed. A read that
// has begun on a faster node needs every part of that epoch.
func (s *shift) Stop() {
	n := s.leader.node
	ctx, cancel := context.WithTimeout(s.ctx, n.config.Lease)
	defer cancel()
	s.mu.Lock()
	applied := s.applied
	s.mu.Unlock()
	each(s.seats, func(seat ledger.Seat) error {
		if seat.Incarnation == s.leader.member.Incarnation || applied.Term == 0 {
			return nil // Commit has waited for this node
		}
		_, _, err := shownMethod.Call(ctx, n.network, seat.Peer, applied)
		return err // only those reads depend on it, and they say so
	})
	s.fail(wire.Retry("the term has ended"))
}

func (s *shift) Close(metadata.State) { s.running.Wait() }
