package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Outbox makes what View has planned the plan of a subscription, or of a sink with a
// Delivery. Op has the choices that its statement made.
func Outbox(r *catalog.Relation, op *plan.Outbox, c *catalog.Catalog) {
	if op.Visible = len(r.Visible()); len(op.Key) == 0 {
		op.Key = r.Key
	}
	op.Net = !r.AppendOnly || !within(r.Key, op.Key)
	if r.Plan.Op = op; op.Net {
		// A row's changes travel one path, but those of a key need not.
		op.Distribution = slices.Clone(op.Key)
		if in := r.Plan.Inputs[0]; !isExchangeBy(in, op.Distribution) {
			exchange(r.Plan, 0, op.Distribution)
			deriveWatermarks(r.Plan, c.Relation)
		}
	}
	if op.ChangesOnly && isStateless(r.Plan.Inputs[0]) {
		skipBackfills(r.Plan, true)
	}
}

func isExchangeBy(n *plan.Node, columns []int) bool {
	op, ok := n.Op.(*plan.Exchange)
	return ok && slices.Equal(op.Keys, columns)
}

// isStateless reports whether n's changes follow from its inputs' changes alone.
func isStateless(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Scan, *plan.Project, *plan.Filter, *plan.Exchange:
		return !slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return !isStateless(in) })
	}
	return false
}

func skipBackfills(root *plan.Node, skip bool) {
	root.Walk(func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok {
			scan.ChangesOnly = skip
		}
	})
}

// SendEverything has the plan of a sink with a Delivery start with all its rows, even if
// it was declared to start without.
func SendEverything(root *plan.Node) {
	root.Op.(*plan.Outbox).ChangesOnly = false
	skipBackfills(root, false)
}
