package planner

import (
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// planForgetting has a Window that is ordered by a column with a watermark delete the rows
// that no longer matter, unless whole partitions expire anyway. Closed sessions go too.
func planForgetting(n *plan.Node) {
	if op, ok := n.Op.(*plan.Aggregate); ok && op.Session != nil && hasAll(n, sessionsClosed(n, op)) {
		op.Session.Closed = sessionsClosed(n, op)
	}
	op, ok := n.Op.(*plan.Window)
	if !ok || n.Expiry != nil || len(op.Order) == 0 {
		return
	}
	in, order := n.Inputs[0], op.Order[0]
	if order.Descending || order.NullsFirst || !in.HasWatermark(order.Column) {
		return
	}
	forget := &plan.Forget{Sight: plan.SightOf(op.Calls)}
	for _, gap := range []*types.Value{op.Gap, op.Lull} {
		if gap != nil {
			forget.Closed = behind(in, order.Column, gap)
		}
	}
	if forget.Sight != nil || forget.Closed != nil {
		op.Forget = forget
	}
}
