// Package numbers holds the operators and functions of numbers. It is not part of
// weir's public API.
package numbers

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

type (
	signed   interface{ int16 | int32 | int64 }
	floating interface{ float32 | float64 }
)

var (
	errOverflow  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	errUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

func rangeError[T any](t fn.Typed[T]) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t.Type)
}

// Arithmetic returns the operators.
func Arithmetic() fn.Family {
	fs := slices.Concat(
		integerOperators(fn.Smallint), integerOperators(fn.Integer), integerOperators(fn.Bigint),
		[]*fn.Function{
			fn.Binary("+", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Add),
			fn.Binary("-", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Sub),
			fn.Binary("*", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Mul),
			fn.Binary("/", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Div),
			fn.Binary("%", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Mod),
			fn.Binary("mod", fn.Numeric, fn.Numeric, fn.Numeric, decimal.Decimal.Mod),
			fn.Total1("+", fn.Numeric, fn.Numeric, fn.Identity),
			fn.Total1("-", fn.Numeric, fn.Numeric, decimal.Decimal.Neg),
			fn.Total1("abs", fn.Numeric, fn.Numeric, decimal.Decimal.Abs),
		},
		floatOperators(fn.Real), floatOperators(fn.Double),
		bitOperators(fn.Smallint, 31), bitOperators(fn.Integer, 31), bitOperators(fn.Bigint, 63),
	)
	for _, f := range fs {
		if f.Name == "abs" {
			fs = append(fs, f.Named("@"))
		}
	}
	return fn.NewFamily("Arithmetic", "A result that its type cannot hold is an error. Division of integers truncates toward zero.", fs)
}

func integerOperators[T signed](t fn.Typed[T]) []*fn.Function {
	overflow := rangeError(t)
	negate := func(x T) (T, error) {
		if x < 0 && -x < 0 {
			return 0, overflow
		}
		return -x, nil
	}
	remainder := fn.Binary("%", t, t, t, func(x, y T) (T, error) {
		if y == 0 {
			return 0, fn.ErrDivisionByZero
		}
		return x % y, nil
	})
	return []*fn.Function{
		fn.Binary("+", t, t, t, func(x, y T) (T, error) {
			if sum := x + y; (x^sum)&(y^sum) >= 0 {
				return sum, nil
			}
			return 0, overflow
		}),
		fn.Binary("-", t, t, t, func(x, y T) (T, error) {
			if difference := x - y; (x^y)&(x^difference) >= 0 {
				return difference, nil
			}
			return 0, overflow
		}),
		fn.Binary("*", t, t, t, func(x, y T) (T, error) {
			if product, ok := multiply(int64(x), int64(y)); ok && int64(T(product)) == product {
				return T(product), nil
			}
			return 0, overflow
		}),
		fn.Binary("/", t, t, t, func(x, y T) (T, error) {
			switch y {
			case 0:
				return 0, fn.ErrDivisionByZero
			case -1:
				return negate(x)
			}
			return x / y, nil
		}),
		remainder,
		remainder.Named("mod"),
		fn.Total1("+", t, t, fn.Identity),
		fn.Unary("-", t, t, negate),
		fn.Unary("abs", t, t, func(x T) (T, error) {
			if x < 0 {
				return negate(x)
			}
			return x, nil
		}),
	}
}

func multiply(x, y int64) (product int64, ok bool) {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return int64(lo), int64(hi)-(x>>63&y)-(y>>63&x) == int64(lo)>>63
}

// bitOperators take shift counts modulo the width of the machine's shift, as
// PostgreSQL does on common hardware.
func bitOperators[T signed](t fn.Typed[T], shiftMask int32) []*fn.Function {
	return []*fn.Function{
		fn.Total2("&", t, t, t, func(x, y T) T { return x & y }),
		fn.Total2("|", t, t, t, func(x, y T) T { return x | y }),
		fn.Total2("#", t, t, t, func(x, y T) T { return x ^ y }),
		fn.Total1("~", t, t, func(x T) T { return ^x }),
		fn.Total2("<<", t, fn.Integer, t, func(x T, n int32) T { return x << (n & shiftMask) }),
		fn.Total2(">>", t, fn.Integer, t, func(x T, n int32) T { return x >> (n & shiftMask) }),
	}
}

func floatOperators[T floating](t fn.Typed[T]) []*fn.Function {
	var fs []*fn.Function
	for _, f := range []*fn.Function{
		fn.Binary("+", t, t, t, AddFloats),
		fn.Binary("-", t, t, t, func(x, y T) (T, error) { return inRange(x-y, isInf(x) || isInf(y), true) }),
		fn.Binary("*", t, t, t, func(x, y T) (T, error) { return inRange(x*y, isInf(x) || isInf(y), x == 0 || y == 0) }),
		fn.Binary("/", t, t, t, func(x, y T) (T, error) {
			if y == 0 && !math.IsNaN(float64(x)) {
				return 0, fn.ErrDivisionByZero
			}
			return inRange(x/y, isInf(x), x == 0 || isInf(y))
		}),
	} {
		fs = append(fs, WithMixedFloats(f)...)
	}
	return append(fs,
		fn.Total1("+", t, t, fn.Identity),
		fn.Total1("-", t, t, func(x T) T { return -x }),
		fn.Total1("abs", t, t, func(x T) T { return T(math.Abs(float64(x))) }),
	)
}

// AddFloats is + on floats.
func AddFloats[T floating](x, y T) (T, error) { return inRange(x+y, isInf(x) || isInf(y), true) }

func isInf[T floating](x T) bool { return math.IsInf(float64(x), 0) }

// inRange refuses a result that is infinite or zero only for lack of range.
func inRange[T floating](result T, mayBeInf, mayBeZero bool) (T, error) {
	switch {
	case isInf(result) && !mayBeInf:
		return 0, errOverflow
	case result == 0 && !mayBeZero:
		return 0, errUnderflow
	}
	return result, nil
}

// WithMixedFloats adds to an operator on doubles the rows that mix them with
// reals. They are why a real meets any other number in double precision.
func WithMixedFloats(f *fn.Function) []*fn.Function {
	if f.Params[0] != types.Float64 {
		return []*fn.Function{f}
	}
	return []*fn.Function{f, f.Taking(types.Float32, types.Float64), f.Taking(types.Float64, types.Float32)}
}
