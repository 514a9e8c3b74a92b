package decimal

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
)

// PostgreSQL's binary format is a run of big-endian 16-bit words: the number of
// groups, the weight of the first, the class, the scale, and then the groups.
const wireHeader = 8

var wireClasses = [...]uint16{positive: 0, negative: 0x4000, positiveInf: 0xd000, negativeInf: 0xf000, nan: 0xc000}

// AppendWire appends d in PostgreSQL's binary format.
func (d Decimal) AppendWire(dst []byte) []byte {
	var buffer [smallDigits + 2*groupDigits]byte
	digits, weight := buffer[:0], 0
	if d.IsFinite() && !d.isZero() {
		exponent := d.exponent()
		weight = (exponent - 1) >> 2
		digits = d.appendDigits(appendZeros(digits, -exponent&(groupDigits-1)))
		digits = bytes.TrimRight(digits, "0")
		digits = appendZeros(digits, -len(digits)&(groupDigits-1))
	}
	for _, word := range [...]uint16{uint16(len(digits) / groupDigits), uint16(weight), wireClasses[d.class], uint16(d.scale)} {
		dst = binary.BigEndian.AppendUint16(dst, word)
	}
	for ; len(digits) > 0; digits = digits[groupDigits:] {
		dst = binary.BigEndian.AppendUint16(dst, uint16(fromDigits(positive, digits[:groupDigits], 0).small.lo))
	}
	return dst
}

// ParseWire reads PostgreSQL's binary format. It drops digits beyond the scale.
func ParseWire(b []byte) (Decimal, error) {
	word := func(i int) uint16 { return binary.BigEndian.Uint16(b[2*i:]) }
	if len(b) < wireHeader || len(b) != wireHeader+2*int(word(0)) {
		return Decimal{}, wireError("length")
	}
	groups, weight, scale := int(word(0)), int(int16(word(1))), int(word(3))
	found := slices.Index(wireClasses[:], word(2))
	switch {
	case found < 0:
		return Decimal{}, wireError("sign")
	case scale > MaxScale:
		return Decimal{}, wireError("scale")
	case class(found) > negative:
		return Decimal{class: class(found)}, nil
	}
	var buffer [2 * smallDigits]byte
	digits := buffer[:0]
	for i := range groups {
		g := word(wireHeader/2 + i)
		if g >= groupBase {
			return Decimal{}, wireError("digit")
		}
		digits = append(digits, '0'+byte(g/1000), '0'+byte(g/100%10), '0'+byte(g/10%10), '0'+byte(g%10))
	}
	return fromDigits(class(found), digits, (groups-weight-1)*groupDigits).Trunc(scale), nil
}

func wireError(part string) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}
