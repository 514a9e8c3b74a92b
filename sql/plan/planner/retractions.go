package planner

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// deriveAppendOnly marks the nodes of a view that never retract a row.
func deriveAppendOnly(n *plan.Node, c *catalog.Catalog) {
	n.AppendOnly = true
	for _, in := range n.Inputs {
		deriveAppendOnly(in, c)
		n.AppendOnly = n.AppendOnly && in.AppendOnly
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		n.AppendOnly = c.Relation(op.Relation).AppendOnly
	case *plan.Clock:
		n.AppendOnly = op.Series != nil
	case *plan.TopN:
		n.AppendOnly = keepsFirst(n, op, c)
	case *plan.Hold, *plan.Changelog:
		n.AppendOnly = true
	case *plan.Window:
		n.AppendOnly = false
	case *plan.Aggregate:
		n.AppendOnly = op.Until != nil
	case *plan.DynamicFilter:
		n.AppendOnly = false
	case *plan.Join:
		n.AppendOnly = n.AppendOnly && op.Kind == plan.InnerJoin || n.Inputs[0].AppendOnly && op.Kind.Temporal()
	}
}

// settle puts a Sort above each node of a query that can retract, so that no
// expression or LIMIT sees a row that is later taken back. A left or right join
// cannot, because a query feeds it the preserved input last, and an Aggregate
// waits for the end of its input.
func settle(n *plan.Node, underSort bool) *plan.Node {
	_, isSort := n.Op.(*plan.Sort)
	for i, in := range n.Inputs {
		n.Inputs[i] = settle(in, isSort)
	}
	n.AppendOnly = true
	switch op := n.Op.(type) {
	case *plan.TopN:
		n.AppendOnly = false
	case *plan.Aggregate:
		op.Once = true
	case *plan.Join:
		n.AppendOnly = op.Kind != plan.FullJoin
	}
	if n.AppendOnly || underSort {
		return n
	}
	n = plan.Over(n, &plan.Sort{})
	n.AppendOnly = true
	return n
}
