package bounds

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Inequality is "Value Operator Bound", where the operator is <, <=, > or >=.
type Inequality struct {
	Value    *expr.Expr
	Operator string
	Bound    *expr.Expr
}

// Upper reports whether the bound is one that the value stays below.
func (q Inequality) Upper() bool { return q.Operator[0] == '<' }

// IsInequality reports whether e orders two values of one type.
func IsInequality(e *expr.Expr) bool {
	return e.Kind == expr.KindCall && slices.Contains([]string{"<", "<=", ">", ">="}, e.Name) && e.Args[0].Type == e.Args[1].Type
}

// Isolate solves a conjunct of a join for one side, whose columns own picks. In each
// result the value reads only those and the bound only others, and it holds wherever the
// conjunct does, unless its bound fails. Offsets move across to the bound:
//
//	a.t - '1 min' <= b.t     a.t <= b.t + '1 min'
//	a.t + '1 month' >= b.t   a.t >= b.t - '31 days'
//	abs(a.x - b.x) < 5       a.x < 5 + b.x, and a.x > -5 + b.x
func Isolate(e *expr.Expr, own func(column int) bool) (found []Inequality) {
	if !IsInequality(e) || e.Volatile() {
		return nil
	}
	s, q := solver(own), Inequality{e.Args[0], e.Name, e.Args[1]}
	if s.reads(q.Bound) {
		q = Inequality{q.Bound, mirrored[q.Operator], q.Value}
	}
	if s.reads(q.Bound) || !s.reads(q.Value) {
		return nil
	}
	for _, q := range s.unfold(q) {
		for next, ok := s.peel(q); ok; next, ok = s.peel(q) {
			q = next
		}
		if q.Bound = expr.Fold(q.Bound); len(q.Bound.Columns()) > 0 && !s.readsOthers(q.Value) {
			found = append(found, q)
		}
	}
	return found
}

// solver picks the columns that are solved for.
type solver func(column int) bool

func (s solver) reads(e *expr.Expr) bool { return slices.ContainsFunc(e.Columns(), s) }

func (s solver) readsOthers(e *expr.Expr) bool {
	return slices.ContainsFunc(e.Columns(), func(c int) bool { return !s(c) })
}

// unfold turns a limit on the size of a difference between the sides into two.
func (s solver) unfold(q Inequality) []Inequality {
	if v := q.Value; v.Kind == expr.KindCall && v.Name == "abs" && q.Upper() && slices.Contains(integers, v.Type) && s.readsOthers(v) {
		return []Inequality{{v.Args[0], q.Operator, q.Bound}, {v.Args[0], mirrored[q.Operator], call("-", v.Type, q.Bound)}}
	}
	return []Inequality{q}
}

func isSum(e *expr.Expr) bool {
	return e.Kind == expr.KindCall && (e.Name == "+" || e.Name == "-") && len(e.Args) == 2
}

var inverse = map[string]string{"+": "-", "-": "+"}

// peel moves the outermost term of the value across to the bound, if it can.
func (s solver) peel(q Inequality) (Inequality, bool) {
	sum := widened(q.Value)
	if !isSum(sum) || s.reads(sum.Args[0]) == s.reads(sum.Args[1]) {
		return q, false
	}
	kept, moved, subtracted := sum.Args[0], sum.Args[1], false
	if s.reads(moved) {
		kept, moved, subtracted = moved, kept, sum.Name == "-"
	}
	isConstant := moved.Kind == expr.KindConst && !moved.Value.Null
	next := Inequality{Value: kept, Operator: q.Operator}
	switch {
	case sum.Name == "-" && kept.Type == moved.Type && slices.Contains(moments, kept.Type):
		if q.Bound = expr.Fold(q.Bound); kept.Type != types.Date && q.Bound.Kind != expr.KindConst {
			return q, false
		}
		if q.Bound = addend(q.Bound); q.Bound == nil {
			return q, false
		}
		next.Bound = call("+", kept.Type, moved, q.Bound)
	case slices.Contains(moments, kept.Type) && moved.Type == types.Interval && isConstant:
		return unshift(q, kept, types.Load[types.Span](moved.Value.Raw))
	case kept.Type != sum.Type:
		return q, false
	case sum.Type == types.Float64 && isConstant && !subtracted:
		return unround(q, kept, moved)
	case sum.Type == types.Date && moved.Type == types.Int32,
		slices.Contains(integers, sum.Type) && moved.Type == sum.Type,
		sum.Type == types.Numeric && isConstant && !subtracted && addend(moved) != nil:
		next.Bound = call(inverse[sum.Name], sum.Type, q.Bound, moved)
	default:
		return q, false
	}
	if subtracted {
		next.Operator, next.Bound = mirrored[q.Operator], call("-", kept.Type, moved, q.Bound)
	}
	return next, true
}

// widened returns the widening of a sum of integers as a sum of wider ones.
func widened(e *expr.Expr) *expr.Expr {
	if e.Kind != expr.KindCast || !isSum(e.Args[0]) {
		return e
	}
	sum := e.Args[0]
	from := slices.Index(integers, sum.Type)
	if from < 0 || slices.Index(integers, e.Type) < from || sum.Args[0].Type != sum.Type || sum.Args[1].Type != sum.Type {
		return e
	}
	terms := make([]*expr.Expr, 2)
	for i, term := range sum.Args {
		cast := *e
		cast.Args = []*expr.Expr{term}
		terms[i] = expr.Fold(&cast)
	}
	return call(sum.Name, e.Type, terms...)
}

// unshift is peel for a time plus or minus a span, whose length varies if it has months,
// or days in a time zone. The bound moves by the length that excludes least.
func unshift(q Inequality, time *expr.Expr, span types.Span) (Inequality, bool) {
	const shortestMonth, longestMonth = 28, 31
	sum, slack := q.Value, int64(0)
	if sum.Zone != "" && (span.Months != 0 || span.Days != 0) {
		slack = 2 * datetime.MaxOffset
	}
	months := []int64{shortestMonth * int64(span.Months), longestMonth * int64(span.Months)}
	days := int64(span.Days) + slices.Max(months)
	if q.Upper() == (sum.Name == "+") {
		days, slack = int64(span.Days)+slices.Min(months), -slack
	}
	time, err := expr.Cast(time, sum.Type, types.Modifier{}, expr.Implicit)
	if err != nil || max(days, -days) > math.MaxInt32 || span.Micros > math.MaxInt64/2 || span.Micros < math.MinInt64/2 {
		return q, false
	}
	fixed := expr.Const(types.ValueOf(types.Interval, types.Span{Days: int32(days), Micros: span.Micros + slack}))
	return Inequality{time, q.Operator, call(inverse[sum.Name], sum.Type, q.Bound, fixed)}, true
}

// unround is peel for a double plus or minus a constant. The bound gives way by more
// than rounding can have gained. An infinite one would give way to NaN, which is greatest.
func unround(q Inequality, value, offset *expr.Expr) (Inequality, bool) {
	const rounding = 0x1p-50
	size := math.Abs(types.Load[float64](offset.Value.Raw))
	if math.IsNaN(size) || math.IsInf(size, 0) || isSum(value) { // each round would treble the bound
		return q, false
	}
	t := types.Float64
	double := func(x float64) *expr.Expr { return expr.Const(types.ValueOf(t, x)) }
	exact := call(inverse[q.Value.Name], t, q.Bound, offset)
	margin := call("*", t, call("+", t, call("abs", t, q.Bound), double(size)), double(rounding))
	if q.Upper() {
		return Inequality{value, "<=", call("+", t, exact, margin)}, true
	}
	low, err := expr.Call("least", exact, call("-", t, exact, margin))
	return Inequality{value, ">=", low}, err == nil
}
