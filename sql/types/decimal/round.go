package decimal

import (
	"math/big"

	"github.com/weirdb/weir/sql/sqlerr"
)

// rounding says what becomes of a magnitude that has a remainder.
type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	awayFromZero
)

// Round returns d at exactly that scale, padded with zeros or rounded with
// halves away from zero. A negative scale rounds before the point and yields
// scale 0. Special values stay as they are.
func (d Decimal) Round(scale int) Decimal { return d.rescale(scale, halfAway) }

// Trunc is like Round, but drops the digits beyond the scale.
func (d Decimal) Trunc(scale int) Decimal { return d.rescale(scale, towardZero) }

// Ceil returns the least integer that is not less than d.
func (d Decimal) Ceil() Decimal {
	if d.class == negative {
		return d.Trunc(0)
	}
	return d.rescale(0, awayFromZero)
}

// Floor returns the greatest integer that is not greater than d.
func (d Decimal) Floor() Decimal { return d.Neg().Ceil().Neg() }

func (d Decimal) rescale(scale int, mode rounding) Decimal {
	scale = min(max(scale, -MaxIntegerDigits-1), MaxScale)
	switch dropped := d.Scale() - scale; {
	case dropped == 0 || !d.IsFinite():
	case dropped < 0:
		if c, ok := d.smallAt(scale); ok {
			return fromSmall(d.class, c, scale)
		}
		d = fromBig(d.bigAt(scale), scale)
	case d.large == nil && dropped <= smallDigits:
		d = fromSmall(d.class, divideSmall(d.small, pow10[dropped], mode), scale)
	default:
		d = fromBig(divideBig(d.bigAt(d.Scale()), bigPow10(dropped), mode), scale)
	}
	if d.scale < 0 {
		return d.rescale(0, mode)
	}
	return d
}

func divideSmall(x, y uint128, mode rounding) uint128 {
	q, r := x.quoRem(y)
	if mode == halfAway && r.cmp(y.sub(r)) >= 0 || mode == awayFromZero && !r.isZero() {
		q, _ = q.add(uint128{lo: 1}) // with a remainder y is at least 2, so q has room
	}
	return q
}

func divideBig(x, y *big.Int, mode rounding) *big.Int {
	q, r := new(big.Int).QuoRem(x, y, new(big.Int))
	if mode == halfAway && r.Lsh(r, 1).CmpAbs(y) >= 0 || mode == awayFromZero && r.Sign() != 0 {
		q.Add(q, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return q
}

// Fit returns d as a value of numeric(precision, scale).
func (d Decimal) Fit(precision, scale int) (Decimal, error) {
	d = d.Round(scale)
	if d.Sign() == 0 || d.IsFinite() && d.exponent() <= precision-scale {
		return d, nil
	}
	const field = "A field with precision %d, scale %d "
	err := sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	switch {
	case d.IsInf():
		return Decimal{}, err.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	case precision == scale:
		return Decimal{}, err.WithDetail(field+"must round to an absolute value less than 1.", precision, scale)
	}
	return Decimal{}, err.WithDetail(field+"must round to an absolute value less than 10^%d.", precision, scale, precision-scale)
}
