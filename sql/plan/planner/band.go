package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
)

// chooseBands orders the inputs that each join stores and searches, where its condition
// bounds them. It follows every pass that renumbers columns.
func chooseBands(root *plan.Node, view bool) {
	root.Walk(func(n *plan.Node) {
		op, ok := n.Op.(*plan.Join)
		if !ok || op.Nearest {
			return
		}
		for side, in := range n.Inputs {
			searched := view && !op.Kind.Temporal() || (side == 0) == (op.Kind == plan.RightJoin)
			if searched && !within(in.Key, op.Keys[side]) {
				op.Bands[side] = narrowest(inequalities(n, side))
			}
		}
	})
}

// narrowest returns the band of the first value that is bounded at both ends, or else of the
// first that begins an interval, or else of the first.
func narrowest(all []bounds.Inequality) (best plan.Band) {
	for _, q := range all {
		band, closed := plan.Band{Value: q.Value}, false
		for _, other := range all {
			if expr.Equal(other.Value, q.Value) {
				band.Limits = append(band.Limits, plan.BandLimit{Operator: other.Operator, Bound: other.Bound})
				closed = closed || other.Upper() != q.Upper()
			}
		}
		if closed {
			return band
		}
		end := slices.IndexFunc(all, func(other bounds.Inequality) bool { return !other.Upper() && other.Value.Type == q.Value.Type })
		if q.Upper() && end >= 0 {
			band.Reach, band.Floor = all[end].Value, all[end].Bound
		}
		if best.Value == nil || best.Reach == nil && band.Reach != nil {
			best = band
		}
	}
	return best
}

// inequalities returns what a join's condition says of one input in terms of the other,
// each in its own numbering.
func inequalities(n *plan.Node, side int) (all []bounds.Inequality) {
	width := len(n.Inputs[0].Columns)
	for _, e := range expr.Conjuncts(n.Op.(*plan.Join).Condition) {
		for _, q := range bounds.Isolate(e, func(c int) bool { return (c >= width) == (side == 1) }) {
			q.Value, q.Bound = q.Value.Shift(-side*width), q.Bound.Shift((side-1)*width)
			all = append(all, q)
		}
	}
	return all
}

// isRange reports whether a conjunct bounds either input of a join whose left one has a width.
func isRange(e *expr.Expr, width int) bool {
	return len(bounds.Isolate(e, func(c int) bool { return c < width })) > 0 || len(bounds.Isolate(e, func(c int) bool { return c >= width })) > 0
}

// onlyOverflows reports whether all that may fail in an inequality is its sums, differences and abs.
func onlyOverflows(e *expr.Expr) bool {
	if e.Kind != expr.KindCall || !slices.Contains([]string{"+", "-", "abs"}, e.Name) && !bounds.IsInequality(e) {
		return !e.MayFail()
	}
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !onlyOverflows(arg) })
}
