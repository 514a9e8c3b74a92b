package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
)

// Flatten returns a tree with the same columns and rows, and no subquery or set
// in any expression.
func (f *Flattener) Flatten(n *plan.Node) *plan.Node {
	for i, in := range n.Inputs {
		n.Inputs[i] = f.Flatten(in)
	}
	switch op := n.Op.(type) {
	case *plan.Values:
		return f.flattenValues(n, op)
	case *plan.Project:
		r := f.widen(n.Inputs[0])
		for i, e := range op.Exprs {
			op.Exprs[i] = r.resolve(e)
		}
		n.Inputs[0] = f.unnest(r.node, op.Exprs)
	case *plan.Filter:
		return f.flattenFilter(n.Inputs[0], op.Predicate)
	case *plan.Join:
		return f.flattenJoin(n, op)
	}
	return n
}

// flattenValues makes a query of its own of each row that is more than constants.
func (f *Flattener) flattenValues(n *plan.Node, op *plan.Values) *plan.Node {
	computed := func(row []*expr.Expr) bool {
		return slices.ContainsFunc(row, func(e *expr.Expr) bool { return bounds.Moves(e) || e.Contains((*expr.Expr).Deferred) })
	}
	if !slices.ContainsFunc(op.Rows, computed) {
		return n
	}
	union := &plan.Node{Op: &plan.Union{}, Columns: n.Columns}
	for rows := op.Rows; len(rows) > 0; {
		branch, taken := f.Flatten(project(plan.OneRow(), rows[0], n.Columns)), 1
		if !computed(rows[0]) {
			for taken < len(rows) && !computed(rows[taken]) {
				taken++
			}
			branch = &plan.Node{Op: &plan.Values{Rows: rows[:taken:taken]}, Columns: slices.Clone(n.Columns)}
		}
		union.Inputs, rows = append(union.Inputs, branch), rows[taken:]
	}
	if len(union.Inputs) == 1 {
		return union.Inputs[0]
	}
	return union
}

// flattenFilter applies the plain conjuncts first, since they include those that
// join the FROM list. EXISTS and NOT EXISTS then become semi and anti joins.
func (f *Flattener) flattenFilter(in *plan.Node, predicate *expr.Expr) *plan.Node {
	if !predicate.Contains(isSubquery) && !bounds.Moves(predicate) {
		return filter(in, predicate)
	}
	var plain, others []*expr.Expr
	for _, e := range expr.Conjuncts(expr.Fold(twoValued(predicate, true))) {
		if e.Contains(isSubquery) {
			others = append(others, e)
		} else {
			plain = append(plain, e)
		}
	}
	r := f.widen(filter(in, plain...))
	for _, e := range others {
		switch {
		case e.Kind == expr.KindExists:
			r.filterBy(plan.SemiJoin, e)
		case isNot(e) && e.Args[0].Kind == expr.KindExists:
			r.filterBy(plan.AntiJoin, e.Args[0])
		default:
			e = r.resolve(e)
			r.node = filter(r.node, e)
		}
	}
	return r.node.Narrow(len(in.Columns))
}

func isNot(e *expr.Expr) bool { return e.Kind == expr.KindCall && e.Name == "not" }

// twoValued returns an expression that is true just where e equals truth. It moves
// NOT inwards and drops constant NULLs, which is what turns IN into a lone EXISTS.
func twoValued(e *expr.Expr, truth bool) *expr.Expr {
	switch {
	case isNot(e):
		return twoValued(e.Args[0], !truth)
	case e.Kind == expr.KindConst && e.Value.Null:
		return expr.Truth(false)
	case e.Kind == expr.KindAnd || e.Kind == expr.KindOr:
		args := make([]*expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = twoValued(arg, truth)
		}
		if (e.Kind == expr.KindAnd) == truth {
			return expr.And(args...)
		}
		return expr.Or(args...)
	case truth:
		return e
	}
	return expr.Test("not", e)
}

// flattenJoin filters an inner join's result. For any other it computes each
// subquery on the side that the subquery reads.
func (f *Flattener) flattenJoin(n *plan.Node, op *plan.Join) *plan.Node {
	condition := op.Condition
	if condition == nil || !condition.Contains(isSubquery) && !bounds.Moves(condition) {
		return n
	}
	if op.Kind == plan.InnerJoin {
		op.Condition = nil
		return f.flattenFilter(n, condition)
	}
	sides := [2]*widening{f.widen(n.Inputs[0]), f.widen(n.Inputs[1])}
	width := len(n.Inputs[0].Columns)
	values := map[*expr.Expr]*expr.Expr{}
	sideOf := map[*expr.Expr]int{}
	condition = expr.Fold(twoValued(condition, true))
	condition.Replace(func(e *expr.Expr) *expr.Expr {
		if !isSubquery(e) {
			return nil
		}
		columns := slices.DeleteFunc(e.Columns(), func(c int) bool { return c < 0 })
		if len(columns) > 0 && columns[0] >= width {
			sideOf[e] = 1
		} else if len(columns) > 0 && columns[len(columns)-1] >= width {
			f.Refuse("in the ON of an outer join, a subquery that reads both sides")
		}
		values[e] = sides[sideOf[e]].resolve(e.Shift(-sideOf[e] * width))
		return e
	})
	left, right := sides[0].node, sides[1].node
	joined := plan.NewJoin(op.Kind, left, right, condition.Replace(func(e *expr.Expr) *expr.Expr {
		if isSubquery(e) {
			return values[e].Shift(sideOf[e] * len(left.Columns))
		}
		if e.Kind == expr.KindColumn && e.Column >= width {
			return e.Shift(len(left.Columns) - width)
		}
		return nil
	}))
	return plan.Pick(joined, append(plan.Range(width), span(len(left.Columns), len(n.Columns)-width)...))
}

// Lateral returns the rows of an inner or a left join whose right input reads the left one.
func (f *Flattener) Lateral(n *plan.Node, links []Link) *plan.Node {
	op, left, right := n.Op.(*plan.Join), n.Inputs[0], n.Inputs[1]
	keep := op.Kind == plan.LeftJoin
	if on := expr.Conjuncts(op.Condition); keep {
		links = slices.Clone(links)
		for i, e := range on {
			on[i] = e.Substitute(func(c int, t types.Type) *expr.Expr {
				if c >= 0 && c < len(left.Columns) {
					return f.Refer(&links, expr.Column(c, t))
				}
				return expr.Column(c, t).Shift(-len(left.Columns))
			})
		}
		right = filter(right, on...)
	}
	r := f.widen(f.Flatten(left))
	right = f.Flatten(right)
	values, present := r.apply(f.exactly(right, links)).extend(right, keep)
	for i, e := range values {
		values[i] = guarded(present, e)
	}
	result := project(r.node, append(left.Refs(), values...), n.Columns)
	if keep || op.Condition == nil {
		return result
	}
	return filter(result, op.Condition)
}

// widening is a node that gains columns, after its own, as subqueries are joined to it.
type widening struct {
	*Flattener
	node, base *plan.Node
	resolved   []Link
}

func (f *Flattener) widen(in *plan.Node) *widening {
	return &widening{Flattener: f, node: in, base: in}
}

// resolve returns e with each subquery replaced by an expression over the node.
func (w *widening) resolve(e *expr.Expr) *expr.Expr {
	return e.Replace(func(e *expr.Expr) *expr.Expr {
		if !isSubquery(e) {
			return nil
		}
		for _, l := range w.resolved {
			if expr.Equal(l.Outer, e) {
				return w.count(l.Value)
			}
		}
		a, root := w.open(e)
		var value *expr.Expr
		if e.Kind == expr.KindExists {
			value = a.exists(root)
		} else {
			values, present := a.extend(root, true)
			value = guarded(present, values[0])
		}
		w.resolved = append(w.resolved, Link{e, value})
		return value
	})
}

func (w *widening) filterBy(kind plan.JoinKind, exists *expr.Expr) {
	a, root := w.open(exists)
	a.join(kind, a.split(withoutValues(root)))
}

// open returns a copy of a subquery's body, and the means to apply it.
func (w *widening) open(e *expr.Expr) (*apply, *plan.Node) {
	b := w.bodies[e.Column]
	links := make([]Link, len(e.Args))
	for i, arg := range e.Args {
		links[i] = Link{&expr.Expr{Kind: expr.KindOuter, Type: arg.Type, Column: b.outers[i]}, w.resolve(arg)}
	}
	return w.apply(links), w.Copy(b.root)
}
