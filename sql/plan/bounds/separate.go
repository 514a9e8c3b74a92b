package bounds

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// daysPerMonth is what a month counts as when intervals are compared.
const daysPerMonth = 30

// A comparison has no operand in its value and no column of the row in its bound.
type comparison struct {
	value    *expr.Expr
	operator string
	bound    *expr.Expr
}

// separate returns e as a comparison, if it is one or equals one.
func separate(e *expr.Expr) (comparison, bool) {
	if e.Kind != expr.KindCall || mirrored[e.Name] == "" {
		return comparison{}, false
	}
	c := comparison{e.Args[0], e.Name, e.Args[1]}
	if Moves(c.value) {
		c = comparison{c.bound, mirrored[c.operator], c.value}
	}
	switch {
	case Moves(c.value):
		return comparison{}, false
	case !readsRow(c.bound):
		return c, true
	case c.value.Kind == expr.KindConst:
		return transpose(c.bound, mirrored[c.operator], c.value)
	}
	return comparison{}, false
}

// transpose solves "difference operator limit" for the row's term, as in
// now() - t < '1 hour'. It does so only for types whose arithmetic is exact.
func transpose(difference *expr.Expr, operator string, limit *expr.Expr) (comparison, bool) {
	terms := termsOf(difference)
	if limit = addend(limit); terms == nil || limit == nil {
		return comparison{}, false
	}
	switch a, b := terms[0], terms[1]; {
	case !readsRow(a) && !Moves(b):
		return comparison{b, mirrored[operator], call("-", a.Type, a, limit)}, true
	case !Moves(a) && !readsRow(b):
		return comparison{a, operator, call("+", b.Type, b, limit)}, true
	}
	return comparison{}, false
}

// termsOf returns a and b, of one type, if e is exactly a - b.
func termsOf(e *expr.Expr) []*expr.Expr {
	if e.Name == "extract" && unitOf(e) == "epoch" && e.Args[1].Type == types.Interval {
		terms := termsOf(e.Args[1])
		for i, term := range terms {
			terms[i] = call(e.Name, e.Type, e.Args[0], term)
		}
		return terms
	}
	if e.Name != "-" || len(e.Args) != 2 || e.Args[0].Type != e.Args[1].Type {
		return nil
	}
	inexact := func(term *expr.Expr) bool { // a numeric may be NaN
		fromInteger := term.Kind == expr.KindCast && slices.Contains(integers, term.Args[0].Type)
		return !slices.Contains(moments, term.Type) && !slices.Contains(integers, term.Type) &&
			(term.Type != types.Numeric || !fromInteger && term.Name != "extract")
	}
	if slices.ContainsFunc(e.Args, inexact) {
		return nil
	}
	return slices.Clone(e.Args)
}

// addend returns a constant that compares as limit does and has one finite
// length wherever it is added, or nil.
func addend(limit *expr.Expr) *expr.Expr {
	if limit.Type == types.Numeric && !limit.Value.Null && !decimal.Unpack(limit.Value.Raw).IsFinite() {
		return nil
	}
	if !hasMonths(limit) {
		return limit
	}
	span := types.Load[types.Span](limit.Value.Raw)
	days := int64(span.Months)*daysPerMonth + int64(span.Days)
	if days < math.MinInt32 || days > math.MaxInt32 {
		return nil
	}
	return expr.Const(types.ValueOf(types.Interval, types.Span{Days: int32(days), Micros: span.Micros}))
}
