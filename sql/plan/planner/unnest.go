package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// unnestKey keys an Unnest by its input's key and the ordinal. What it must keep
// for that would move its other columns, so a Project puts them back.
func unnestKey(n *plan.Node, op *plan.Unnest) {
	in, kept := n.Inputs[0], len(op.Keep)
	op.Keep = including(op.Keep, in.Key...)
	added := len(op.Keep) - kept
	lower := &plan.Node{Op: op, Inputs: n.Inputs, Columns: slices.Concat(pick(in.Columns, op.Keep), n.Columns[kept:])}
	lower.Key = append(mapped(in.Key, func(c int) int { return slices.Index(op.Keep, c) }), len(lower.Columns)-1)
	all := plan.Range(len(lower.Columns))
	order := slices.Concat(all[:kept], all[kept+added:], all[kept:kept+added])
	*n = *plan.Pick(lower, order)
	n.Key = mapped(lower.Key, func(c int) int { return slices.Index(order, c) })
}

// throughUnnest returns a predicate over an Unnest as one over its input, or nil. One that
// may fail must not meet a row whose sets are empty.
func throughUnnest(e *expr.Expr, op *plan.Unnest) *expr.Expr {
	if e.MayFail() && !op.Panes || !reads(e, func(c int) bool { return c < len(op.Keep) }) {
		return nil
	}
	return e.Renumber(func(c int) int { return op.Keep[c] })
}

// pruneUnnest is prune for an Unnest. Every set stays, since it decides how many rows there are.
func pruneUnnest(n *plan.Node, op *plan.Unnest, needed []int) []int {
	split, _ := slices.BinarySearch(needed, len(op.Keep))
	kept := slices.Concat(needed[:split], plan.Range(len(n.Columns))[len(op.Keep):])
	op.Keep = pick(op.Keep, needed[:split])
	places := placesOf(op.Keep)
	for _, s := range op.Sets {
		places = append(places, placesOf(s.Args)...)
	}
	narrowInput(n, 0, nil, places)
	return kept
}
