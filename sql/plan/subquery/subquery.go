// Package subquery removes subqueries and set-returning functions from the
// expressions of a binder's tree, by turning them into joins and Unnests. It is
// not part of weir's public API.
//
// No plan runs a subquery once per row. One that reads its enclosing query's
// columns is computed for all their values at once, and joined back on them:
//
//	outer apply f(x)  =  outer join[x] { (x, f(x)) : x in the values of outer.x }
//
// That is Neumann and Kemper's "Unnesting Arbitrary Queries". Subqueries are
// removed from the innermost out, so the references to a query further out are
// mere constants until its turn comes.
package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Flattener holds the subqueries of one statement.
type Flattener struct {
	Catalog *catalog.Catalog
	// Grow hears of the terms by which the statement expands, and Refuse of a
	// feature that is missing. Neither returns if the statement is to fail.
	Grow   func(terms int)
	Refuse func(feature string)

	bodies []body
	// outers and shares are the last numbers given out.
	outers, shares int
	// inlined holds the volatile values that have been put in an expression.
	inlined []*expr.Expr
}

// body is a flattened subquery. The Args of its expression are the values of its outers.
type body struct {
	root   *plan.Node
	outers []int
}

// Link ties a subquery to its enclosing query: in the one, Outer stands for
// what in the other is Value.
type Link struct{ Outer, Value *expr.Expr }

// Refer returns the reference by which a subquery reads value, which it adds to
// links if need be.
func (f *Flattener) Refer(links *[]Link, value *expr.Expr) *expr.Expr {
	for _, l := range *links {
		if expr.Equal(l.Value, value) {
			return l.Outer
		}
	}
	f.outers++
	outer := &expr.Expr{Kind: expr.KindOuter, Type: value.Type, Column: f.outers}
	*links = append(*links, Link{outer, value})
	return outer
}

// Scalar returns the value of a flattened query of one column and at most one row.
func (f *Flattener) Scalar(root *plan.Node, links []Link) *expr.Expr {
	return f.add(expr.KindScalar, root.Columns[0].Type, root, links)
}

// Exists returns the test of whether a flattened query has rows.
func (f *Flattener) Exists(root *plan.Node, links []Link) *expr.Expr {
	return f.add(expr.KindExists, types.Bool, root, links)
}

func (f *Flattener) add(kind expr.Kind, t types.Type, root *plan.Node, links []Link) *expr.Expr {
	e, b := &expr.Expr{Kind: kind, Type: t, Column: len(f.bodies)}, body{root: root}
	for _, l := range f.exactly(root, links) {
		e.Args, b.outers = append(e.Args, l.Value), append(b.outers, l.Outer.Column)
	}
	f.bodies = append(f.bodies, b)
	return e
}

// Correlated reports whether a flattened query reads any enclosing query.
func Correlated(root *plan.Node) bool { return anywhere(root, is(expr.KindOuter)) }

// Pin makes all later copies of a tree have the same rows, even if it calls a volatile function.
func (f *Flattener) Pin(root *plan.Node) {
	if _, pinned := root.Op.(*plan.Share); !pinned && root.Computes((*expr.Expr).Volatile) {
		below := *root
		f.shares++
		*root = *plan.Over(&below, &plan.Share{ID: f.shares})
	}
}

// Copy returns a clone of a tree, and accounts for it.
func (f *Flattener) Copy(root *plan.Node) *plan.Node {
	root.Walk(func(n *plan.Node) {
		f.Grow(1 + len(n.Columns))
		for _, e := range n.Expressions() {
			f.count(*e)
		}
	})
	return root.Clone()
}

func (f *Flattener) count(e *expr.Expr) *expr.Expr {
	e.Walk(func(*expr.Expr) { f.Grow(1) })
	return e
}

// inline returns e with values in the place of its columns. Operands stay.
func (f *Flattener) inline(e *expr.Expr, values []*expr.Expr) *expr.Expr {
	return e.Substitute(func(c int, t types.Type) *expr.Expr {
		if c < 0 {
			return expr.Column(c, t)
		}
		if values[c].Volatile() {
			if slices.Contains(f.inlined, values[c]) {
				f.Refuse("in a correlated subquery, reading the result of a volatile function twice")
			}
			f.inlined = append(f.inlined, values[c])
		}
		return f.count(values[c])
	})
}

func (f *Flattener) inlineAll(exprs, values []*expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		out[i] = f.inline(e, values)
	}
	return out
}

func is(kinds ...expr.Kind) func(*expr.Expr) bool {
	return func(e *expr.Expr) bool { return slices.Contains(kinds, e.Kind) }
}

var isSubquery = is(expr.KindScalar, expr.KindExists)

// anywhere reports whether any part of any expression in a tree matches.
func anywhere(root *plan.Node, match func(*expr.Expr) bool) bool {
	return root.Computes(func(e *expr.Expr) bool { return e.Contains(match) })
}

func filter(in *plan.Node, conjuncts ...*expr.Expr) *plan.Node {
	if len(conjuncts) == 0 {
		return in
	}
	return plan.Over(in, &plan.Filter{Predicate: expr.And(conjuncts...)})
}

// project returns a node with the given values, under the names of like if that has them.
func project(in *plan.Node, values []*expr.Expr, like []types.Field) *plan.Node {
	n := plan.NewProject(in)
	for i, e := range values {
		if i < len(like) {
			n.Add(like[i].Name, e)
		} else {
			n.Add(plan.Label(e, in.Columns), e)
		}
	}
	return n
}

// guarded returns e where present is true or nil, and NULL elsewhere.
func guarded(present, e *expr.Expr) *expr.Expr {
	if present == nil {
		return e
	}
	return &expr.Expr{Kind: expr.KindCase, Type: e.Type, Args: []*expr.Expr{present, e, expr.Const(types.Null(e.Type))}}
}
