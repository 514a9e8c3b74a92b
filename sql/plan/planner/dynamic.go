package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
)

// lowerDynamicFilters moves each DynamicFilter as near to the leaves as
// pushDown would move a Filter, so that the rows that it drops leave the state
// of the joins and aggregates above it.
func lowerDynamicFilters(n *plan.Node) *plan.Node {
	for i, in := range n.Inputs {
		n.Inputs[i] = lowerDynamicFilters(in)
	}
	if op, ok := n.Op.(*plan.DynamicFilter); ok && (dynamicFilter{op, n.Inputs[1:]}).enter(n.Inputs[0]) {
		return n.Inputs[0]
	}
	return n
}

// dynamicFilter is a DynamicFilter on its way down.
type dynamicFilter struct {
	*plan.DynamicFilter
	subqueries []*plan.Node
}

// enter puts f somewhere below n, and reports whether it could.
func (f dynamicFilter) enter(n *plan.Node) bool {
	// A filter on the clock alone is in a view, where a failure is a NULL
	// wherever it happens, and it is what keeps the state above it finite.
	temporal := len(f.subqueries) == 0
	mayOvertake := temporal || !f.Predicate.MayFail()
	all := func(allowed func(c int) bool) bool {
		return !slices.ContainsFunc(f.Reads(), func(c int) bool { return !allowed(c) })
	}
	switch op := n.Op.(type) {
	case *plan.Filter, *plan.DynamicFilter:
		return mayOvertake && f.enter(n.Inputs[0])
	case *plan.Project:
		if all(func(c int) bool { return trivial(op.Exprs[c]) }) {
			f.DynamicFilter = f.Substitute(func(c int, _ types.Type) *expr.Expr { return op.Exprs[c] })
			return f.place(n, 0)
		}
	case *plan.Aggregate:
		// One that only makes rows wait would store them all, where it can store their groups.
		if temporal && !bounds.Delays(f.DynamicFilter) && len(op.Group) > 0 && all(func(c int) bool { return c < len(op.Group) }) {
			return f.renumber(func(c int) int { return op.Group[c] }).place(n, 0)
		}
	case *plan.Union:
		for i := 0; temporal && i < len(n.Inputs); i++ {
			f.renumber(func(c int) int { return c }).place(n, i) // a copy, for tables of its own
		}
		return temporal
	case *plan.Join:
		width := len(n.Inputs[0].Columns)
		for side := range n.Inputs {
			if mayOvertake && followsFilter(op.Kind, side) && all(func(c int) bool { return (op.Output[c] >= width) == (side == 1) }) {
				return f.renumber(func(c int) int { return op.Output[c] - side*width }).place(n, side)
			}
		}
	}
	return false
}

// followsFilter reports whether rows that come and go on one input of a join do just
// that in its output. Those of a temporal join would be looked up anew, or stay.
func followsFilter(kind plan.JoinKind, side int) bool {
	return !kind.Preserves(1-side) && !kind.Temporal() && (side == 0 || !kind.AsOf())
}

// place puts f on input i of n, or lower, which is always possible.
func (f dynamicFilter) place(n *plan.Node, i int) bool {
	if !f.enter(n.Inputs[i]) {
		n.Inputs[i] = plan.NewDynamicFilter(n.Inputs[i], f.DynamicFilter, f.subqueries)
	}
	return true
}

func (f dynamicFilter) renumber(to func(int) int) dynamicFilter {
	f.DynamicFilter = f.Substitute(func(c int, t types.Type) *expr.Expr { return expr.Column(to(c), t) })
	return f
}

// pushThroughDynamicFilter is pushDown for a DynamicFilter.
func pushThroughDynamicFilter(n *plan.Node, conjuncts []*expr.Expr, poll Poll) *plan.Node {
	safe, failing := bySafety(conjuncts)
	n.Inputs[0] = pushDown(n.Inputs[0], safe, poll)
	for i := 1; i < len(n.Inputs); i++ {
		n.Inputs[i] = pushDown(n.Inputs[i], nil, poll)
	}
	return filter(n, failing)
}

// pruneDynamicFilter is prune for the inputs of a DynamicFilter.
func pruneDynamicFilter(n *plan.Node, op *plan.DynamicFilter, needed []int) []int {
	kept := narrowInput(n, 0, slices.Concat(needed, op.Reads()), nil)
	n.Op = dynamicFilter{DynamicFilter: op}.renumber(positionIn(kept)).DynamicFilter
	for i := 1; i < len(n.Inputs); i++ {
		narrowInput(n, i, []int{0}, nil)
	}
	return kept
}

// distributeDynamicFilter leaves the rows where they are if their vnodes are
// known, and sends each subquery to every actor.
func distributeDynamicFilter(n *plan.Node, op *plan.DynamicFilter, c *catalog.Catalog) distribution {
	where := distributeInput(n, 0, c)
	if !where.known {
		where = by(n.Key)
		exchange(n, 0, n.Key)
	}
	op.Distribution = slices.Clone(where.columns)
	for i := 1; i < len(n.Inputs); i++ {
		if !isEntry(n.Inputs[i]) {
			distribute(n.Inputs[i], c)
		}
		send(n, i, &plan.Exchange{Broadcast: true})
	}
	return where
}
