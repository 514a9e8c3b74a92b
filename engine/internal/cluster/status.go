package cluster

import (
	"context"
	"slices"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// statusMethod asks an incarnation about itself. No state is stored, so none can outlive it.
const statusMethod wire.Method[struct{}, database.NodeStatus] = "status"

// The states of weir.nodes.
const (
	stateReady       = "ready"
	stateRecovering  = "recovering"
	stateDraining    = "draining"
	stateDrained     = "drained"
	stateStopping    = "stopping"
	stateUnreachable = "unreachable"
)

func (n *Node) serveStatus(ctx context.Context, _ struct{}) (database.NodeStatus, error) {
	s := database.NodeStatus{State: stateReady}
	if err := n.Ready(ctx); err != nil {
		s.State, s.Detail = stateRecovering, err.Error()
	}
	if w := n.worker.load(); w != nil && w.Seats[w.Self].Incarnation == n.member.Load().Incarnation {
		s.Vnodes = w.vnodes
	}
	if s.Epoch, s.ToFetch = int64(n.shown.load().Epoch), n.rebuilds.toFetch.Load(); s.ToFetch > 0 {
		s.Fetched = n.rebuilds.fetched.Load()
	}
	return s, nil
}

// Nodes implements database.Cluster.
func (n *Node) Nodes(ctx context.Context) []database.NodeStatus {
	roster := n.roster.load()
	ctx, cancel := context.WithTimeoutCause(ctx, confirmTimeout+pingTimeout, wire.Retry("it does not answer"))
	defer cancel()
	return each(roster.Members, func(m ledger.Member) database.NodeStatus {
		s, _, err := statusMethod.Call(ctx, n.network, m.Peer, struct{}{})
		switch drained := slices.Contains(roster.Drained, m.Name); {
		case err != nil:
			s.State, s.Detail = stateUnreachable, err.Error()
		case m.Stopping:
			s.State = stateStopping
		case drained && s.State == stateReady && s.Vnodes == 0:
			s.State = stateDrained
		case drained && s.State == stateReady:
			s.State = stateDraining
		}
		s.Name, s.Address, s.Incarnation, s.Leader = m.Name, m.Address, m.Incarnation, m.Incarnation == roster.Leader
		return s
	})
}

const readingsMethod wire.Method[struct{}, readings] = "readings"

type readings = map[plan.RelationID]dataflow.Reading

func (n *Node) serveReadings(context.Context, struct{}) (readings, error) {
	v, own := n.db.Pin(), readings{}
	defer v.Release()
	for _, r := range v.Catalog.All() {
		own[r.ID] = n.db.Reading(r)
	}
	return own, nil
}

// Readings implements database.Cluster.
func (n *Node) Readings(ctx context.Context) readings {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	sum := readings{}
	for _, part := range each(peersOf(n.roster.load()), func(p wire.Peer) readings {
		part, _, _ := readingsMethod.Call(ctx, n.network, p, struct{}{}) // weir.nodes tells of one that is silent
		return part
	}) {
		for id, r := range part {
			sum[id] = sum[id].Plus(r)
		}
	}
	return sum
}

// Names implements database.Cluster.
func (n *Node) Names() (names []string) {
	for _, m := range n.roster.load().Members {
		names = append(names, m.Name)
	}
	return names
}

// Self implements database.Cluster.
func (n *Node) Self() (string, int64) { return n.config.Node, n.birth }

// SetDrained implements database.Cluster.
func (n *Node) SetDrained(ctx context.Context, waiter, node string, drained bool) error {
	roster := n.roster.load()
	if _, err := n.named(node); err != nil && (drained || !slices.Contains(roster.Drained, node)) {
		return err
	} else if drained && !hasHeir(roster, node) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot drain node %q: no other would take its vnodes", node)
	}
	if err := n.ledger.SetDrained(ctx, node, drained); err != nil {
		return err
	}
	defer n.db.Waits.End(n.db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "rescale", Object: nodeWaiter(node), Holders: waits.Fixed("the balancer")}))
	for {
		nodes := n.Nodes(ctx)
		i := slices.IndexFunc(nodes, func(s database.NodeStatus) bool { return s.Name == node })
		if i < 0 || nodes[i].State == stateDrained && drained || nodes[i].State == stateReady && !drained && (nodes[i].Vnodes != 0 || len(nodes) > storage.VnodeCount) {
			return nil
		} else if !rest(ctx, retryInterval, nil) {
			return context.Cause(ctx)
		}
	}
}

// hasHeir reports whether a member besides the named one would take vnodes.
func hasHeir(r ledger.Roster, name string) bool {
	return slices.ContainsFunc(r.Members, func(m ledger.Member) bool {
		return m.Name != name && !m.Stopping && !slices.Contains(r.Drained, m.Name)
	})
}
