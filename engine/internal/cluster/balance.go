package cluster

import (
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
)

const (
	// surveyInterval is how often the leader looks whether the nodes reach each other.
	surveyInterval = time.Second
	// prefetchPasses is the fewest before vnodes move. Each fetches what has committed during the last.
	prefetchPasses = 2
)

// supervise ends what a silent link would keep waiting for ever: the term of a node that has
// its lease and cannot be reached, and the office of a leader that cannot renew its own or be called.
func (l *leader) supervise() {
	for rest(l.ctx, surveyInterval, nil) {
		if err := l.member.Check(); err != nil {
			l.end(err)
			return
		}
		if l.survey(); l.absences.length(l.member.Incarnation) >= l.node.config.Lease {
			l.end(wire.Retry("node %q cannot be called at %s", l.member.Name, l.member.Address))
			return
		}
		s := l.shift.load()
		for i := 0; s != nil && i < len(s.seats); i++ {
			if seat := s.seats[i]; l.absences.length(seat.Incarnation) >= l.node.config.Lease {
				s.fail(wire.Retry("node %q has been cut off from another for longer than a lease", seat.Name))
			}
		}
	}
}

// balance moves vnodes while the cluster runs, as nodes come, are drained and stop.
func (l *leader) balance() {
	for {
		roster, changed := l.node.roster.get()
		var births []int64
		for _, m := range roster.Members {
			births = append(births, m.Birth)
		}
		if err := l.rebalance(); err != nil && l.ctx.Err() == nil {
			l.node.complain("vnodes cannot be moved yet", err)
		}
		if l.node.host.Sweep(l.ctx, births); !rest(l.ctx, surveyInterval, changed) {
			return
		}
	}
}

// rebalance has the nodes fetch what they are to gain, and then begins a term with them.
func (l *leader) rebalance() error {
	for pass := 0; ; pass++ {
		found := l.survey()
		if l.awaited(found) != nil {
			return nil
		}
		next := found.layout()
		if seats, _ := found.seat(next, l.member.Incarnation); slices.Equal(seats, l.seats.load()) {
			return nil
		} else if pass >= prefetchPasses && next.fetched {
			return l.node.db.Rewire(l.ctx, "the balancer")
		}
		if err := l.prefetch(found, next); err != nil {
			return err
		}
	}
}

func (l *leader) prefetch(found census, next layout) error {
	l.bases.inUse.RLock()
	defer l.bases.inUse.RUnlock()
	var gaining []int
	for i, n := range found.nodes {
		if next.owns[i]&^n.Owns != 0 {
			gaining = append(gaining, i)
		}
	}
	return errors.Join(each(gaining, func(i int) error {
		_, _, err := prefetchMethod.Call(l.ctx, l.node.network, found.nodes[i].Peer, prefetch{next.owns[i] &^ found.nodes[i].Owns})
		return err
	})...)
}
