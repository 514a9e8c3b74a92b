package dataflow

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Activity is what the coordinator needs to know of a graph, to time its barriers.
type Activity struct {
	// Behind is set while any source is working through a backlog.
	Behind bool
	// Restless is set if a barrier might find work even though no statement has brought any:
	// a source has moved, or a relation follows the clock.
	Restless bool
}

// Activity may be called between barriers too.
func (g *Graph) Activity() (all Activity) {
	for _, j := range g.jobs {
		all.Restless = all.Restless || j.timed && !g.Paused
		for _, a := range j.sources.actors {
			all.Behind, all.Restless = all.Behind || a.behind.Load(), all.Restless || a.restless.Load()
		}
	}
	return all
}

// Tick moves now() on without a barrier, for the rows that come before the next. It is for
// a graph that is not Restless, and whose epochs have all committed.
func (g *Graph) Tick(now int64) { g.ticked.Store(now) }

// followsClock reports whether a relation can change through the passing of time alone.
func followsClock(r *catalog.Relation) bool {
	follows := r.Upsert.TTL != 0
	if r.Plan != nil {
		r.Plan.Walk(func(n *plan.Node) {
			switch op := n.Op.(type) {
			case *plan.Clock:
				follows = true
			case *plan.DynamicFilter:
				follows = follows || slices.ContainsFunc(op.Bounds, func(b plan.Bound) bool { return b.Horizon != nil })
			}
		})
	}
	return follows
}
