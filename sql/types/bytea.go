package types

import (
	"bytes"
	"encoding/hex"

	"github.com/weirdb/weir/sql/sqlerr"
)

var byteaBehavior = behavior{
	parseText: func(dst, text []byte) ([]byte, error) {
		if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
			return parseHex(dst, digits)
		}
		return parseEscaped(dst, text)
	},
	appendText:   func(dst, raw []byte) []byte { return hex.AppendEncode(append(dst, `\x`...), raw) },
	parseBinary:  infallible(appendSame),
	appendBinary: appendSame,
	compare:      bytes.Compare,
}

// parseHex reads pairs of digits, with any white space between the pairs.
func parseHex(dst, digits []byte) ([]byte, error) {
	var pair byte
	half := false
	for i, c := range digits {
		switch digit := hexValue(c); {
		case digit < 16 && half:
			dst, half = append(dst, pair|digit), false
		case digit < 16:
			pair, half = digit<<4, true
		case half || c != ' ' && c != '\n' && c != '\t' && c != '\r':
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%.1s"`, digits[i:])
		}
	}
	if half {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return dst, nil
}

// parseEscaped reads bytes as they stand, but for \\ and octal \ooo.
func parseEscaped(dst, text []byte) ([]byte, error) {
	for {
		plain, rest, found := bytes.Cut(text, []byte(`\`))
		switch dst = append(dst, plain...); {
		case !found:
			return dst, nil
		case len(rest) >= 1 && rest[0] == '\\':
			dst, text = append(dst, '\\'), rest[1:]
		case len(rest) >= 3 && rest[0]-'0' < 4 && rest[1]-'0' < 8 && rest[2]-'0' < 8:
			dst, text = append(dst, (rest[0]-'0')<<6|(rest[1]-'0')<<3|(rest[2]-'0')), rest[3:]
		default:
			return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}
