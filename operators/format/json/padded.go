package json

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	// vectorBytes is how much of a string is scanned in one step, where the processor can.
	vectorBytes = 32
	// padding is the number of bytes that can be read after a record. The first is zero.
	padding = vectorBytes

	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// padded reads the scanner's record without bounds checks, and takes
// one register where a slice takes three. That is safe because no token contains
// a zero byte: every scan stops at the padding, so an offset is at most the
// record's length, and nothing reads further ahead than the padding is long.
type padded struct{ start unsafe.Pointer }

func (p padded) pointer(at int) *byte { return (*byte)(unsafe.Add(p.start, at)) }

func (p padded) byte(at int) byte { return *p.pointer(at) }

func (p padded) word(at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p.start, at))[:])
}

// has reports whether a literal of at most eight bytes is at an offset.
func (p padded) has(at int, literal string) bool {
	return unsafe.String((*byte)(unsafe.Add(p.start, at)), len(literal)) == literal
}

// skipPlain finds the next quote, backslash, control character or byte beyond ASCII.
func (p padded) skipPlain(at int) int {
	if hasVectors {
		return at + countPlain(p.pointer(at))
	}
	return p.skipPlainWords(at)
}

// skipPlainWords is skipPlain, eight bytes at a time.
func (p padded) skipPlainWords(at int) int {
	for ; ; at += 8 {
		// Flipping bit 1 makes a quote the byte just above the control
		// characters, so that one subtraction finds them all. A borrow can set
		// a false flag only above a true one.
		w := p.word(at)
		if found := ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones) | w) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
}

// maxDigits is the number of digits that always fit an int64.
const maxDigits = 18

var powersOfTen = [maxDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// digits reads up to eight digits, without a branch.
func (p padded) digits(at int) (value uint64, count int) {
	w := p.word(at) ^ '0'*ones
	count = bits.TrailingZeros64((w|(w+0x76*ones))&highs) >> 3
	// Drop what follows the digits, then join neighbours: pairs, fours, eights.
	w = w << uint(64-8*count) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32, count
}

// decimal reads a number as n × 10^-scale. end is 0 unless the number is valid,
// has no exponent and has at most maxDigits.
func (p padded) decimal(at int) (n int64, scale, end int) {
	sign := int64(1)
	if p.byte(at) == '-' {
		sign, at = -1, at+1
	}
	var value uint64
	point := 0
	for end = at; ; {
		more, count := p.digits(end)
		value, end = value*powersOfTen[count]+more, end+count
		if p.byte(end) == '.' && point == 0 {
			point, end = end, end+1
		} else if count < 8 {
			break
		}
	}
	whole := end - at
	if point != 0 {
		if whole, scale = point-at, end-point-1; scale == 0 {
			return 0, 0, 0
		}
	}
	if whole == 0 || whole > 1 && p.byte(at) == '0' || whole+scale > maxDigits || p.byte(end)|0x20 == 'e' {
		return 0, 0, 0
	}
	return sign * int64(value), scale, end
}

// minuteBytes is the length of YYYY-MM-DD HH:MM.
const minuteBytes = 16

// seconds reads the rest of a timestamp's string after its minute, if that is :SS[.ffffff][Z]
// and the quote. It returns that as µs, and the offset after it or 0.
func (p padded) seconds(at int) (micros int64, end int) {
	tens, units := p.byte(at+1)-'0', p.byte(at+2)-'0'
	if p.byte(at) != ':' || tens > 5 || units > 9 {
		return 0, 0
	}
	if micros, end = int64(10*tens+units)*1e6, at+3; p.byte(end) == '.' {
		fraction, count := p.digits(end + 1)
		if count == 0 || count > 6 {
			return 0, 0
		}
		micros, end = micros+int64(fraction*powersOfTen[6-count]), end+1+count
	}
	if p.byte(end) == 'Z' {
		end++
	}
	if p.byte(end) != '"' {
		return 0, 0
	}
	return micros, end + 1
}
