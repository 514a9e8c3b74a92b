package decimal

import (
	"math"
	"math/big"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Roots, powers and logarithms are computed in binary floating point, with
// guardDigits to spare, and then rounded to the scale that PostgreSQL picks.
// They always allocate.
const (
	guardDigits = 20
	// maxExpArgument is the least x for which e^x is refused, and e^-x is 0.
	maxExpArgument = 6000
)

// The arguments that have no real result, as PostgreSQL also reports them for floats.
var (
	ErrNegativeRoot error = sqlerr.New(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	ErrZeroPower    error = sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower error = sqlerr.New(sqlerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	ErrZeroLog      error = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrNegativeLog  error = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

var one = FromInt64(1)

// Sqrt returns the square root of d.
func (d Decimal) Sqrt() (Decimal, error) {
	switch {
	case d.Sign() < 0:
		return Decimal{}, ErrNegativeRoot
	case !d.IsFinite():
		return d, nil
	}
	weight, _ := d.leadingGroup()
	return d.RootAt(inexactScale(rootMagnitude(weight), d.Scale())), nil
}

// RootAt returns the square root, at a scale, of a finite d that is not negative.
func (d Decimal) RootAt(scale int) Decimal {
	weight, _ := d.leadingGroup()
	x := d.bigFloat(rootMagnitude(weight) + scale)
	return fromBigFloat(x.Sqrt(x), scale)
}

func rootMagnitude(weight int) int { return (weight+1)*groupDigits/2 - 1 }

// Exp returns e^d.
func (d Decimal) Exp() (Decimal, error) {
	switch {
	case d.class == negativeInf:
		return Decimal{}, nil
	case !d.IsFinite():
		return d, nil
	}
	return exponential(d.bigFloat(0), d.Scale(), d.bigFloat)
}

// Ln returns the natural logarithm of d.
func (d Decimal) Ln() (Decimal, error) {
	switch {
	case d.Sign() < 0:
		return Decimal{}, ErrNegativeLog
	case d.isZero():
		return Decimal{}, ErrZeroLog
	case !d.IsFinite():
		return d, nil
	}
	return d.lnAt(inexactScale(d.lnMagnitude(), d.Scale())), nil
}

// Log returns the logarithm of d to a base.
func (d Decimal) Log(base Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || base.IsNaN():
		return NaN(), nil
	case d.Sign() < 0 || base.Sign() < 0:
		return Decimal{}, ErrNegativeLog
	case d.isZero() || base.isZero():
		return Decimal{}, ErrZeroLog
	case d.IsInf() && base.IsInf():
		return NaN(), nil
	case base.IsInf():
		return Decimal{}, nil
	case d.IsInf():
		return d, nil
	case base.Cmp(one) == 0:
		return one.Div(Decimal{})
	}
	magnitude := d.lnMagnitude() - base.lnMagnitude()
	scale := inexactScale(magnitude, max(d.Scale(), base.Scale()))
	digits := scale + max(magnitude, 0) + max(-base.lnMagnitude(), 0)
	x := ln(d.bigFloat(digits))
	return fromBigFloat(x.Quo(x, ln(base.bigFloat(digits))), scale), nil
}

func (d Decimal) lnAt(scale int) Decimal { return fromBigFloat(ln(d.bigFloat(scale)), scale) }

// lnMagnitude estimates the power of ten near which ln d lies.
func (d Decimal) lnMagnitude() int {
	switch excess, _ := d.Sub(one); {
	case excess.isZero():
		return 0
	case excess.Abs().Cmp(New(1, 1)) <= 0:
		return excess.exponent() - 1
	}
	return int(math.Log10(math.Abs(d.log10() * math.Ln10)))
}

// Pow returns d^e.
func (d Decimal) Pow(e Decimal) (Decimal, error) {
	integral := e.Cmp(e.Trunc(0)) == 0
	switch {
	case d.isZero() && e.Sign() < 0:
		return Decimal{}, ErrZeroPower
	case d.Sign() < 0 && !integral:
		return Decimal{}, ErrComplexPower
	}
	var result Decimal
	var err error
	switch n, fits := e.Int64(); {
	case !d.IsFinite() || !e.IsFinite():
		result = d.specialPow(e)
	case integral && fits && n == int64(int32(n)):
		result, err = d.Abs().integerPow(n)
	case d.isZero():
		result = New(0, minSignificantDigits)
	default:
		result, err = d.Abs().realPow(e)
	}
	if parity, _ := e.Mod(FromInt64(2)); d.Sign() < 0 && parity.Sign() != 0 {
		result = result.Neg()
	}
	return result, err
}

// specialPow is |d^e| where either is not finite.
func (d Decimal) specialPow(e Decimal) Decimal {
	switch size := d.Abs().Cmp(one); {
	case e.isZero() || d.Cmp(one) == 0:
		return one
	case d.IsNaN() || e.IsNaN():
		return NaN()
	case size == 0:
		return one
	case size == e.Sign():
		return Inf(1)
	}
	return Decimal{}
}

// integerPow is d^n for a finite d that is not negative.
func (d Decimal) integerPow(n int64) (Decimal, error) {
	scale := inexactScale(0, d.Scale())
	magnitude := float64(n) * d.log10()
	switch {
	case n == 0:
		return one.Round(scale), nil
	case magnitude > MaxIntegerDigits+1:
		return Decimal{}, errOverflow
	case magnitude < float64(-scale-1):
		return New(0, scale), nil
	}
	base := d.bigFloat(int(magnitude) + scale)
	result := constant(1, base)
	if n < 0 {
		n = -n
		base.Quo(result, base)
	}
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			result.Mul(result, base)
		}
		base.Mul(base, base)
	}
	return fromBigFloat(result, scale).Checked()
}

// realPow is d^e for finite values, of which d is positive.
func (d Decimal) realPow(e Decimal) (Decimal, error) {
	// The scale of 100^0.5 hangs on how PostgreSQL rounds this estimate.
	const estimateDigits = 8
	scale := min(max(estimateDigits-d.lnMagnitude(), 0), MaxScale)
	rough := d.lnAt(scale).bigFloat(scale)
	rough.Mul(rough, e.bigFloat(scale))
	rough = fromBigFloat(rough, scale).bigFloat(0)
	return exponential(rough, max(d.Scale(), e.Scale()), func(digits int) *big.Float {
		x := ln(d.bigFloat(digits + min(max(e.exponent(), 0), d.Scale())))
		return x.Mul(x, e.bigFloat(digits))
	})
}

// exponential returns e^x, given roughly x and a way to compute it to any
// number of digits.
func exponential(rough *big.Float, operandScale int, x func(digits int) *big.Float) (Decimal, error) {
	const log10E = 0.434294481903252 // to as many digits as PostgreSQL uses
	estimate, _ := rough.Float64()
	switch {
	case estimate >= maxExpArgument:
		return Decimal{}, errOverflow
	case estimate <= -maxExpArgument:
		return New(0, maxInexactScale), nil
	}
	magnitude := int(estimate * log10E)
	scale := inexactScale(magnitude, operandScale)
	return fromBigFloat(exp(x(magnitude+scale)), scale), nil
}

// log10 estimates the logarithm of a finite value that is not negative.
func (d Decimal) log10() float64 {
	var mantissa big.Float
	exponent := d.bigFloat(0).MantExp(&mantissa)
	m, _ := mantissa.Float64()
	return (math.Log2(m) + float64(exponent)) * (math.Ln2 / math.Ln10)
}

// bigFloat returns d with enough precision for a result of so many digits.
func (d Decimal) bigFloat(digits int) *big.Float {
	const bitsPerDigit = 4 // at most
	x := new(big.Float).SetPrec(uint(bitsPerDigit * (max(digits, 0) + 2*guardDigits)))
	return x.Quo(new(big.Float).SetInt(d.bigAt(d.Scale())), new(big.Float).SetInt(bigPow10(d.Scale())))
}

// fromBigFloat rounds in two steps, so that a result that is exactly half way
// in decimal counts as that, although binary holds it only nearly.
func fromBigFloat(x *big.Float, scale int) Decimal {
	c, _ := x.Mul(x, new(big.Float).SetInt(bigPow10(scale+guardDigits+1))).Int(nil)
	return fromBig(c, scale+guardDigits+1).Round(scale + guardDigits).Round(scale)
}

func constant(v int64, like *big.Float) *big.Float {
	return new(big.Float).SetPrec(like.Prec()).SetInt64(v)
}

// reductions is how often to halve the argument of a series, so that the work
// of halving and of summing is balanced. Each halving costs a bit of precision.
func reductions(x *big.Float) int { return int(math.Sqrt(float64(x.Prec()))) }

// exp sums Taylor's series for x / 2^k and squares the sum k times. It reuses x.
func exp(x *big.Float) *big.Float {
	k := max(x.MantExp(nil), 0) + reductions(x)
	x.SetPrec(x.Prec()+uint(k)).SetMantExp(x, -k)
	sum, term := constant(1, x), constant(1, x)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(x.Prec()); n++ {
		sum.Add(sum, term.Quo(term.Mul(term, x), big.NewFloat(n)))
	}
	for range k {
		sum.Mul(sum, sum)
	}
	return sum
}

// ln takes k square roots of x to bring it near 1, where the series of
// ln x = 2 atanh((x-1) / (x+1)) is quick. It reuses x.
func ln(x *big.Float) *big.Float {
	const rangeBits = 20 // |ln x| < 2^rangeBits for any Decimal
	k := rangeBits + reductions(x)/2
	x.SetPrec(x.Prec() + uint(k))
	for range k {
		x.Sqrt(x)
	}
	unit := constant(1, x)
	power := new(big.Float).Quo(new(big.Float).Sub(x, unit), x.Add(x, unit))
	square, sum := new(big.Float).Mul(power, power), constant(0, x)
	for n := 1.0; power.Sign() != 0 && power.MantExp(nil) > -int(x.Prec()); n += 2 {
		sum.Add(sum, x.Quo(power, big.NewFloat(n)))
		power.Mul(power, square)
	}
	return sum.SetMantExp(sum, k+1)
}
