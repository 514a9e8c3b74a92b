package aggregate

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// dyadic is exactly mantissa × 2^exponent: any sum or product of finite floats.
// A big.Float would do, but allocates in each operation.
type dyadic struct {
	mantissa big.Int
	exponent int
}

func (d *dyadic) sign() int { return d.mantissa.Sign() }

// size returns the bytes that d points to.
func (d *dyadic) size() int { return bits.UintSize / 8 * cap(d.mantissa.Bits()) }

func (d *dyadic) setInt(v int64) *dyadic {
	d.mantissa.SetInt64(v)
	d.exponent = 0
	return d
}

func (d *dyadic) setFloat(v float64) *dyadic {
	const mantissaBits = 53
	fraction, exponent := math.Frexp(v)
	d.mantissa.SetInt64(int64(fraction * (1 << mantissaBits)))
	d.exponent = exponent - mantissaBits
	return d
}

// setProduct sets d, which is neither x nor y.
func (d *dyadic) setProduct(x, y *dyadic) *dyadic {
	d.mantissa.Mul(&x.mantissa, &y.mantissa)
	d.exponent = x.exponent + y.exponent
	return d
}

func (d *dyadic) save(dst []byte) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, int64(d.exponent)), int64(d.sign()))
	size := (d.mantissa.BitLen() + 7) / 8
	dst = slices.Grow(binary.AppendUvarint(dst, uint64(size)), size)
	d.mantissa.FillBytes(dst[len(dst) : len(dst)+size])
	return dst[:len(dst)+size]
}

func (d *dyadic) load(in *codec.Reader) *dyadic {
	d.exponent = int(in.Int())
	sign := in.Int()
	if d.mantissa.SetBytes(in.Sized()); sign < 0 {
		d.mantissa.Neg(&d.mantissa)
	}
	return d
}

// calculator holds the scratch space for arithmetic on dyadics.
type calculator struct{ shifted, quotient, remainder big.Int }

// add adds x to sum, or subtracts it if sign is negative. It returns the bytes by
// which sum grew.
func (c *calculator) add(sum, x *dyadic, sign int64) int {
	if x.sign() == 0 {
		return 0
	}
	before := sum.size()
	if sum.sign() == 0 {
		sum.exponent = x.exponent
	} else if x.exponent < sum.exponent {
		sum.mantissa.Lsh(&sum.mantissa, uint(sum.exponent-x.exponent))
		sum.exponent = x.exponent
	}
	if c.shifted.Lsh(&x.mantissa, uint(x.exponent-sum.exponent)); sign < 0 {
		c.shifted.Neg(&c.shifted)
	}
	sum.mantissa.Add(&sum.mantissa, &c.shifted)
	return sum.size() - before
}

// divide returns the value of a floating-point type that is nearest to x / y.
func (c *calculator) divide(x, y *dyadic, to types.Type) float64 {
	top, exponent := c.ratio(x, y)
	if to == types.Float32 {
		return float64(float32(math.Ldexp(float64(float32(top)), exponent)))
	}
	return math.Ldexp(float64(top), exponent)
}

// root returns the square root of x / y, even if that quotient is out of range.
func (c *calculator) root(x, y *dyadic) float64 {
	top, exponent := c.ratio(x, y)
	return math.Ldexp(math.Sqrt(math.Ldexp(float64(top), exponent&1)), exponent>>1)
}

// ratio returns x / y as top × 2^exponent. It cuts top to 63 bits and sets the
// lowest if anything was cut, so that converting it rounds as the exact value would.
func (c *calculator) ratio(x, y *dyadic) (top int64, exponent int) {
	const kept = 63
	spare := max(kept+1+y.mantissa.BitLen()-x.mantissa.BitLen(), 0) // leaves a quotient more than are kept
	magnitude, _ := c.quotient.QuoRem(c.shifted.Lsh(&x.mantissa, uint(spare)), &y.mantissa, &c.remainder)
	sign, cut := magnitude.Sign(), c.remainder.Sign() != 0
	exponent = x.exponent - y.exponent - spare
	if excess := magnitude.Abs(magnitude).BitLen() - kept; excess > 0 {
		exponent, cut = exponent+excess, cut || magnitude.TrailingZeroBits() < uint(excess)
		magnitude.Rsh(magnitude, uint(excess))
	}
	if top = magnitude.Int64(); cut {
		top |= 1
	}
	return top * int64(sign), exponent
}
