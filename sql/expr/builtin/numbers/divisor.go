package numbers

import (
	"math/big"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
)

// maxFactorial is the last number whose factorial a numeric holds.
const maxFactorial = 32177

var (
	errNegativeFactorial = sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	errLargeFactorial    = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
)

func divisorFunctions() []*fn.Function {
	n := fn.Numeric
	return slices.Concat(integerDivisors(fn.Integer), integerDivisors(fn.Bigint), []*fn.Function{
		fn.Binary("gcd", n, n, n, numericGCD), fn.Binary("lcm", n, n, n, numericLCM), fn.Binary("div", n, n, n, quotient),
		fn.Unary("factorial", fn.Bigint, n, factorial),
	})
}

func integerDivisors[T signed](t fn.Typed[T]) []*fn.Function {
	overflow := rangeError(t)
	gcd := func(x, y T) T {
		for y != 0 {
			x, y = y, x%y
		}
		return x
	}
	size := func(x T) (T, error) {
		if x = max(x, -x); x < 0 {
			return 0, overflow
		}
		return x, nil
	}
	return []*fn.Function{
		fn.Binary("gcd", t, t, t, func(x, y T) (T, error) { return size(gcd(x, y)) }),
		fn.Binary("lcm", t, t, t, func(x, y T) (T, error) {
			if x == 0 || y == 0 {
				return 0, nil
			}
			product, ok := multiply(int64(x/gcd(x, y)), int64(y))
			if !ok || int64(T(product)) != product {
				return 0, overflow
			}
			return size(T(product))
		}),
	}
}

func numericGCD(x, y decimal.Decimal) (_ decimal.Decimal, err error) {
	if !x.IsFinite() || !y.IsFinite() {
		return decimal.NaN(), nil
	}
	scale := max(x.Scale(), y.Scale())
	for y.Sign() != 0 && err == nil {
		x, err = x.Mod(y)
		x, y = y, x
	}
	return x.Abs().Round(scale), err
}

func numericLCM(x, y decimal.Decimal) (decimal.Decimal, error) {
	divisor, err := numericGCD(x, y)
	if err != nil || divisor.IsNaN() || divisor.Sign() == 0 {
		return divisor, err
	}
	if x, err = quotient(x, divisor); err != nil {
		return x, err
	}
	product, err := x.Mul(y)
	return product.Abs().Round(divisor.Scale()), err
}

// quotient is x / y without its fraction. Div alone might round up to the next whole number.
func quotient(x, y decimal.Decimal) (decimal.Decimal, error) {
	if x.IsFinite() && y.IsFinite() {
		remainder, err := x.Mod(y)
		if err != nil {
			return remainder, err
		}
		x, _ = x.Sub(remainder) // this brings it nearer to zero
	}
	q, err := x.Div(y)
	return q.Trunc(0), err
}

func factorial(n int64) (decimal.Decimal, error) {
	switch {
	case n < 0:
		return decimal.Decimal{}, errNegativeFactorial
	case n > maxFactorial:
		return decimal.Decimal{}, errLargeFactorial
	}
	return decimal.Parse(new(big.Int).MulRange(1, n).Append(nil, 10))
}
