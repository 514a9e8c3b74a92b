package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// arbiterMethod is one transaction's call to the leader, whose locks last no longer than it.
// After a commit the leader ends the call once the writes are no longer needed.
const arbiterMethod = "arbiter"

// plea asks for a lock, for the commit, or else to keep only so many locks.
type plea struct {
	Session     string
	LockTimeout time.Duration

	Lock   *catalog.Relation `json:",omitempty"`
	Mode   waits.Mode
	Commit []offered `json:",omitempty"`
	Keep   int
}

// farArbiter implements database.Arbiter.
type farArbiter struct {
	node *Node
	// call is nil until the first lock.
	call  *caller[plea]
	locks int
	// answered is when the leader last did.
	answered time.Time
}

// recently is how old an answer may be for a commit to be sent without another. A call that is
// found broken before that has surely had no effect.
const recently = 10 * time.Millisecond

// Arbiter implements database.Cluster.
func (n *Node) Arbiter() database.Arbiter { return &farArbiter{node: n} }

func (a *farArbiter) ask(ctx context.Context, p plea) error {
	_, err := a.call.ask(ctx, p, func(reply, []byte) error { return nil })
	switch a.answered = time.Now(); {
	case errors.As(err, new(lostCall)) && p.Commit == nil:
		return cmp.Or[error](context.Cause(ctx), wire.Retry("the transaction has lost its locks: %v", err))
	case err == nil || errors.As(err, new(lostCall)):
	case sqlerr.From(err).Code == sqlerr.AdminShutdown:
		return wire.Retry("the transaction has had no effect, because %v", err)
	case *sqlerr.From(err) == *database.ErrOutdated:
		return database.ErrOutdated
	}
	return err
}

func (a *farArbiter) Lock(ctx context.Context, by database.Caller, table *catalog.Relation, mode waits.Mode) error {
	n := a.node
	if a.call == nil {
		leader, err := n.leaderPeer()
		if err == nil {
			a.call, err = dial[plea](ctx, n, leader, arbiterMethod)
		}
		if err != nil {
			return err
		}
	}
	err := a.ask(ctx, plea{Session: by.Name, LockTimeout: by.LockTimeout, Lock: outline(table), Mode: mode})
	if err != nil {
		return err
	} else if a.locks++; mode == waits.Shared {
		return nil
	}
	if err = n.Await(ctx, by.Name); err != nil {
		a.call.Close() // or the leader would count a lock that the transaction does not
	}
	return err
}

func (a *farArbiter) Unlock(keep int) {
	switch a.locks = keep; {
	case a.call == nil:
	case keep == 0:
		a.call.Close()
		a.call = nil
	default:
		ctx, cancel := context.WithTimeout(a.node.ctx, confirmTimeout)
		defer cancel()
		if a.ask(ctx, plea{Keep: keep}) != nil {
			a.answered = time.Time{} // the locks are lost with the call, and so the commit finds
		}
	}
}

func (a *farArbiter) Commit(ctx context.Context, by database.Caller, writes []dataflow.Staged, release func()) error {
	n, p := a.node, plea{Session: by.Name}
	if time.Since(a.answered) > recently {
		if err := a.ask(ctx, plea{Keep: a.locks}); err != nil {
			a.Unlock(0)
			release()
			return err
		}
	}
	var withdraw []func()
	for _, w := range writes {
		o, undo := n.offer(w)
		p.Commit, withdraw = append(p.Commit, o), append(withdraw, undo)
	}
	err := a.ask(ctx, p)
	finish := func() {
		_, _, _ = a.call.ReceiveFrame() // the end of the call
		a.call.Close()
		for _, undo := range withdraw {
			undo()
		}
		release()
	}
	if err != nil && sqlerr.From(err).Code == sqlerr.StatementCompletionUnknown {
		n.running.Go(finish)
		return err
	}
	if finish(); errors.As(err, new(lostCall)) {
		return errUnknown(err)
	}
	return err
}

func errUnknown(cause error) error {
	return sqlerr.New(sqlerr.StatementCompletionUnknown, "it is not known whether the statement has taken effect: %v", cause).
		WithHint("It takes effect wholly or not at all. Run FLUSH, and then look.")
}

func (n *Node) serveArbiter(call *wire.Stream) error {
	near := n.db.NewArbiter()
	var released chan struct{}
	err := answer(n, call, func(ctx context.Context, p plea) (_ string, last bool, _ error) {
		by := database.Caller{Name: p.Session, LockTimeout: p.LockTimeout}
		switch {
		case p.Lock != nil:
			return "", false, near.Lock(ctx, by, p.Lock, p.Mode)
		case p.Commit == nil:
			near.Unlock(p.Keep)
			return "", false, nil
		}
		writes := make([]dataflow.Staged, len(p.Commit))
		for i, o := range p.Commit {
			writes[i] = farWrite{n, o}
		}
		released = make(chan struct{})
		return "", true, near.Commit(ctx, by, writes, func() { close(released) })
	})
	if released == nil {
		near.Unlock(0)
	} else if err == nil {
		_, err = receive(call.Context(), released)
	}
	return err
}
