// Package decimal implements PostgreSQL's NUMERIC: exact decimals that each
// carry their own scale, NaN and the two infinities. It is not part of weir's
// public API.
//
// Nothing allocates while operands and results fit 128 bits, about 38 digits.
package decimal

import (
	"cmp"
	"math"
	"math/big"

	"github.com/weirdb/weir/sql/sqlerr"
)

// PostgreSQL's limits on a value.
const (
	MaxIntegerDigits = 131072 // digits before the point
	MaxScale         = 16383  // digits after it
)

var (
	errOverflow       = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	errDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
)

// Decimal is the number ±coefficient × 10^-scale, or a special value. It is
// immutable, and its zero value is 0. Compare with Cmp, not ==.
//
// Four fields in four words is the most that the compiler keeps in registers.
type Decimal struct {
	small uint128  // the coefficient, if it fits
	large *big.Int // the coefficient, only if it does not; never changed
	scale int32
	class class
}

// class is the sign and kind of a value. Zero is always positive.
type class uint8

const (
	positive class = iota
	negative
	positiveInf
	negativeInf
	nan

	signBit class = 1
)

// NaN returns the value that equals itself and exceeds every other.
func NaN() Decimal { return Decimal{class: nan} }

// Inf returns -Infinity if sign is negative, and otherwise Infinity.
func Inf(sign int) Decimal {
	if sign < 0 {
		return Decimal{class: negativeInf}
	}
	return Decimal{class: positiveInf}
}

// New returns coefficient × 10^-scale, for a scale from 0 to MaxScale.
func New(coefficient int64, scale int) Decimal {
	if coefficient < 0 {
		return Decimal{small: uint128{lo: -uint64(coefficient)}, scale: int32(scale), class: negative}
	}
	return Decimal{small: uint128{lo: uint64(coefficient)}, scale: int32(scale)}
}

// FromInt64 returns v with scale 0.
func FromInt64(v int64) Decimal { return New(v, 0) }

// FromInt128 returns the two's complement integer hi × 2^64 + lo with scale 0.
func FromInt128(hi int64, lo uint64) Decimal {
	v := uint128{uint64(hi), lo}
	if hi < 0 {
		return Decimal{small: uint128{}.sub(v), class: negative}
	}
	return Decimal{small: v}
}

func fromSmall(sign class, coefficient uint128, scale int) Decimal {
	if coefficient.isZero() {
		sign = positive
	}
	return Decimal{small: coefficient, scale: int32(scale), class: sign}
}

// fromBig takes over the signed coefficient c.
func fromBig(c *big.Int, scale int) Decimal {
	sign := positive
	if c.Sign() < 0 {
		sign = negative
	}
	if c.Abs(c).BitLen() <= 128 {
		return fromSmall(sign, uint128FromBig(c), scale)
	}
	return Decimal{large: c, scale: int32(scale), class: sign}
}

// bigAt returns a new signed coefficient for d at a scale no less than its own.
func (d Decimal) bigAt(scale int) *big.Int {
	c := new(big.Int)
	if d.large != nil {
		c.Set(d.large)
	} else {
		d.small.toBig(c)
	}
	if scale > d.Scale() {
		c.Mul(c, bigPow10(scale-d.Scale()))
	}
	if d.class == negative {
		c.Neg(c)
	}
	return c
}

// smallAt is the magnitude of bigAt, if that fits 128 bits.
func (d Decimal) smallAt(scale int) (uint128, bool) {
	if scale == d.Scale() || d.large != nil {
		return d.small, d.large == nil
	}
	return d.small.mulPow10(scale - d.Scale())
}

func bigPow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// IsNaN reports whether d is NaN.
func (d Decimal) IsNaN() bool { return d.class == nan }

// IsInf reports whether d is either infinity.
func (d Decimal) IsInf() bool { return d.class&^signBit == positiveInf }

// IsFinite reports whether d is an ordinary number.
func (d Decimal) IsFinite() bool { return d.class <= negative }

func (d Decimal) isZero() bool { return d.class == positive && d.large == nil && d.small.isZero() }

// Sign is -1, 0 or +1. For NaN it is 0.
func (d Decimal) Sign() int {
	if d.IsNaN() || d.isZero() {
		return 0
	}
	return 1 - 2*int(d.class&signBit)
}

// Scale is the number of digits after the point, and 0 for a special value.
func (d Decimal) Scale() int { return int(d.scale) }

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if d.Sign() != 0 {
		d.class ^= signBit
	}
	return d
}

// Abs returns |d|.
func (d Decimal) Abs() Decimal {
	d.class &^= signBit
	return d
}

// Cmp returns -1, 0 or +1 as d is less than, equal to or greater than e.
func (d Decimal) Cmp(e Decimal) int {
	if d.class != e.class || !d.IsFinite() {
		rank := [...]int8{negativeInf: 0, negative: 1, positive: 2, positiveInf: 3, nan: 4}
		return cmp.Compare(rank[d.class], rank[e.class])
	}
	x, y, scale, ok := align(d, e)
	switch {
	case !ok:
		return d.bigAt(scale).Cmp(e.bigAt(scale))
	case d.class == negative:
		return y.cmp(x)
	}
	return x.cmp(y)
}

// align returns the magnitudes of two finite values at the greater of their
// scales. If ok is false they do not fit, and only the scale is of use.
func align(d, e Decimal) (x, y uint128, scale int, ok bool) {
	scale = max(d.Scale(), e.Scale())
	x, xFits := d.smallAt(scale)
	y, yFits := e.smallAt(scale)
	return x, y, scale, xFits && yFits
}

// Int64 returns d rounded to an integer, and whether that is a number in range.
func (d Decimal) Int64() (int64, bool) {
	d = d.Round(0)
	if !d.IsFinite() || d.large != nil || d.small.hi != 0 {
		return 0, false
	}
	if d.class == negative {
		return -int64(d.small.lo), d.small.lo <= 1<<63
	}
	return int64(d.small.lo), d.small.lo <= math.MaxInt64
}

// exponent is the n for which 10^(n-1) <= |d| < 10^n. d is finite and not 0.
func (d Decimal) exponent() int {
	if d.large == nil {
		return d.small.digits() - d.Scale()
	}
	digits := int(float64(d.large.BitLen()-1)*(math.Ln2/math.Ln10)) + 1
	if d.large.Cmp(bigPow10(digits)) >= 0 {
		digits++
	}
	return digits - d.Scale()
}

// Checked returns d, or an error if it has too many digits before the point.
// Arithmetic checks its own results, but rounding can carry past the limit.
func (d Decimal) Checked() (Decimal, error) {
	const bitsPerDigit = 3 // at least
	if d.large != nil && d.large.BitLen() > bitsPerDigit*MaxIntegerDigits && d.exponent() > MaxIntegerDigits {
		return Decimal{}, errOverflow
	}
	return d, nil
}
