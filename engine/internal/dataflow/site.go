package dataflow

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/storage"
)

// Site is the nodes that run a graph, and which of them this one is. Each builds the whole
// graph's layout from the same catalog and the same Nodes, and makes only its own actors.
type Site struct {
	Nodes []Node
	Self  int
}

// Node is one of a Site.
type Node struct {
	Name   string
	Vnodes storage.Vnodes
	// Parallelism is how many actors share its vnodes, unless a relation says otherwise.
	Parallelism int
	// Line leads to the node's Graph.Receive. This node needs none.
	Line Line
}

// Alone returns the Site of a server that is in no cluster.
func Alone(parallelism int) Site {
	return Site{Nodes: []Node{{Vnodes: storage.AllVnodes, Parallelism: parallelism}}}
}

// team is the actors of one fragment, on all nodes.
type team struct {
	seats []seat
	// actors are those on this node, in the order of their seats.
	actors []*actor
	// stateless is set if it does not matter which actor gets a row.
	stateless bool
}

// seat is one actor's place in a team.
type seat struct {
	name   string
	node   int
	vnodes storage.Vnodes
	// local is its index among the team's actors, or elsewhere.
	local int
}

const elsewhere = -1

// seats lays out a fragment of so many actors, or of the nodes' own numbers if that is 0.
// A node that has vnodes has at least one. Its vnodes are dealt out in turn, which spreads
// a topic's partitions, that take the first few, evenly too.
func (s Site) seats(actors int) (seats []seat) {
	before := 0
	for i, n := range s.Nodes {
		owned, count := n.Vnodes.Count(), n.Parallelism
		if actors > 0 {
			count = max((before+owned)*actors/storage.VnodeCount-before*actors/storage.VnodeCount, 1)
		}
		own := slices.Repeat([]seat{{node: i}}, min(count, owned))
		for turn, v := range slices.Collect(n.Vnodes.All()) {
			own[turn%len(own)].vnodes |= 1 << v
		}
		seats, before = append(seats, own...), before+owned
	}
	return seats
}

// single lays out a fragment of one actor, whose state lies in vnode 0.
func (s Site) single() []seat {
	at := slices.IndexFunc(s.Nodes, func(n Node) bool { return n.Vnodes.Has(0) })
	return []seat{{node: at, vnodes: s.Nodes[at].Vnodes}}
}

func (s Site) actorName(fragment string, i int, at seat) string {
	if node := s.Nodes[at.node].Name; node != "" {
		return fmt.Sprintf("%s/%d on %s", fragment, i, node)
	}
	return fmt.Sprintf("%s/%d", fragment, i)
}
