package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// belowExpand returns a conjunct as one over the input, or nil if it tells the sets apart.
func belowExpand(op *plan.Expand, e *expr.Expr) *expr.Expr {
	if !reads(e, func(c int) bool { return op.Origin(c) >= 0 }) {
		return nil
	}
	return e.Renumber(op.Origin)
}

func expandKey(n *plan.Node, op *plan.Expand) {
	in := n.Inputs[0]
	n.Columns = slices.Concat(n.Columns[:op.Width()], in.Columns)
	n.Key = append([]int{0}, shifted(in.Key, op.Width())...)
}

func pruneExpand(n *plan.Node, op *plan.Expand, kept []int) []int {
	own, _ := slices.BinarySearch(kept, op.Width())
	input := prune(n.Inputs[0], append(shifted(kept[own:], -op.Width()), op.Keys...))
	op.Keys = mapped(op.Keys, positionIn(input))
	return append(plan.Range(op.Width()), shifted(input, op.Width())...)
}
