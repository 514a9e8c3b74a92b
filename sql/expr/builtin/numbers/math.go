package numbers

import (
	"math"
	"sort"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/expr/internal/precise"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Mathematics returns the functions that round, and those of powers and divisors.
func Mathematics() fn.Family {
	fs := []*fn.Function{
		fn.Total1("round", fn.Double, fn.Double, math.RoundToEven),
		fn.Unary("round", fn.Numeric, fn.Numeric, func(d decimal.Decimal) (decimal.Decimal, error) { return d.Round(0).Checked() }),
		fn.Binary("round", fn.Numeric, fn.Integer, fn.Numeric, func(d decimal.Decimal, scale int32) (decimal.Decimal, error) {
			return d.Round(int(scale)).Checked()
		}),
		fn.Total1("trunc", fn.Double, fn.Double, math.Trunc),
		fn.Total1("trunc", fn.Numeric, fn.Numeric, func(d decimal.Decimal) decimal.Decimal { return d.Trunc(0) }),
		fn.Total2("trunc", fn.Numeric, fn.Integer, fn.Numeric, func(d decimal.Decimal, scale int32) decimal.Decimal { return d.Trunc(int(scale)) }),
		fn.Total1("floor", fn.Double, fn.Double, math.Floor),
		fn.Unary("floor", fn.Numeric, fn.Numeric, func(d decimal.Decimal) (decimal.Decimal, error) { return d.Floor().Checked() }),
		fn.Total1("sign", fn.Double, fn.Double, func(x float64) float64 { return float64(fn.Count(x > 0) - fn.Count(x < 0)) }),
		fn.Total1("sign", fn.Numeric, fn.Numeric, numericSign),
		fn.Unary("sqrt", fn.Double, fn.Double, floatSqrt),
		fn.Unary("sqrt", fn.Numeric, fn.Numeric, decimal.Decimal.Sqrt),
		fn.Unary("exp", fn.Double, fn.Double, func(x float64) (float64, error) { return inRange(precise.Exp(x), isInf(x), isInf(x)) }),
		fn.Unary("exp", fn.Numeric, fn.Numeric, decimal.Decimal.Exp),
		fn.Unary("ln", fn.Double, fn.Double, logarithm(precise.Log)),
		fn.Unary("ln", fn.Numeric, fn.Numeric, decimal.Decimal.Ln),
		fn.Unary("|/", fn.Double, fn.Double, floatSqrt),
		fn.Total1("cbrt", fn.Double, fn.Double, precise.Cbrt),
		fn.Total1("||/", fn.Double, fn.Double, precise.Cbrt),
		fn.Binary("log", fn.Numeric, fn.Numeric, fn.Numeric, func(base, d decimal.Decimal) (decimal.Decimal, error) { return d.Log(base) }),
		fn.Unary("gamma", fn.Double, fn.Double, gamma),
		fn.Unary("lgamma", fn.Double, fn.Double, logGamma),
		fn.Total1("erf", fn.Double, fn.Double, math.Erf),
		fn.Total1("erfc", fn.Double, fn.Double, math.Erfc),
		fn.Unary("scale", fn.Numeric, fn.Integer, scaleOf).NeverFails(),
		fn.Unary("min_scale", fn.Numeric, fn.Integer, func(d decimal.Decimal) (int32, error) { return scaleOf(trimScale(d)) }).NeverFails(),
		fn.Total1("trim_scale", fn.Numeric, fn.Numeric, trimScale),
	}
	for _, name := range []string{"log", "log10"} {
		fs = append(fs,
			fn.Unary(name, fn.Double, fn.Double, logarithm(precise.Log10)),
			fn.Unary(name, fn.Numeric, fn.Numeric, func(d decimal.Decimal) (decimal.Decimal, error) { return d.Log(decimal.FromInt64(10)) }))
	}
	for _, name := range []string{"ceil", "ceiling"} {
		fs = append(fs,
			fn.Total1(name, fn.Double, fn.Double, math.Ceil),
			fn.Unary(name, fn.Numeric, fn.Numeric, func(d decimal.Decimal) (decimal.Decimal, error) { return d.Ceil().Checked() }))
	}
	for _, name := range []string{"^", "power", "pow"} {
		fs = append(fs,
			fn.Binary(name, fn.Double, fn.Double, fn.Double, floatPower),
			fn.Binary(name, fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Pow))
	}
	return fn.NewFamily("Mathematics", "A half rounds away from zero in `numeric`, and to the even neighbour in `double precision`. "+
		"On `double precision`, the transcendental functions may differ from PostgreSQL in the last bit.", fs, divisorFunctions(), bucketFunctions())
}

func numericSign(d decimal.Decimal) decimal.Decimal {
	if d.IsNaN() {
		return d
	}
	return decimal.FromInt64(int64(d.Sign()))
}

func floatSqrt(x float64) (float64, error) {
	if x < 0 {
		return 0, decimal.ErrNegativeRoot
	}
	return math.Sqrt(x), nil
}

func logarithm(log func(float64) float64) func(float64) (float64, error) {
	return func(x float64) (float64, error) {
		switch {
		case x == 0:
			return 0, decimal.ErrZeroLog
		case x < 0:
			return 0, decimal.ErrNegativeLog
		}
		return log(x), nil
	}
}

func gamma(x float64) (float64, error) {
	y := math.Gamma(x)
	if math.IsNaN(y) && !math.IsNaN(x) {
		return 0, errOverflow
	}
	return inRange(y, isInf(x), false)
}

func logGamma(x float64) (float64, error) {
	y, _ := math.Lgamma(x)
	if isInf(x) {
		return math.Inf(1), nil
	}
	return inRange(y, false, true)
}

func scaleOf(d decimal.Decimal) (int32, error) {
	if !d.IsFinite() {
		return 0, fn.ErrNull
	}
	return int32(d.Scale()), nil
}

func trimScale(d decimal.Decimal) decimal.Decimal {
	if !d.IsFinite() {
		return d
	}
	return d.Trunc(sort.Search(d.Scale(), func(scale int) bool { return d.Trunc(scale).Cmp(d) == 0 }))
}

func floatPower(x, y float64) (float64, error) {
	switch {
	case x == 0 && y < 0:
		return 0, decimal.ErrZeroPower
	case x < 0 && math.Floor(y) < y:
		return 0, decimal.ErrComplexPower
	}
	infinite := isInf(x) || isInf(y)
	return inRange(precise.Pow(x, y), infinite, infinite || x == 0)
}
