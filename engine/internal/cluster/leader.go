package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/sqlerr"
)

// leader is this node while it has the office. It implements database.Crew. It has no part
// in the data's way that another node lacks, so to change it moves nothing.
type leader struct {
	node   *Node
	member *ledger.Membership
	office *ledger.Office

	ctx    context.Context
	cancel context.CancelCauseFunc
	// resigning makes the next term the end.
	resigning atomic.Bool

	index watched[index]
	// open is set once the database takes requests.
	open  atomic.Bool
	shift watched[*shift]
	// seats are those of the last term that was begun.
	seats    watched[[]ledger.Seat]
	absences absences
	bases    bases
}

// lead returns when the node is no longer to be the leader, and has let another be elected.
func (n *Node) lead(member *ledger.Membership, office *ledger.Office) {
	l := &leader{node: n, member: member, office: office, absences: absences{since: map[int64]time.Time{}}}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	for _, ctx := range []context.Context{n.ctx, member.Context()} {
		defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	}
	l.seats.set(office.Seats)
	l.index.set(index{Err: wire.Retry("node %q is taking over as the leader", n.config.Node)})
	n.leader.Store(l)
	var duties sync.WaitGroup
	duties.Go(l.supervise)
	last, err := l.recall()
	if err == nil {
		n.logger.Info("this node leads the cluster", "incarnation", member.Incarnation, "epoch", last.Epoch)
		err = n.db.Lead(l.ctx, l, last, n.served.Load(), func() {
			l.open.Store(true)
			duties.Go(l.balance)
			duties.Go(l.keepBases)
			duties.Go(l.compactLedger)
		})
	}
	if err != nil {
		l.end(err)
	}
	n.leader.Store(nil)
	duties.Wait()
	if n.ctx.Err() == nil && !l.resigning.Load() {
		n.logger.Warn("this node no longer leads the cluster", "cause", context.Cause(l.ctx))
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = office.Resign(ctx) // if that fails the node campaigns again, or its lease runs out
}

// end is safe to call more than once.
func (l *leader) end(cause error) {
	l.cancel(sqlerr.New(sqlerr.AdminShutdown, "%v: %v", database.ErrNotLeading, cause))
}

// recall returns the state of the last commit, which it has a term of its own to read.
func (l *leader) recall() (metadata.State, error) {
	head := l.office.Head
	if head.Term > 0 {
		head.Epoch += epochReserve
	}
	history, err := l.node.ledger.History(l.ctx)
	if err != nil {
		return metadata.State{}, err
	}
	l.bases.resume(history)
	for {
		last, err := l.recallFrom(head)
		if err == nil || !rest(l.ctx, retryInterval, nil) {
			return last, err
		}
		l.node.complain("the cluster cannot start", err)
	}
}

func (l *leader) recallFrom(head ledger.Head) (metadata.State, error) {
	s, now, err := l.muster(head)
	if err != nil {
		return metadata.State{}, err
	}
	defer s.Close(metadata.State{})
	defer s.Stop()
	snapshot := l.node.whole(position{s.term, 0}, s.seats, s.self)
	defer snapshot.Release()
	last, err := metadata.Load(snapshot.Within(s.ctx))
	if err != nil {
		return last, err
	}
	// The stored record is of the last epoch that wrote to vnode 0.
	last.Epoch, last.Now = head.Epoch, max(last.Now, head.Now, now)
	last = l.node.db.Begun(last)
	return last, s.show(last)
}

// Begin implements database.Crew.
func (l *leader) Begin(_ context.Context, committed metadata.State) (database.Shift, error) {
	if l.resigning.Load() {
		l.end(errors.New("its node is stopping"))
		return nil, context.Cause(l.ctx)
	}
	s, _, err := l.muster(ledger.Head{Epoch: committed.Epoch, Now: committed.Now})
	if err != nil {
		return nil, err
	}
	if err := s.show(committed); err != nil {
		s.Stop()
		s.Close(committed)
		return nil, err
	}
	return s, nil
}

// Writer implements database.Crew. It is the same for every leader, since one that has been
// deposed can send nothing but what has committed, and is fenced like any earlier writer.
func (l *leader) Writer() string { return l.node.identity.ID }

// muster begins a term, and returns once all its nodes have the last commit. It also returns
// the latest time that any of them has shown.
func (l *leader) muster(from ledger.Head) (_ *shift, now int64, err error) {
	l.bases.inUse.RLock()
	defer l.bases.inUse.RUnlock()
	for {
		s, now, err := l.tryTerm(from)
		if err == nil {
			return s, now, nil
		}
		l.index.set(index{Err: sqlerr.From(err)})
		_, changed := l.node.roster.get()
		// Trouble with a node ends within a lease, one way or the other.
		if sqlerr.From(err).Code != sqlerr.SerializationFailure || !rest(l.ctx, retryInterval, changed) {
			return nil, 0, err
		}
	}
}

func (l *leader) tryTerm(from ledger.Head) (_ *shift, now int64, err error) {
	found := l.survey()
	if err := l.awaited(found); err != nil {
		return nil, 0, err
	}
	next := found.layout()
	if !next.fetched {
		next.owns = found.repair()
	}
	seats, expected := found.seat(next, l.member.Incarnation)
	if l.index.load().Err == nil {
		l.index.set(index{Err: wire.Retry("the nodes are getting ready for a new term")})
	}
	if err := l.office.Begin(l.ctx, from, seats); err != nil {
		l.end(err) // the head may have moved
		return nil, 0, err
	}
	if before := l.seats.load(); !slices.Equal(before, seats) {
		l.node.logger.Info("the vnodes are placed", "term", l.office.Head.Term, "nodes", describeSeats(seats))
	}
	l.seats.set(seats)
	s := l.startShift(seats, expected)
	l.shift.set(s)
	if _, err := receive(s.ctx, s.ready); err != nil {
		s.Close(metadata.State{})
		return nil, 0, err
	}
	return s, found.now, nil
}

func describeSeats(seats []ledger.Seat) string {
	described := make([]string, len(seats))
	for i, s := range seats {
		described[i] = fmt.Sprintf("%s:%d", s.Name, s.Vnodes.Count())
	}
	return strings.Join(described, " ")
}

// resign lets the open epochs commit first.
func (l *leader) resign(ctx context.Context) {
	if l.resigning.Store(true); l.open.Load() {
		ctx, cancel := context.WithTimeout(ctx, l.node.config.Lease)
		defer cancel()
		_ = l.node.db.Rewire(ctx, nodeWaiter(l.node.config.Node)) // Begin fails it, unless an epoch is slow
	}
	l.end(errors.New("its node is stopping"))
}
