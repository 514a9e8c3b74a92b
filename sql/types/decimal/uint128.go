package decimal

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
)

type uint128 struct{ hi, lo uint64 }

const (
	wordDigits  = 19 // every number of so many digits fits 64 bits
	smallDigits = 38 // and of so many, 128 bits
)

var pow10 = func() (table [smallDigits + 1]uint128) {
	table[0].lo = 1
	for i := 1; i < len(table); i++ {
		table[i], _ = table[i-1].mul(uint128{lo: 10})
	}
	return table
}()

func (x uint128) isZero() bool { return x.hi|x.lo == 0 }

func (x uint128) cmp(y uint128) int {
	if x.hi != y.hi {
		return cmp.Compare(x.hi, y.hi)
	}
	return cmp.Compare(x.lo, y.lo)
}

func (x uint128) bitLen() int {
	if x.hi != 0 {
		return 64 + bits.Len64(x.hi)
	}
	return bits.Len64(x.lo)
}

// digits is the length of x in decimal, and 0 for 0.
func (x uint128) digits() int {
	n := x.bitLen() * 1233 >> 12 // 1233/4096 is just under log10(2)
	if x.cmp(pow10[n]) >= 0 {
		n++
	}
	return n
}

func (x uint128) add(y uint128) (sum uint128, ok bool) {
	lo, carry := bits.Add64(x.lo, y.lo, 0)
	hi, carry := bits.Add64(x.hi, y.hi, carry)
	return uint128{hi, lo}, carry == 0
}

func (x uint128) sub(y uint128) uint128 {
	lo, borrow := bits.Sub64(x.lo, y.lo, 0)
	return uint128{x.hi - y.hi - borrow, lo}
}

func (x uint128) mul(y uint128) (product uint128, ok bool) {
	if y.hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.lo, y.lo)
	over, cross := bits.Mul64(x.hi, y.lo)
	hi, carry := bits.Add64(hi, cross, 0)
	return uint128{hi, lo}, y.hi|over|carry == 0
}

func (x uint128) mulPow10(n int) (product uint128, ok bool) {
	if n > smallDigits {
		return x, x.isZero()
	}
	return x.mul(pow10[n])
}

func (x uint128) quoRem(y uint128) (q, r uint128) {
	if y.hi == 0 {
		if x.hi != 0 {
			q.hi, r.lo = x.hi/y.lo, x.hi%y.lo
		}
		q.lo, r.lo = bits.Div64(r.lo, x.lo, y.lo)
		return q, r
	}
	// The quotient fits a word. Dividing x/2 by the leading 64 bits of y cannot
	// overflow, and yields either the quotient or one more.
	shift := bits.LeadingZeros64(y.hi)
	estimate, _ := bits.Div64(x.hi>>1, x.hi<<63|x.lo>>1, y.hi<<shift|y.lo>>(64-shift))
	q.lo = max(estimate>>(63-shift), 1) - 1
	product, _ := y.mul(q)
	if r = x.sub(product); r.cmp(y) >= 0 {
		q.lo, r = q.lo+1, r.sub(y)
	}
	return q, r
}

func (x uint128) appendDigits(dst []byte) []byte {
	if x.hi == 0 {
		return strconv.AppendUint(dst, x.lo, 10)
	}
	var words [2]uint64
	n := 0
	for ; x.hi != 0; n++ {
		var r uint128
		x, r = x.quoRem(pow10[wordDigits])
		words[n] = r.lo
	}
	dst = strconv.AppendUint(dst, x.lo, 10)
	for n--; n >= 0; n-- {
		dst = appendZeros(dst, wordDigits)
		for i, w := len(dst)-1, words[n]; w != 0; i, w = i-1, w/10 {
			dst[i] += byte(w % 10)
		}
	}
	return dst
}

func (x uint128) toBig(z *big.Int) {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], x.hi)
	binary.BigEndian.PutUint64(b[8:], x.lo)
	z.SetBytes(b[:])
}

func uint128FromBig(z *big.Int) uint128 {
	var b [16]byte
	z.FillBytes(b[:])
	return uint128{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}
