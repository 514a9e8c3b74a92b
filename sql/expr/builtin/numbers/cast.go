package numbers

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Casts returns the casts among numbers, and between integer and boolean.
func Casts() []*fn.Function {
	return slices.Concat(
		integerCasts(fn.Smallint, fn.Integer), integerCasts(fn.Smallint, fn.Bigint), integerCasts(fn.Integer, fn.Bigint),
		numberCasts(fn.Smallint), numberCasts(fn.Integer), numberCasts(fn.Bigint),
		numericFloatCasts(fn.Real), numericFloatCasts(fn.Double),
		[]*fn.Function{
			totalCast(fn.Implicit, fn.Real, fn.Double, func(x float32) float64 { return float64(x) }),
			cast(fn.Assignment, fn.Double, fn.Real, func(x float64) (float32, error) { return inRange(float32(x), isInf(x), x == 0) }),
			totalCast(fn.Explicit, fn.Integer, fn.Boolean, func(x int32) bool { return x != 0 }),
			totalCast(fn.Explicit, fn.Boolean, fn.Integer, func(b bool) int32 { return int32(fn.Count(b)) }),
		},
	)
}

func cast[A, R any](ctx fn.Context, from fn.Typed[A], to fn.Typed[R], f func(A) (R, error)) *fn.Function {
	return fn.Unary("", from, to, f).In(ctx)
}

func totalCast[A, R any](ctx fn.Context, from fn.Typed[A], to fn.Typed[R], f func(A) R) *fn.Function {
	return fn.Total1("", from, to, f).In(ctx)
}

func integerCasts[N, W signed](narrow fn.Typed[N], wide fn.Typed[W]) []*fn.Function {
	overflow := rangeError(narrow)
	return []*fn.Function{
		cast(fn.Implicit, narrow, wide, func(x N) (W, error) { return W(x), nil }).NeverFails(),
		cast(fn.Assignment, wide, narrow, func(x W) (N, error) {
			if W(N(x)) != x {
				return 0, overflow
			}
			return N(x), nil
		}),
	}
}

// numberCasts converts between an integer type and the types with fractions.
func numberCasts[T signed](t fn.Typed[T]) []*fn.Function {
	overflow := rangeError(t)
	fromDouble := func(x float64) (T, error) {
		x = math.RoundToEven(x)
		if fn.FitsInt64(x) && int64(T(int64(x))) == int64(x) {
			return T(x), nil
		}
		return 0, overflow
	}
	return []*fn.Function{
		totalCast(fn.Implicit, t, fn.Real, func(x T) float32 { return float32(x) }),
		totalCast(fn.Implicit, t, fn.Double, func(x T) float64 { return float64(x) }),
		cast(fn.Implicit, t, fn.Numeric, func(x T) (decimal.Decimal, error) { return decimal.FromInt64(int64(x)), nil }).NeverFails(),
		cast(fn.Assignment, fn.Real, t, func(x float32) (T, error) { return fromDouble(float64(x)) }),
		cast(fn.Assignment, fn.Double, t, fromDouble),
		cast(fn.Assignment, fn.Numeric, t, func(d decimal.Decimal) (T, error) {
			switch x, ok := d.Int64(); {
			case ok && int64(T(x)) == x:
				return T(x), nil
			case !d.IsFinite():
				return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert %s to %s", d.Abs(), t.Type)
			}
			return 0, overflow
		}),
	}
}

func numericFloatCasts[T floating](t fn.Typed[T]) []*fn.Function {
	size := 8 * t.Width()
	return []*fn.Function{
		totalCast(fn.Assignment, t, fn.Numeric, func(x T) decimal.Decimal { return decimal.FromFloat(float64(x), size) }),
		cast(fn.Implicit, fn.Numeric, t, func(d decimal.Decimal) (T, error) {
			x, err := d.Float(size)
			return T(x), err
		}),
	}
}
