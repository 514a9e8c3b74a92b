package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// The names of the sets.
const (
	elements = "unnest"
	series   = "generate_series"
	open     = "range"
	ordinal  = "ordinality"
)

// Elements returns the set of an array's elements, at the depth that has the given type.
func Elements(array *expr.Expr, of types.Type) *expr.Expr {
	return &expr.Expr{Kind: expr.KindSet, Name: elements, Type: of, Args: []*expr.Expr{array}}
}

// Series returns the values from first to last, or short of it. Next is as in plan.Set.
func Series(first, last, step, next *expr.Expr, short bool) *expr.Expr {
	e := &expr.Expr{Kind: expr.KindSet, Name: series, Type: first.Type, Args: []*expr.Expr{first, last, step}}
	if short {
		e.Name = open
	}
	if next != nil {
		// Its columns are not the row's, so they must not look like columns.
		e.Args = append(e.Args, next.Substitute(func(c int, t types.Type) *expr.Expr {
			return &expr.Expr{Kind: expr.KindSet, Name: operand, Column: c, Type: t}
		}))
	}
	return e
}

const operand = "operand"

// Ordinal returns the number of a row among those that the sets beside it make.
func Ordinal() *expr.Expr { return &expr.Expr{Kind: expr.KindSet, Name: ordinal, Type: types.Int64} }

// IsSet reports whether e is a call of a set-returning function.
func IsSet(e *expr.Expr) bool { return e.Kind == expr.KindSet && len(e.Args) > 0 }

// unnest returns in with a row for each member of the sets in exprs, which it
// rewrites to read them. Sets within others' arguments go first.
func (f *Flattener) unnest(in *plan.Node, exprs []*expr.Expr) *plan.Node {
	number := expr.Const(types.ValueOf(types.Int64, int64(1)))
	for slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Contains(IsSet) }) {
		width := len(in.Columns)
		arguments, op := plan.Pick(in, plan.Range(width)), &plan.Unnest{Keep: plan.Range(width)}
		var calls []*expr.Expr
		var members []types.Type
		for i, e := range exprs {
			exprs[i] = e.Replace(func(e *expr.Expr) *expr.Expr {
				if (e.Kind == expr.KindCase || e.Kind == expr.KindCoalesce) && e.Contains(IsSet) {
					f.Refuse("a set-returning function in CASE or COALESCE")
				}
				if !IsSet(e) || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Contains(IsSet) }) {
					return nil
				}
				at := slices.IndexFunc(calls, func(call *expr.Expr) bool { return expr.Equal(call, e) })
				if at < 0 {
					at, calls, members = len(calls), append(calls, e), append(members, e.Type)
					op.Sets = append(op.Sets, planned(e, arguments))
				}
				return expr.Column(width+at, e.Type)
			})
		}
		in = plan.NewUnnest(arguments, op, members)
		f.Grow(len(in.Columns))
		number = in.Ref(len(in.Columns) - 1)
	}
	for i, e := range exprs {
		if e.Kind == expr.KindSet && e.Name == ordinal {
			exprs[i] = number
		}
	}
	return in
}

// planned adds the arguments of a set to a Project.
func planned(e *expr.Expr, arguments *plan.Node) plan.Set {
	const values = 3
	s := plan.Set{Open: e.Name == open}
	for _, arg := range e.Args[:min(len(e.Args), values)] {
		s.Args = append(s.Args, arguments.Ensure(arg))
	}
	if len(e.Args) > values {
		s.Next = e.Args[values].Replace(func(e *expr.Expr) *expr.Expr {
			if e.Kind != expr.KindSet {
				return nil
			}
			return expr.Column(e.Column, e.Type)
		})
	}
	return s
}
