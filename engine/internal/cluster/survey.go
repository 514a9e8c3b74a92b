package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/cluster/archive"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/placement"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/storage"
)

// A lease says that a node reaches etcd. Whether it reaches the other nodes is found by a survey.
const (
	surveyMethod wire.Method[inquiry, standing]  = "survey"
	pingMethod   wire.Method[struct{}, struct{}] = "ping"

	// pingTimeout is how long a node waits for another's answer. One that is slower for a
	// whole lease loses its vnodes.
	pingTimeout = time.Second
)

type inquiry struct {
	Peers   []wire.Peer
	Trimmed barrier.Epoch
}

type standing struct {
	// Holds has the vnodes that the log can bring up to date on the node's disk.
	Holds     storage.Vnodes
	Unreached []int64
	// Now is the last value of now() that it has shown.
	Now int64
}

func (n *Node) serveSurvey(ctx context.Context, q inquiry) (standing, error) {
	answered := each(q.Peers, func(p wire.Peer) bool { return n.ping(ctx, p) == nil })
	stamps, err := archive.ReadStamps(n.db.Store)
	s := standing{Holds: stamps.Since(q.Trimmed), Now: n.shown.load().Now}
	for i, p := range q.Peers {
		if !answered[i] {
			s.Unreached = append(s.Unreached, p.Incarnation)
		}
	}
	return s, err
}

func (n *Node) ping(ctx context.Context, p wire.Peer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, pingTimeout, wire.Retry("node %q does not answer", p.Name))
	defer cancel()
	_, _, err := pingMethod.Call(ctx, n.network, p, struct{}{})
	return err
}

// each calls f on all items at once.
func each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() { results[i] = f(item) })
	}
	calls.Wait()
	return results
}

// census is the outcome of a survey.
type census struct {
	// nodes all reach each other. They are in the order of their names.
	nodes []candidate
	// absent are the other members.
	absent []ledger.Member
	now    int64
}

type candidate struct {
	ledger.Member
	placement.Node
	unreached []int64
}

// absences remembers since when each member has been absent from every survey.
type absences struct {
	mu    sync.Mutex
	since map[int64]time.Time
}

func (a *absences) note(absent []ledger.Member, at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	since := map[int64]time.Time{}
	for _, m := range absent {
		since[m.Incarnation] = cmp.Or(a.since[m.Incarnation], at)
	}
	a.since = since
}

func (a *absences) length(incarnation int64) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if since, absent := a.since[incarnation]; absent {
		return time.Since(since)
	}
	return 0
}

// survey finds nodes that can work together. Of two that cannot, it prefers the leader, and
// then the one that has more vnodes.
func (l *leader) survey() (c census) {
	roster, seats := l.node.roster.load(), l.seats.load()
	q := inquiry{Peers: peersOf(roster), Trimmed: l.bases.current().Trimmed}
	ctx, cancel := context.WithTimeout(l.ctx, 2*pingTimeout)
	defer cancel()
	standings := each(q.Peers, func(p wire.Peer) *standing {
		if s, _, err := surveyMethod.Call(ctx, l.node.network, p, q); err == nil {
			return &s
		}
		return nil
	})
	var answered []candidate
	for i, m := range roster.Members {
		s := standings[i]
		if s == nil {
			c.absent = append(c.absent, m)
			continue
		}
		node := placement.Node{Owns: ownedBy(seats, m.Name), Holds: s.Holds, Leaving: m.Stopping || slices.Contains(roster.Drained, m.Name)}
		answered, c.now = append(answered, candidate{m, node, s.Unreached}), max(c.now, s.Now)
	}
	weight := func(n candidate) int {
		if n.Incarnation == l.member.Incarnation {
			return storage.VnodeCount + 1
		}
		return n.Owns.Count()
	}
	slices.SortStableFunc(answered, func(a, b candidate) int { return cmp.Compare(weight(b), weight(a)) })
	for _, n := range answered {
		if slices.ContainsFunc(c.nodes, n.cutOffFrom) {
			c.absent = append(c.absent, n.Member)
		} else {
			c.nodes = append(c.nodes, n)
		}
	}
	slices.SortFunc(c.nodes, func(a, b candidate) int { return cmp.Compare(a.Name, b.Name) })
	l.absences.note(c.absent, time.Now())
	return c
}

func (a candidate) cutOffFrom(b candidate) bool {
	return slices.Contains(a.unreached, b.Incarnation) || slices.Contains(b.unreached, a.Incarnation)
}

func peersOf(r ledger.Roster) []wire.Peer {
	peers := make([]wire.Peer, len(r.Members))
	for i, m := range r.Members {
		peers[i] = m.Peer
	}
	return peers
}

// ownedBy goes by name, so a node that starts again within its lease keeps its vnodes.
func ownedBy(seats []ledger.Seat, name string) storage.Vnodes {
	if i := slices.IndexFunc(seats, func(s ledger.Seat) bool { return s.Name == name }); i >= 0 {
		return seats[i].Vnodes
	}
	return 0
}

// awaited returns why no term should begin yet: an owner of vnodes may be about to come back.
func (l *leader) awaited(c census) error {
	n := l.node
	if !slices.ContainsFunc(c.nodes, func(m candidate) bool { return m.Incarnation == l.member.Incarnation }) {
		return wire.Retry("node %q does not reach itself at %s", n.config.Node, l.member.Address)
	}
	for _, s := range l.seats.load() {
		named := func(m ledger.Member) bool { return m.Name == s.Name }
		if s.Vnodes == 0 || slices.ContainsFunc(c.nodes, func(m candidate) bool { return named(m.Member) }) {
			continue
		}
		// When a whole cluster starts, the first node would otherwise fetch everything.
		starting := time.Since(n.started) < n.config.Lease && !n.served.Load()
		if i := slices.IndexFunc(c.absent, named); i < 0 && starting || i >= 0 && l.absences.length(c.absent[i].Incarnation) < n.config.Lease {
			return wire.Retry("waiting up to %v for node %q, which cannot be reached", n.config.Lease, s.Name)
		}
	}
	return nil
}

// layout is what each node of a census is to own.
type layout struct {
	owns []storage.Vnodes
	// balanced is what it should own in the end, and fetched is set if each holds all that it lacks of that.
	balanced []storage.Vnodes
	fetched  bool
}

func (c census) placed() []placement.Node {
	nodes := make([]placement.Node, len(c.nodes))
	for i, n := range c.nodes {
		nodes[i] = n.Node
	}
	return nodes
}

func (c census) repair() []storage.Vnodes { return placement.Repair(c.placed()) }

func (c census) layout() layout {
	p := layout{balanced: placement.Balance(c.placed()), fetched: true}
	for i, n := range c.nodes {
		p.fetched = p.fetched && p.balanced[i]&^(n.Owns|n.Holds) == 0
	}
	p.owns = p.balanced
	return p
}

// seat gives every node a seat, since it needs one to serve reads, unless it is stopping and
// owns nothing. The leader resigns before that.
func (c census) seat(p layout, leader int64) (seats []ledger.Seat, expected []storage.Vnodes) {
	for i, n := range c.nodes {
		if p.owns[i] != 0 || !n.Stopping || n.Incarnation == leader {
			seats, expected = append(seats, ledger.Seat{Peer: n.Peer, Vnodes: p.owns[i], Parallelism: n.Parallelism}), append(expected, p.balanced[i])
		}
	}
	return seats, expected
}
