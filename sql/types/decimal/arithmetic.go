package decimal

import "math/big"

const (
	// An inexact result gets at least minSignificantDigits, unless that would
	// take more than maxInexactScale digits after the point.
	minSignificantDigits = 16
	maxInexactScale      = 1000
)

// Add returns d + e at the greater of their scales.
func (d Decimal) Add(e Decimal) (Decimal, error) { return d.Accumulate(e).Checked() }

// Accumulate is Add for a running sum, which may pass the limit on digits and
// come back. Only its end result has to be Checked.
func (d Decimal) Accumulate(e Decimal) Decimal {
	if !d.IsFinite() || !e.IsFinite() {
		switch {
		case e.IsFinite() || d.class == e.class:
			return d
		case d.IsFinite():
			return e
		}
		return NaN()
	}
	x, y, scale, ok := align(d, e)
	if ok && d.class != e.class {
		if x.cmp(y) < 0 {
			return fromSmall(e.class, y.sub(x), scale)
		}
		return fromSmall(d.class, x.sub(y), scale)
	}
	if sum, fits := x.add(y); ok && fits {
		return fromSmall(d.class, sum, scale)
	}
	sum := d.bigAt(scale)
	return fromBig(sum.Add(sum, e.bigAt(scale)), scale)
}

// Sub returns d - e at the greater of their scales.
func (d Decimal) Sub(e Decimal) (Decimal, error) { return d.Add(e.Neg()) }

// Mul returns d × e at the sum of their scales.
func (d Decimal) Mul(e Decimal) (Decimal, error) {
	if !d.IsFinite() || !e.IsFinite() {
		if sign := d.Sign() * e.Sign(); sign != 0 {
			return Inf(sign), nil
		}
		return NaN(), nil
	}
	scale := d.Scale() + e.Scale()
	if product, ok := d.small.mul(e.small); ok && d.large == nil && e.large == nil && scale <= MaxScale {
		return fromSmall(d.class^e.class, product, scale), nil
	}
	product := d.bigAt(0)
	return fromBig(product.Mul(product, e.bigAt(0)), scale).Round(min(scale, MaxScale)).Checked()
}

// Div returns d / e, rounded to the scale that PostgreSQL picks.
func (d Decimal) Div(e Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || e.IsNaN() || d.IsInf() && e.IsInf():
		return NaN(), nil
	case e.isZero():
		return Decimal{}, errDivisionByZero
	case d.IsInf():
		return Inf(d.Sign() * e.Sign()), nil
	case e.IsInf():
		return Decimal{}, nil
	}
	dWeight, dGroup := d.leadingGroup()
	eWeight, eGroup := e.leadingGroup()
	weight := dWeight - eWeight
	if dGroup <= eGroup {
		weight--
	}
	return d.quotient(e, inexactScale(weight*groupDigits, max(d.Scale(), e.Scale()))).Checked()
}

// inexactScale picks the scale of a result near 10^magnitude.
func inexactScale(magnitude, operandScale int) int {
	return min(max(minSignificantDigits-magnitude, operandScale), maxInexactScale)
}

// quotient divides finite values and rounds to scale, halves away from zero.
func (d Decimal) quotient(e Decimal, scale int) Decimal {
	dScale := max(d.Scale(), e.Scale()+scale)
	x, xFits := d.smallAt(dScale)
	y, yFits := e.smallAt(dScale - scale)
	if xFits && yFits {
		return fromSmall(d.class^e.class, divideSmall(x, y, halfAway), scale)
	}
	return fromBig(divideBig(d.bigAt(dScale), e.bigAt(dScale-scale), halfAway), scale)
}

// Mod returns the remainder of d / e, which has the sign of d.
func (d Decimal) Mod(e Decimal) (Decimal, error) {
	switch {
	case e.isZero() && !d.IsNaN():
		return Decimal{}, errDivisionByZero
	case !d.IsFinite() || e.IsNaN():
		return NaN(), nil
	case e.IsInf():
		return d, nil
	}
	x, y, scale, ok := align(d, e)
	if ok {
		_, r := x.quoRem(y)
		return fromSmall(d.class, r, scale), nil
	}
	return fromBig(new(big.Int).Rem(d.bigAt(scale), e.bigAt(scale)), scale), nil
}

// PostgreSQL keeps digits in groups of four, aligned at the point. That shows
// in the scales that it picks and in its binary format.
const (
	groupDigits = 4
	groupBase   = 10000
)

// leadingGroup returns the first group that is not zero and its weight, the
// power of groupBase that it stands for. Both are 0 for 0.
func (d Decimal) leadingGroup() (weight, group int) {
	if d.isZero() {
		return 0, 0
	}
	weight = (d.exponent() - 1) >> 2
	d.scale += int32(weight * groupDigits)
	return weight, int(d.Trunc(0).small.lo)
}
