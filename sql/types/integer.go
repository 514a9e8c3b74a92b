package types

import (
	"cmp"
	"math/bits"
	"strconv"

	"github.com/weirdb/weir/sql/sqlerr"
)

type integer interface{ int16 | int32 | int64 }

func integerBehavior[T integer](name string) behavior {
	return behavior{
		parseText: parser(func(text []byte) (T, error) {
			v, err := parseInteger(text, name, bitsOf[T]())
			return T(v), err
		}),
		appendText:   printer(func(dst []byte, v T) []byte { return strconv.AppendInt(dst, int64(v), 10) }),
		parseBinary:  infallible(appendSwapped),
		appendBinary: appendSwapped,
		compare:      compareIntegers[T],
	}
}

func compareIntegers[T integer](a, b []byte) int { return cmp.Compare(Load[T](a), Load[T](b)) }

// parseInteger also reads what PostgreSQL has since version 16: the prefixes
// 0x, 0o and 0b, and single underscores before digits.
func parseInteger(text []byte, name string, size int) (int64, error) {
	digits, sign, limit := trim(text), int64(1), uint64(1)<<(size-1)-1
	if len(digits) > 0 && digits[0] == '-' {
		digits, sign, limit = digits[1:], -1, limit+1
	} else if len(digits) > 0 && digits[0] == '+' {
		digits = digits[1:]
	}
	base := uint64(10)
	if len(digits) > 2 && digits[0] == '0' {
		switch digits[1] | 0x20 {
		case 'x':
			base, digits = 16, digits[2:]
		case 'o':
			base, digits = 8, digits[2:]
		case 'b':
			base, digits = 2, digits[2:]
		}
	}
	if len(digits) == 0 || base == 10 && digits[0] == '_' {
		return 0, invalidSyntax(name, text)
	}
	var n uint64
	for i, c := range digits {
		digit := uint64(hexValue(c))
		if digit >= base {
			if c == '_' && i+1 < len(digits) && digits[i+1] != '_' {
				continue
			}
			return 0, invalidSyntax(name, text)
		}
		high, low := bits.Mul64(n, base)
		if n = low + digit; high != 0 || low > limit || n > limit {
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "value "+quoted+" is out of range for type %s", text, name)
		}
	}
	return sign * int64(n), nil
}

// hexValue returns 16 for a byte that is no hexadecimal digit.
func hexValue(c byte) byte {
	switch {
	case c-'0' <= 9:
		return c - '0'
	case (c|0x20)-'a' < 6:
		return (c | 0x20) - 'a' + 10
	}
	return 16
}
