package decimal

import (
	"encoding/binary"
	"slices"
)

// AppendUnscaled appends a finite value's digits without their point, as the shortest two's
// complement of at least width bytes, with its high byte first. That is how Java writes a BigInteger.
func (d Decimal) AppendUnscaled(dst []byte, width int) []byte {
	from := len(dst)
	if dst = append(dst, make([]byte, max(width, 1))...); d.large != nil {
		dst = append(dst, d.large.Bytes()...)
	} else {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, d.small.hi), d.small.lo)
	}
	if d.class == negative {
		for i, carry := len(dst)-1, true; i >= from; i-- {
			if dst[i] = ^dst[i]; carry {
				dst[i]++
				carry = dst[i] == 0
			}
		}
	}
	first := from
	for first+max(width, 1) < len(dst) && dst[first] == byte(int8(dst[first+1])>>7) {
		first++
	}
	return slices.Delete(dst, from, first)
}
