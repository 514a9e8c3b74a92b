package decimal

import (
	"bytes"
	"math/big"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// maxExponent is where PostgreSQL refuses an exponent, even that of a zero.
	maxExponent = 1<<30 - 1
	// maxQuoted is how many characters of bad input an error repeats.
	maxQuoted = 200
)

// Parse reads a number as PostgreSQL does: digits with an optional sign, point
// and exponent, or NaN, or an infinity. Single underscores may separate digits.
func Parse(text []byte) (Decimal, error) {
	s := trimSpace(text)
	sign, rest := cutSign(s)
	whole, rest := cutDigits(rest)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	if len(whole)+len(fraction) == 0 {
		return parseSpecial(s, text)
	}
	exponent := 0
	if len(rest) > 0 {
		var ok bool
		if exponent, ok = parseExponent(rest); !ok {
			return Decimal{}, syntaxError(text)
		}
	}
	var buffer [2 * smallDigits]byte
	digits := appendSignificant(buffer[:0], whole)
	digits = appendSignificant(digits, fraction)
	scale := len(fraction) - bytes.Count(fraction, []byte("_")) - exponent
	if exponent >= maxExponent || scale > MaxScale || len(digits) > 0 && len(digits)-scale > MaxIntegerDigits {
		return Decimal{}, errOverflow
	}
	return fromDigits(sign, digits, scale).Round(max(scale, 0)), nil
}

// fromDigits returns ±digits × 10^-scale. The scale may be out of range, for
// the caller to round.
func fromDigits(sign class, digits []byte, scale int) Decimal {
	if len(digits) > smallDigits {
		c, _ := new(big.Int).SetString(string(digits), 10)
		if sign == negative {
			c.Neg(c)
		}
		return fromBig(c, scale)
	}
	var c uint128
	head := min(len(digits), wordDigits)
	for _, digit := range digits[:head] {
		c.lo = c.lo*10 + uint64(digit-'0')
	}
	for _, digit := range digits[head:] {
		c, _ = c.mul(pow10[1])
		c, _ = c.add(uint128{lo: uint64(digit - '0')})
	}
	return fromSmall(sign, c, scale)
}

func parseSpecial(trimmed, text []byte) (Decimal, error) {
	sign, word := cutSign(trimmed)
	switch {
	case bytes.EqualFold(trimmed, []byte("nan")):
		return NaN(), nil
	case bytes.EqualFold(word, []byte("inf")) || bytes.EqualFold(word, []byte("infinity")):
		return Decimal{class: positiveInf | sign}, nil
	}
	return Decimal{}, syntaxError(text)
}

func parseExponent(s []byte) (exponent int, ok bool) {
	sign, rest := cutSign(s[1:])
	digits, rest := cutDigits(rest)
	for _, c := range digits {
		if c != '_' {
			exponent = min(exponent*10+int(c-'0'), maxExponent)
		}
	}
	if sign == negative {
		exponent = -exponent
	}
	return exponent, s[0]|0x20 == 'e' && len(digits) > 0 && len(rest) == 0
}

func syntaxError(text []byte) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation,
		`invalid input syntax for type numeric: "%.*s"`, maxQuoted, string(text))
}

func trimSpace(s []byte) []byte {
	if len(s) > 0 && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return bytes.Trim(s, " \t\n\v\f\r")
}

func cutSign(s []byte) (sign class, rest []byte) {
	switch {
	case len(s) > 0 && s[0] == '-':
		return negative, s[1:]
	case len(s) > 0 && s[0] == '+':
		return positive, s[1:]
	}
	return positive, s
}

func cutDigits(s []byte) (digits, rest []byte) {
	n := 0
	for n < len(s) && (s[n]-'0' <= 9 || s[n] == '_' && n > 0 && n+1 < len(s) && s[n+1]-'0' <= 9) {
		n++
	}
	return s[:n], s[n:]
}

// appendSignificant appends digits without underscores or leading zeros.
func appendSignificant(dst, digits []byte) []byte {
	for _, c := range digits {
		if c != '_' && (c != '0' || len(dst) > 0) {
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendText appends d as PostgreSQL prints it, with every digit of its scale.
func (d Decimal) AppendText(dst []byte) []byte {
	if d.IsNaN() {
		return append(dst, "NaN"...)
	}
	if d.class&signBit != 0 {
		dst = append(dst, '-')
	}
	if d.IsInf() {
		return append(dst, "Infinity"...)
	}
	var buffer [smallDigits + 1]byte
	digits := d.appendDigits(buffer[:0])
	whole := len(digits) - d.Scale()
	switch {
	case d.scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendZeros(append(dst, "0."...), -whole), digits...)
}

func (d Decimal) String() string { return string(d.AppendText(nil)) }

// appendDigits appends the coefficient in decimal.
func (d Decimal) appendDigits(dst []byte) []byte {
	if d.large != nil {
		return append(dst, d.large.String()...)
	}
	return d.small.appendDigits(dst)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
