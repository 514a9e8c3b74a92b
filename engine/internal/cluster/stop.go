package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
)

// seatedMethod asks the leader whether a running term needs an incarnation.
const seatedMethod wire.Method[int64, bool] = "seated"

const (
	// handOverPatience bounds the wait for the others to fetch a node's vnodes.
	handOverPatience = 10 * time.Minute
	// linger lets the reads that began before the handover finish.
	linger = 500 * time.Millisecond
)

func (n *Node) serveSeated(ctx context.Context, incarnation int64) (bool, error) {
	l := n.leader.Load()
	found, err := n.serveIndex(ctx, struct{}{})
	if err != nil || l == nil {
		return true, err
	} else if found.Halted != "" {
		return true, wire.Retry("%s", found.Halted)
	}
	s := l.shift.load()
	return s.term != found.At.Term || slices.ContainsFunc(s.seats, func(s ledger.Seat) bool { return s.Incarnation == incarnation }), nil
}

// handOver returns once the cluster runs without this node, or if it is not going to. Either
// way nothing is lost, for the others then recover as after a crash.
func (n *Node) handOver() {
	m := n.member.Load()
	ctx, cancel := context.WithTimeout(n.ctx, handOverPatience)
	defer cancel()
	announcing, announced := context.WithTimeout(ctx, farewell)
	defer announced()
	if m.AnnounceStop(announcing) != nil {
		return
	}
	for heard := time.Now(); hasHeir(n.roster.load(), m.Name) && m.Check() == nil && time.Since(heard) < 2*n.config.Lease; {
		if l := n.leader.Load(); l != nil {
			l.resign(ctx)
		} else if leader, err := n.leaderPeer(); err == nil {
			asking, asked := context.WithTimeout(ctx, confirmTimeout)
			seated, _, err := seatedMethod.Call(asking, n.network, leader, m.Incarnation)
			if asked(); err == nil && !seated {
				rest(ctx, linger, nil)
				return
			} else if err == nil {
				heard = time.Now()
			}
		}
		if !rest(ctx, awaitPause, nil) {
			return
		}
	}
}

// Close hands the node's work over, leaves the cluster, and closes the database. No session may be open.
func (n *Node) Close() error {
	if n.stopping.Store(true); n.host != nil {
		n.handOver()
	}
	if n.cancel(database.ErrClosed); n.db != nil {
		n.db.Store.GiveUp()
		n.network.SetPeers(nil)
	}
	_ = n.config.Listener.Close() // the network has, if it was served
	n.running.Wait()
	if m := n.member.Load(); m != nil {
		n.leave(m)
	}
	n.Site.Close()
	if n.db == nil {
		return nil
	}
	n.network.SetPeers(nil) // a roster may have come meanwhile
	n.shelf.keep(func(position) bool { return false })
	return n.db.Close()
}

func (n *Node) leave(m *ledger.Membership) {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	m.Leave(ctx)
}
