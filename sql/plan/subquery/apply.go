package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// apply joins one subquery to the rows that it is computed for.
type apply struct {
	*widening
	links []Link
	// source is a node that has every value of the links, and perhaps more.
	source *plan.Node
}

func (w *widening) apply(links []Link) *apply {
	a := &apply{widening: w, links: links, source: w.base}
	for _, l := range links {
		if slices.ContainsFunc(l.Value.Columns(), func(c int) bool { return c >= len(w.base.Columns) }) {
			a.source = w.node
		}
	}
	return a
}

// link returns the place in links of a reference to the enclosing query, or -1 if
// e is anything else.
func (a *apply) link(e *expr.Expr) int {
	if e.Kind != expr.KindOuter {
		return -1
	}
	return slices.IndexFunc(a.links, func(l Link) bool { return l.Outer.Column == e.Column })
}

func (a *apply) linked(e *expr.Expr) bool { return a.link(e) >= 0 }

// bind returns an expression of the subquery as one over the widened node, given
// those for its input's columns.
func (a *apply) bind(e *expr.Expr, columns []*expr.Expr) *expr.Expr {
	return a.inline(e, columns).Replace(func(e *expr.Expr) *expr.Expr {
		if i := a.link(e); i >= 0 {
			return a.count(a.links[i].Value)
		}
		return nil
	}).WithoutImages()
}

func (a *apply) bindAll(exprs, columns []*expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		out[i] = a.bind(e, columns)
	}
	return out
}

// extend pairs each row of the node with its rows of n, and returns n's columns.
// With keep a row that has none stays: the columns then mean something only where
// present is true, or nil.
//
// What can be computed from the row alone needs no join.
func (a *apply) extend(n *plan.Node, keep bool) (values []*expr.Expr, present *expr.Expr) {
	switch op := n.Op.(type) {
	case *plan.Values:
		if len(op.Rows) == 1 {
			return slices.Clone(op.Rows[0]), nil
		}
	case *plan.Project:
		values, present = a.extend(n.Inputs[0], keep)
		return a.bindAll(op.Exprs, values), present
	case *plan.Filter:
		if !keep {
			values, _ = a.extend(n.Inputs[0], false)
			a.node = filter(a.node, a.bind(op.Predicate, values))
			return values, nil
		}
		if fromOneRow(n) {
			values, present = a.extend(n.Inputs[0], true)
			return values, guarded(present, a.bind(op.Predicate, values))
		}
	case *plan.Unnest:
		if !keep || fromOneRow(n.Inputs[0]) && !op.Outer {
			return a.extendUnnest(n, op, keep)
		}
	case *plan.Aggregate:
		if len(op.Group) == 0 {
			return orEmpty(n, a.join(plan.LeftJoin, a.splitAggregate(n, op))), nil
		}
	}
	s := a.split(n)
	if !keep {
		return a.join(plan.InnerJoin, s), nil
	}
	values = a.join(plan.LeftJoin, s.marked())
	return values[:len(n.Columns)], values[len(n.Columns)]
}

// fromOneRow reports whether n only filters and projects what is always one row.
func fromOneRow(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Values:
		return len(op.Rows) == 1
	case *plan.Aggregate:
		return len(op.Group) == 0
	case *plan.Project, *plan.Filter:
		return fromOneRow(n.Inputs[0])
	}
	return false
}

func (a *apply) extendUnnest(n *plan.Node, op *plan.Unnest, keep bool) (values []*expr.Expr, present *expr.Expr) {
	inputs, present := a.extend(n.Inputs[0], keep)
	width := len(a.node.Columns)
	arguments := plan.Pick(a.node, plan.Range(width))
	for _, s := range op.Sets {
		for i, c := range s.Args {
			s.Args[i] = arguments.Ensure(guarded(present, inputs[c]))
		}
	}
	for _, c := range op.Keep {
		values = append(values, inputs[c])
	}
	a.node = plan.NewUnnest(arguments, &plan.Unnest{Keep: plan.Range(width), Sets: op.Sets, Outer: keep || op.Outer}, n.Types()[len(op.Keep):])
	if values = append(values, a.node.Refs()[width:]...); !keep {
		return values, nil
	}
	return values, expr.Test("is not null", values[len(values)-1])
}

// join joins the node with s, and returns the values of s if the kind has them.
func (a *apply) join(kind plan.JoinKind, s split) []*expr.Expr {
	width := len(a.node.Columns)
	right := make([]*expr.Expr, len(s.node.Columns))
	for i := range right {
		right[i] = s.node.Ref(i).Shift(width)
	}
	a.node = plan.NewJoin(kind, a.node, s.node, a.bind(expr.And(s.conjuncts...), right))
	a.Grow(len(a.node.Columns))
	return a.bindAll(s.values, right)
}

// exists widens the node by whether n has rows, with at most one match for each row.
func (a *apply) exists(n *plan.Node) *expr.Expr {
	s := a.split(withoutValues(n))
	s.values = nil
	used := a.used(s)
	if s.node = a.close(s, used); len(used) > 0 {
		s.node = plan.Distinct(s.node)
	} else {
		s.node = Any(s.node)
	}
	return expr.Test("is not null", a.join(plan.LeftJoin, a.reopen(s.node, nil, used, 0).marked())[0])
}

// withoutValues strips from n what has no bearing on whether it has rows.
func withoutValues(n *plan.Node) *plan.Node {
	for {
		switch op := n.Op.(type) {
		case *plan.Project, *plan.Sort:
		case *plan.TopN:
			if op.Offset > 0 || op.Count == 0 {
				return n
			}
		default:
			return n
		}
		n = n.Inputs[0]
	}
}

// Any returns a query with one row, of true, if a flattened query has any rows.
func Any(n *plan.Node) *plan.Node {
	return plan.Distinct(project(withoutValues(n), []*expr.Expr{expr.Truth(true)}, []types.Field{{Name: "exists"}}))
}
