package numbers

import (
	"math"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/expr/internal/precise"
	"github.com/weirdb/weir/sql/sqlerr"
)

const radiansPerDegree = math.Pi / 180

var errDomain = sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")

// Trigonometry returns the circular and hyperbolic functions.
func Trigonometry() fn.Family {
	d := fn.Double
	// A function has no value where it makes NaN of a number.
	partial := func(name string, f func(float64) float64) *fn.Function {
		return fn.Unary(name, d, d, func(x float64) (float64, error) {
			if y := f(x); !math.IsNaN(y) || math.IsNaN(x) {
				return y, nil
			}
			return 0, errDomain
		})
	}
	fs := []*fn.Function{
		fn.Scalar("pi", d, func(fn.Row) (float64, error) { return math.Pi, nil }).NeverFails(),
		fn.Unary("degrees", d, d, func(x float64) (float64, error) { return inRange(x/radiansPerDegree, isInf(x), x == 0) }),
		fn.Unary("radians", d, d, func(x float64) (float64, error) { return inRange(x*radiansPerDegree, isInf(x), x == 0) }),
	}
	for _, suffix := range []string{"", "d"} {
		unit := precise.Unit(fn.Count(suffix == "d"))
		fs = append(fs,
			partial("sin"+suffix, unit.Sin), partial("cos"+suffix, unit.Cos), partial("tan"+suffix, unit.Tan), partial("cot"+suffix, unit.Cot),
			partial("asin"+suffix, unit.Asin), partial("acos"+suffix, unit.Acos),
			fn.Total1("atan"+suffix, d, d, func(x float64) float64 { return unit.Atan2(x, 1) }), fn.Total2("atan2"+suffix, d, d, d, unit.Atan2))
	}
	return fn.NewFamily("Trigonometry", "The names that end in `d` work in degrees. Results may differ from PostgreSQL in the last bit.", fs, []*fn.Function{
		fn.Total1("sinh", d, d, precise.Sinh), fn.Total1("cosh", d, d, precise.Cosh), fn.Total1("tanh", d, d, precise.Tanh),
		fn.Total1("coth", d, d, func(x float64) float64 { return 1 / precise.Tanh(x) }),
		fn.Total1("asinh", d, d, precise.Asinh), partial("acosh", precise.Acosh), partial("atanh", precise.Atanh),
	})
}
