package cluster

import (
	"cmp"
	"context"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A node never trusts that what it shows is current. Before each statement it asks the leader
// what has committed, and waits until it shows that. The leader answers only while its lease
// cannot have run out, so there is no other.
const indexMethod wire.Method[struct{}, index] = "index"

// shownMethod answers once the node shows a position.
const shownMethod wire.Method[position, struct{}] = "shown"

const (
	// confirmTimeout bounds one attempt.
	confirmTimeout = time.Second
	// awaitedLeases is for how many leases a statement waits for the cluster.
	awaitedLeases = 6
	awaitPause    = 20 * time.Millisecond
)

// index is the leader's answer: a position, or why there is none.
type index struct {
	At  position
	Err *sqlerr.Error `json:",omitempty"`
	// Halted says why nothing commits, if that is so.
	Halted string `json:",omitempty"`
}

// shown is what the node's latest Version is.
type shown struct {
	position
	metadata.Record
}

func (n *Node) serveIndex(context.Context, struct{}) (index, error) {
	l := n.leader.Load()
	if l == nil {
		return index{}, wire.Retry("node %q is not the leader", n.config.Node)
	}
	found := l.index.load()
	if found.Err != nil {
		return found, found.Err
	} else if err := l.member.Check(); err != nil {
		return found, err
	} else if !l.open.Load() || l.ctx.Err() != nil {
		return found, wire.Retry("the leader is changing")
	}
	if err := n.db.Failure(); err != nil {
		found.Halted = err.Error()
	}
	return found, nil
}

// leaderPeer returns the leader as the roster has it.
func (n *Node) leaderPeer() (wire.Peer, error) {
	roster := n.roster.load()
	if m, found := roster.Member(roster.Leader); found {
		return m.Peer, nil
	}
	return wire.Peer{}, wire.Retry("the cluster has no leader")
}

func (n *Node) askIndex(ctx context.Context) (found index, err error) {
	if n.leader.Load() != nil {
		return n.serveIndex(ctx, struct{}{})
	}
	leader, err := n.leaderPeer()
	if err == nil {
		found, _, err = indexMethod.Call(ctx, n.network, leader, struct{}{})
	}
	return found, err
}

func (n *Node) awaitShown(ctx context.Context, at position) error {
	_, err := n.shown.await(ctx, func(s shown) bool { return s.compare(at) >= 0 })
	return err
}

// confirm asks the leader, and waits for as much of its answer as matters.
func (n *Node) confirm(ctx context.Context, needed func(position) position) (index, error) {
	limited, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	found, err := n.askIndex(limited)
	if err != nil && limited.Err() != nil {
		err = wire.Retry("the leader does not answer")
	} else if err == nil && n.awaitShown(limited, needed(found.At)) != nil {
		err = wire.Retry("node %q does not hold the committed epoch yet", n.config.Node)
	}
	if err != nil {
		return found, cmp.Or(context.Cause(ctx), n.member.Load().Check(), err)
	}
	n.served.Store(true)
	return found, nil
}

// Confirm implements database.Cluster.
func (n *Node) Confirm(ctx context.Context) error {
	_, err := n.confirm(ctx, func(at position) position { return at })
	return err
}

// Ready returns nil if the node has its seat in the present term, and epochs commit. It does
// not mind that the node is still writing the last of them.
func (n *Node) Ready(ctx context.Context) error {
	found, err := n.confirm(ctx, func(at position) position { return position{Term: at.Term} })
	if err == nil && found.Halted != "" {
		return wire.Retry("%s", found.Halted)
	}
	return err
}

// Await implements database.Cluster. It does not outwait etcd or the store, which could take any time.
func (n *Node) Await(ctx context.Context, waiter string) error {
	err := n.Confirm(ctx)
	if err == nil {
		return nil
	}
	var reason watched[error]
	defer n.db.Waits.End(n.db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "cluster", Object: "the committed epoch", Holders: func() []string {
		return []string{cmp.Or(reason.load(), err).Error()}
	}}))
	for began, last := time.Now(), err; ; {
		if last == nil || sqlerr.From(last).Code != sqlerr.SerializationFailure || time.Since(began) > awaitedLeases*n.config.Lease {
			return last
		}
		if reason.set(last); !rest(ctx, awaitPause, nil) {
			return context.Cause(ctx)
		}
		last = n.Confirm(ctx)
	}
}
