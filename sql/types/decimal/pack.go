package decimal

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// The packed form is what a column holds and what is stored, so it cannot
// change. Its container knows its length.
//
//	header       1 byte: the sign in bit 7, and a scale or a tag below it
//	scale        2 bytes, little-endian, only after tagLongScale
//	coefficient  the remaining bytes, little-endian, without high zero bytes
const (
	tagLongScale = 125
	tagInf       = 126
	tagNaN       = 127
	signShift    = 7
)

// Pack appends the packed form of d. It may overwrite dst's spare capacity.
func (d Decimal) Pack(dst []byte) []byte {
	sign := byte(d.class&signBit) << signShift
	switch {
	case d.IsNaN():
		return append(dst, tagNaN)
	case d.IsInf():
		return append(dst, sign|tagInf)
	case d.scale < tagLongScale:
		dst = append(dst, sign|byte(d.scale))
	default:
		dst = binary.LittleEndian.AppendUint16(append(dst, sign|tagLongScale), uint16(d.scale))
	}
	start := len(dst)
	if d.large != nil {
		dst = append(dst, d.large.Bytes()...)
		slices.Reverse(dst[start:])
		return dst
	}
	dst = binary.LittleEndian.AppendUint64(dst, d.small.lo)
	if d.small.hi != 0 {
		dst = binary.LittleEndian.AppendUint64(dst, d.small.hi)
	}
	return dst[:start+(d.small.bitLen()+7)/8]
}

// Unpack reads what Pack wrote, and keeps no reference to it. The empty bytes
// of a NULL read as 0.
func Unpack(raw []byte) Decimal {
	if len(raw) == 0 {
		return Decimal{}
	}
	d := Decimal{class: class(raw[0] >> signShift), scale: int32(raw[0] &^ (1 << signShift))}
	raw = raw[1:]
	if d.scale >= tagLongScale {
		switch d.scale {
		case tagNaN:
			return NaN()
		case tagInf:
			return Decimal{class: positiveInf | d.class}
		}
		d.scale, raw = int32(binary.LittleEndian.Uint16(raw)), raw[2:]
	}
	switch {
	case len(raw) <= 8:
		d.small.lo = loadWord(raw)
	case len(raw) <= 16:
		d.small = uint128{loadWord(raw[8:]), binary.LittleEndian.Uint64(raw)}
	default:
		bigEndian := slices.Clone(raw)
		slices.Reverse(bigEndian)
		d.large = new(big.Int).SetBytes(bigEndian)
	}
	return d
}

// loadWord reads up to 8 little-endian bytes with loads that may overlap.
func loadWord(b []byte) uint64 {
	switch n := len(b); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4))
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
	}
	return 0
}

// A key is stored too. That of a positive number 0.ddd × 10^exponent, where the
// digits neither start nor end with 0, is
//
//	tag       keyExponent + exponent, or keyTiny or keyHuge where that is beyond them
//	exponent  3 bytes, big-endian and biased, only after keyTiny or keyHuge
//	digits    a byte for each pair: twice its value, plus 1 unless it is the last
//
// and that of a negative number or infinity is the complement of its opposite's.
const (
	keyZero     = 0x80
	keyTiny     = 0x81
	keyExponent = 0xb0
	keyHuge     = 0xfd
	keyInf      = 0xfe
	keyNaN      = 0xff
	keyBias     = 1 << 23
)

// AppendKey appends bytes that sort as the values do. Equal values have equal
// keys whatever their scales, and no key is a prefix of another.
func (d Decimal) AppendKey(dst []byte) []byte {
	start := len(dst)
	switch {
	case d.IsNaN():
		return append(dst, keyNaN)
	case d.isZero():
		return append(dst, keyZero)
	case d.IsInf():
		dst = append(dst, keyInf)
	default:
		dst = d.appendMagnitudeKey(dst)
	}
	if d.class&signBit != 0 {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func (d Decimal) appendMagnitudeKey(dst []byte) []byte {
	var buffer [smallDigits + 2]byte
	digits := d.appendDigits(buffer[:0])
	exponent := len(digits) - d.Scale()
	if tag := min(max(keyExponent+exponent, keyTiny), keyHuge); tag == keyTiny || tag == keyHuge {
		dst = binary.BigEndian.AppendUint32(dst, uint32(tag<<24|(exponent+keyBias)))
	} else {
		dst = append(dst, byte(tag))
	}
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	digits = appendZeros(digits, len(digits)%2)
	for i := 0; i < len(digits); i += 2 {
		dst = append(dst, 2*(10*(digits[i]-'0')+digits[i+1]-'0')+1)
	}
	dst[len(dst)-1]--
	return dst
}
