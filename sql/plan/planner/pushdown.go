package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// pushDown returns n filtered by conjuncts, with those and the filters within n
// moved as near to the leaves as they can go.
//
// Conjuncts are listed in the order in which the statement applies them. One
// that cannot fail may overtake any other. One that may fail never overtakes,
// so it meets no row that an earlier one would have removed.
func pushDown(n *plan.Node, conjuncts []*expr.Expr, poll Poll) *plan.Node {
	poll()
	var moves func(e *expr.Expr) *expr.Expr
	switch op := n.Op.(type) {
	case *plan.Filter:
		return pushDown(n.Inputs[0], append(factored(op.Predicate), conjuncts...), poll)
	case *plan.Join:
		return pushIntoJoin(n, conjuncts, poll)
	case *plan.DynamicFilter:
		return pushThroughDynamicFilter(n, conjuncts, poll)
	case *plan.Union, *plan.Sort:
		moves = func(e *expr.Expr) *expr.Expr { return e }
	case *plan.Window:
		if conjuncts = limitWindow(n, op, conjuncts); n.Op != op {
			return pushDown(n, conjuncts, poll)
		}
		moves = wholePartitions(n, op.Partition)
	case *plan.TopN:
		moves = wholePartitions(n, op.Partition)
	case *plan.Project:
		moves = func(e *expr.Expr) *expr.Expr {
			if !reads(e, func(c int) bool { return trivial(op.Exprs[c]) }) {
				return nil
			}
			return inline(e, op)
		}
	case *plan.Unnest:
		moves = func(e *expr.Expr) *expr.Expr { return throughUnnest(e, op) }
	case *plan.Expand:
		moves = func(e *expr.Expr) *expr.Expr { return belowExpand(op, e) }
	case *plan.Aggregate:
		moves = func(e *expr.Expr) *expr.Expr {
			if len(op.Group) == 0 || e.MayFail() || !reads(e, func(c int) bool { return c < len(op.Group) }) {
				return nil
			}
			return e.Renumber(func(c int) int { return op.Group[c] })
		}
	default:
		moves = func(*expr.Expr) *expr.Expr { return nil }
	}
	var below, above []*expr.Expr
	for _, e := range conjuncts {
		if moved := moves(e); moved != nil && (len(above) == 0 || !e.MayFail()) {
			below = append(below, expr.Conjuncts(moved)...)
		} else {
			above = append(above, e)
		}
	}
	for i, in := range n.Inputs {
		n.Inputs[i] = pushDown(in, below, poll)
	}
	return filter(n, above)
}

// reads reports whether every column that e reads is allowed.
func reads(e *expr.Expr, allowed func(column int) bool) bool {
	ok := true
	eachColumn(e, func(c int) { ok = ok && allowed(c) })
	return ok
}

func bySafety(conjuncts []*expr.Expr) (safe, failing []*expr.Expr) {
	safe = slices.DeleteFunc(slices.Clone(conjuncts), (*expr.Expr).MayFail)
	failing = slices.DeleteFunc(slices.Clone(conjuncts), func(e *expr.Expr) bool { return !e.MayFail() })
	return safe, failing
}

// maxStackedFilters bounds the height that one list of conjuncts adds to a plan.
const maxStackedFilters = 8

// filter applies conjuncts to n. Each that may fail gets a Filter of its own,
// since AND would go on to it after a NULL, where a Filter drops the row.
func filter(n *plan.Node, conjuncts []*expr.Expr) *plan.Node {
	safe, failing := bySafety(conjuncts)
	if len(safe) > 0 {
		n = plan.Over(n, &plan.Filter{Predicate: expr.And(safe...)})
	}
	if len(failing) > maxStackedFilters {
		for i, e := range failing {
			failing[i] = &expr.Expr{Kind: expr.KindCoalesce, Type: types.Bool, Args: []*expr.Expr{e, expr.Const(types.ValueOf(types.Bool, false))}}
		}
		failing = []*expr.Expr{expr.And(failing...)}
	}
	for _, e := range failing {
		n = plan.Over(n, &plan.Filter{Predicate: e})
	}
	return n
}
