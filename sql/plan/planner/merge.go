package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// mergeProjects folds each Project into a Project or a Join below it where it
// can, and removes those that change nothing.
func mergeProjects(n *plan.Node) *plan.Node {
	for i, in := range n.Inputs {
		n.Inputs[i] = mergeProjects(in)
	}
	op, ok := n.Op.(*plan.Project)
	if !ok {
		return n
	}
	for {
		lower, ok := n.Inputs[0].Op.(*plan.Project)
		if !ok || !canInline(op, lower) {
			break
		}
		for i, e := range op.Exprs {
			op.Exprs[i] = inline(e, lower)
		}
		n.Inputs = n.Inputs[0].Inputs
	}

	var columns []int
	for _, e := range op.Exprs {
		if e.Kind != expr.KindColumn || slices.Contains(columns, e.Column) {
			return n
		}
		columns = append(columns, e.Column)
	}
	in := n.Inputs[0]
	if join, ok := in.Op.(*plan.Join); ok {
		join.Output, in.Columns, in.Key = pick(join.Output, columns), n.Columns, n.Key
		return in
	}
	if slices.Equal(columns, plan.Range(len(in.Columns))) {
		return in
	}
	return n
}

// canInline reports whether merging would compute nothing twice.
func canInline(upper, lower *plan.Project) bool {
	ok := true
	used := make([]bool, len(lower.Exprs))
	for _, e := range upper.Exprs {
		eachColumn(e, func(c int) {
			ok = ok && (!used[c] || trivial(lower.Exprs[c]))
			used[c] = true
		})
	}
	return ok
}
