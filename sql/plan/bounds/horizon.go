package bounds

import (
	"math"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var (
	moments  = []types.Type{types.Date, types.Timestamp, types.Timestamptz}
	integers = []types.Type{types.Int16, types.Int32, types.Int64}
	numbers  = append([]types.Type{types.Numeric, types.Float32, types.Float64}, integers...)

	// risingUnits are the fields of a moment that never start over.
	risingUnits = []string{"epoch", "year", "years", "isoyear", "decade", "century", "millennium"}
)

// Horizon returns, for an expression of a time that only rises, such as now(), one
// that never falls and is never above
// what e is, then or later. It is nil if none can be derived.
//
// For most expressions that is e itself. Adding months is the exception: a
// month before March 30 23:00 is February 28 23:00, and two hours later it is
// February 28 01:00. But it does not fall from one midnight to the next.
func Horizon(e *expr.Expr) *expr.Expr {
	if len(e.Args) == 0 {
		return e
	}
	if local := inUTC(e); local != nil {
		return Horizon(local)
	}
	low := *e
	low.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if len(arg.Columns()) == 0 {
			continue
		}
		if low.Args[i] = Horizon(arg); low.Args[i] == nil || !rises(e, i) {
			return nil
		}
		if (e.Name == "+" || e.Name == "-") && e.Type == arg.Type && hasMonths(e.Args[1-i]) {
			low.Args[i] = call("date_trunc", arg.Type, expr.Const(types.TextValue("day")), low.Args[i])
		}
	}
	return &low
}

// rises reports whether e never falls as its argument i grows, months aside.
func rises(e *expr.Expr, i int) bool {
	arg := e.Args[i].Type
	if e.Kind == expr.KindCast {
		return slices.Contains(moments, arg) && slices.Contains(moments, e.Type) || slices.Contains(numbers, arg) && slices.Contains(numbers, e.Type)
	}
	if e.Name == "greatest" || e.Name == "least" {
		return true
	}
	for at, other := range e.Args {
		if at != i && len(other.Columns()) > 0 {
			return false
		}
	}
	if arg == types.Interval { // the difference of two moments
		return (e.Name == "extract" || e.Name == "date_part") && unitOf(e) == "epoch"
	}
	switch e.Name {
	case "+":
		return len(e.Args) == 2
	case "-":
		return len(e.Args) == 2 && i == 0
	case "*":
		return IsPositive(e.Args[1-i])
	case "/":
		return i == 0 && IsPositive(e.Args[1])
	case "extract", "date_part":
		return slices.Contains(risingUnits, unitOf(e))
	case "date_trunc", "date_bin":
		return i == 1
	case "date", "to_timestamp", "floor", "ceil", "ceiling", "round", "trunc":
		return i == 0
	}
	return false
}

// unitOf returns the first argument of extract or date_part, if it is constant.
func unitOf(e *expr.Expr) string {
	if unit := e.Args[0]; unit.Kind == expr.KindConst {
		return strings.ToLower(string(unit.Value.Raw))
	}
	return ""
}

func hasMonths(e *expr.Expr) bool {
	return e.Kind == expr.KindConst && e.Type == types.Interval && !e.Value.Null && types.Load[types.Span](e.Value.Raw).Months != 0
}

// IsPositive reports whether a constant is a finite number above zero.
func IsPositive(e *expr.Expr) bool {
	double, err := expr.Cast(e, types.Float64, types.Modifier{}, expr.Implicit)
	if err != nil {
		return false
	}
	v, err := expr.Constant(double)
	if err != nil || v.Null {
		return false
	}
	x := types.Load[float64](v.Raw)
	return x > 0 && !math.IsInf(x, 1)
}

// inUTC returns, for a function that works in a time zone, one that works in UTC and
// is never above it, wherever the zone's clocks jump. It is nil for other functions.
func inUTC(e *expr.Expr) *expr.Expr {
	plain := *e
	plain.Zone = ""
	switch {
	case e.Name == "timezone" && e.Args[0].Kind == expr.KindConst && e.Args[0].Type == types.Text:
		plain.Kind, plain.Name, plain.Args = expr.KindCast, "", e.Args[1:]
	case e.Name == "date_trunc" && len(e.Args) == 3 && e.Args[2].Kind == expr.KindConst:
		plain.Args = e.Args[:2]
	case e.Zone == "":
		return nil
	case unitOf(e) == "epoch":
		return &plain
	}
	earlier := func(e *expr.Expr) *expr.Expr {
		if e.Type != types.Timestamptz {
			return e
		}
		return call("-", e.Type, e, expr.Const(types.ValueOf(types.Interval, types.Span{Micros: datetime.MaxOffset})))
	}
	plain.Args = slices.Clone(plain.Args)
	for i, arg := range plain.Args {
		plain.Args[i] = earlier(arg)
	}
	return earlier(&plain)
}
