package datetime

import (
	"errors"
	"math"
)

// Why a text is refused. The exported parsers turn these into SQL errors that
// quote the text.
var (
	errSyntax = errors.New("syntax")
	errField  = errors.New("field out of range")
	errOffset = errors.New("offset out of range")
)

// cursor reads the numbers and words of a text from left to right.
type cursor struct {
	text []byte
	at   int
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' <= '\r'-'\t' }

func (c *cursor) done() bool { return c.at == len(c.text) }

// peek returns the byte that many places ahead, or 0 past the end.
func (c *cursor) peek(ahead int) byte {
	if c.at+ahead < len(c.text) {
		return c.text[c.at+ahead]
	}
	return 0
}

func (c *cursor) take(b byte) bool {
	if c.peek(0) != b {
		return false
	}
	c.at++
	return true
}

// span takes the bytes that belong.
func (c *cursor) span(belongs func(byte) bool) []byte {
	start := c.at
	for !c.done() && belongs(c.text[c.at]) {
		c.at++
	}
	return c.text[start:c.at]
}

// skip passes what separates fields, and reports whether anything follows.
func (c *cursor) skip() bool {
	c.span(func(b byte) bool { return isSpace(b) || b == ',' })
	return !c.done()
}

// sign takes an optional sign, and returns -1 or 1.
func (c *cursor) sign() int64 {
	if c.take('-') {
		return -1
	}
	c.take('+')
	return 1
}

// number takes a run of digits. A value that does not fit is math.MaxInt64.
func (c *cursor) number() (value int64, digits int) {
	run := c.span(isDigit)
	for _, b := range run {
		if value > (math.MaxInt64-int64(b-'0'))/10 {
			return math.MaxInt64, len(run)
		}
		value = value*10 + int64(b-'0')
	}
	return value, len(run)
}

// clock takes the rest of H:M, H:M:S[.fraction] or M:S.fraction, given the
// first number. The minutes and seconds are returned in microseconds.
func (c *cursor) clock(first int64) (hours, micros int64, err error) {
	c.take(':')
	hours = first
	minutes, digits := c.number()
	var seconds int64
	if digits > 0 && c.take(':') {
		seconds, digits = c.number()
	} else if c.peek(0) == '.' {
		hours, minutes, seconds = 0, first, minutes
	}
	if c.take('.') {
		micros, c.at = scanMicros(c.text, c.at)
	}
	switch {
	case digits == 0 || c.peek(0) == ':' || c.peek(0) == '.':
		return 0, 0, errSyntax
	case minutes > 59 || seconds > 60:
		return 0, 0, errField
	}
	return hours, minutes*Minute + seconds*Second + micros, nil
}

// scanFraction reads the digits after a decimal point as n / 10^digits. It
// keeps as many as a float64 holds exactly.
func scanFraction(text []byte, at int) (n int64, digits, end int) {
	for ; at < len(text) && isDigit(text[at]); at++ {
		if digits < len(powersOfTen)-1 {
			n, digits = n*10+int64(text[at]-'0'), digits+1
		}
	}
	return n, digits, at
}

// scanMicros reads the fraction of a second. Excess digits round in floating
// point, which breaks ties the way PostgreSQL does.
func scanMicros(text []byte, at int) (micros int64, end int) {
	n, digits, end := scanFraction(text, at)
	if digits <= 6 {
		return n * powersOfTen[6-digits], end
	}
	return int64(math.RoundToEven(float64(n) / float64(powersOfTen[digits]) * Second)), end
}

// maxWord is the length in bytes of the longest word or zone name looked up.
const maxWord = 48

// lookUp finds a word, in any letter case, in a table with lower-case keys.
func lookUp[V any](table map[string]V, word []byte) (v V, ok bool) {
	var lower [maxWord]byte
	if len(word) > len(lower) {
		return v, false
	}
	for i, b := range word {
		if isLetter(b) {
			b |= 0x20
		}
		lower[i] = b
	}
	v, ok = table[string(lower[:len(word)])]
	return v, ok
}
