// Package expr holds typed scalar expressions, the choice among overloads, and the
// evaluator that runs them a column at a time. It is not part of weir's public API.
package expr

import (
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/builtin/temporal"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// Kind is the form of an expression. The names are persisted with views' plans.
type Kind string

const (
	// KindColumn reads input column Column.
	KindColumn Kind = "column"
	// KindConst is Value.
	KindConst Kind = "const"
	// KindCall applies the function that Name and the exact types of Args pick.
	KindCall Kind = "call"
	// KindCast converts Args[0] to Type. Name says whether the cast was written
	// or implied, and Modifier narrows the result.
	KindCast Kind = "cast"
	// KindAnd and KindOr take two or more Args. An argument's failure counts
	// only on rows that the arguments before it have left undecided.
	KindAnd Kind = "and"
	KindOr  Kind = "or"
	// KindCase has Args when, then, ..., else. A branch's failure counts only
	// on the rows that reach it.
	KindCase Kind = "case"
	// KindCoalesce is the first of Args that is not NULL, on the same terms.
	KindCoalesce Kind = "coalesce"
	// KindAny and KindAll apply the operator Name to Args[0] and each innermost
	// element of the array Args[1], and join the results as OR and AND would.
	KindAny Kind = "any"
	KindAll Kind = "all"
	// KindStruct makes a struct of Args, and KindField reads field Column of the struct Args[0].
	KindStruct Kind = "struct"
	KindField  Kind = "field"
	// KindLambda has the function Name apply Body to the items of Args[0]. The
	// columns of Body are the lambda's parameters and then Args[1:], not the input's.
	KindLambda Kind = "lambda"
	// KindLet is Args[1], in which the KindVariable that has the same Column
	// stands for Args[0]. That is evaluated once for each row.
	KindLet      Kind = "let"
	KindVariable Kind = "variable"
)

// Expr is an expression as plain data. It is immutable once built, so trees
// share their parts.
type Expr struct {
	Kind     Kind
	Type     types.Type
	Column   int            `json:",omitempty"`
	Value    *types.Value   `json:",omitempty"`
	Name     string         `json:",omitempty"`
	Modifier types.Modifier `json:",omitzero"`
	Args     []*Expr        `json:",omitempty"`
	Body     *Expr          `json:",omitempty"`

	// Zone is the time zone in which the call, the cast or the untyped constant
	// works, if it needs one and that is not UTC. See Within.
	Zone string `json:",omitempty"`

	onResolve func(types.Type) // set only by Parameter
	setting   *Setting         // set only by Within
	local     *fn.Function     // set only by CallLocal
}

// Column returns a reference to input column i.
func Column(i int, t types.Type) *Expr { return &Expr{Kind: KindColumn, Type: t, Column: i} }

// Const returns a constant.
func Const(v types.Value) *Expr { return &Expr{Kind: KindConst, Type: v.Type, Value: &v} }

// Parameter stands for a parameter that has neither type nor value yet. It is
// an Unknown NULL that reports the type that it is first cast to.
func Parameter(onResolve func(types.Type)) *Expr {
	e, resolved := Const(types.Null(types.Unknown)), false
	e.onResolve = func(t types.Type) {
		if !resolved {
			resolved = true
			onResolve(t)
		}
	}
	return e
}

// And returns the conjunction of boolean expressions: true if there are none,
// and the expression itself if there is one. Nil arguments are left out.
func And(args ...*Expr) *Expr { return connect(KindAnd, args) }

// Or is like And, and false if there are no arguments.
func Or(args ...*Expr) *Expr { return connect(KindOr, args) }

func connect(kind Kind, args []*Expr) *Expr {
	var flat []*Expr
	for _, arg := range args {
		switch {
		case arg == nil:
		case arg.Kind == kind:
			flat = append(flat, arg.Args...)
		default:
			flat = append(flat, arg)
		}
	}
	switch len(flat) {
	case 0:
		return Const(types.ValueOf(types.Bool, kind == KindAnd))
	case 1:
		return flat[0]
	}
	return &Expr{Kind: kind, Type: types.Bool, Args: flat}
}

// The names of the calls that SQL writes with brackets.
const (
	Array     = builtin.Array
	Subscript = builtin.Subscript
	Slice     = builtin.Slice
)

// ExpandArray numbers the elements of an array.
const ExpandArray = builtin.ExpandArray

// DivideSpan is interval / double precision, which avg shares.
func DivideSpan(s types.Span, divisor float64) (types.Span, error) {
	return temporal.DivideSpan(s, divisor)
}

// Truth returns a boolean constant.
func Truth(value bool) *Expr { return Const(types.ValueOf(types.Bool, value)) }

// Test returns a call of a boolean function that takes exactly the types of args.
func Test(name string, args ...*Expr) *Expr {
	return &Expr{Kind: KindCall, Type: types.Bool, Name: name, Args: args}
}

// Two of the tests.
const (
	NotDistinct = "is not distinct from"
	// AtMostOne fails if a subquery's count of rows is greater.
	AtMostOne = "is at most one row"
)
