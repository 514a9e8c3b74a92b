package types

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/weirdb/weir/sql/sqlerr"
)

func floatBehavior[T float32 | float64](name string) behavior {
	return behavior{
		parseText: parser(func(text []byte) (T, error) {
			v, err := parseFloat(text, name, bitsOf[T]())
			return T(v), err
		}),
		appendText:   printer(func(dst []byte, v T) []byte { return appendFloat(dst, float64(v), bitsOf[T]()) }),
		parseBinary:  infallible(appendSwapped),
		appendBinary: appendSwapped,
		// cmp.Compare puts NaN first. Negating and swapping moves only NaN.
		compare: func(a, b []byte) int { return cmp.Compare(-Load[T](b), -Load[T](a)) },
	}
}

func parseFloat(text []byte, name string, size int) (float64, error) {
	number := trim(text)
	if bytes.EqualFold(number, []byte("-NaN")) { // strconv takes no sign here
		return math.Float64frombits(0xfff8 << 48), nil
	}
	v, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(number), len(number)), size)
	switch {
	case errors.Is(err, strconv.ErrSyntax) || bytes.IndexByte(number, '_') >= 0:
		return 0, invalidSyntax(name, text)
	case err != nil || v == 0 && !spellsZero(number):
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, quoted+" is out of range for type %s", text, name)
	case v != v:
		return math.Float64frombits(0x7ff8 << 48), nil // the NaN that PostgreSQL sends
	}
	return v, nil
}

// spellsZero tells a zero from a number too small to be anything else.
func spellsZero(number []byte) bool {
	rest := bytes.TrimLeft(number, "+-0.xX")
	return len(rest) == 0 || rest[0]|0x20 == 'e' || rest[0]|0x20 == 'p'
}

// appendFloat prints the fewest digits that identify v.
func appendFloat(dst []byte, v float64, size int) []byte {
	plainBelow, significand := 1e15, 53
	smallest := 1e-4
	if size == 32 {
		plainBelow, significand, smallest = 1e6, 24, float64(float32(smallest))
	}
	switch magnitude := math.Abs(v); {
	case v != v:
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size == 32 && magnitude == 0x1p-12:
		// Two shortest forms tie. Go takes the greater, PostgreSQL the even one.
		return strconv.AppendFloat(dst, v, 'f', 11, size)
	case v == 0 || smallest <= magnitude && magnitude < plainBelow:
		return strconv.AppendFloat(dst, v, 'f', -1, size)
	}
	// Go settles for digits that lie halfway to the next float, if a reader that
	// rounds to even gets v back. PostgreSQL prints more.
	for decimals := -1; ; {
		out := strconv.AppendFloat(dst, v, 'e', decimals, size)
		var halfway bool
		if decimals, halfway = isHalfway(out[len(dst):], significand); !halfway {
			return out
		}
	}
}

// isHalfway reports whether a whole number in exponent notation needs exactly
// one bit more than a significand has. It also counts the number's digits.
func isHalfway(number []byte, significand int) (digits int, halfway bool) {
	mantissa, exponent, _ := bytes.Cut(number, []byte("e"))
	var n uint64
	for _, c := range mantissa {
		if c >= '0' {
			n, digits = n*10+uint64(c-'0'), digits+1
		}
	}
	power, _ := strconv.Atoi(string(exponent))
	// Powers of two go into a float's exponent, so of each ten only five counts.
	n >>= bits.TrailingZeros64(n)
	for power -= digits - 1; power > 0 && bits.Len64(n) <= significand; power-- {
		n *= 5
	}
	return digits, power == 0 && bits.Len64(n) == significand+1
}
