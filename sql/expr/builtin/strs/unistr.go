package strs

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
)

var (
	errUnicodeEscape = sqlerr.New(sqlerr.SyntaxError, "invalid Unicode escape").WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	errSurrogates    = sqlerr.New(sqlerr.SyntaxError, "invalid Unicode surrogate pair")
)

func unescapeUnicode(dst []byte, r fn.Row) (_ []byte, err error) {
	for s := r.Raw(0); len(s) > 0; {
		if s[0] != '\\' {
			dst, s = append(dst, s[0]), s[1:]
			continue
		}
		if len(s) > 1 && s[1] == '\\' {
			dst, s = append(dst, '\\'), s[2:]
			continue
		}
		var c, low rune
		if c, s, err = codePoint(s[1:]); err != nil {
			return nil, err
		}
		if utf16.IsSurrogate(c) {
			if len(s) > 0 && s[0] == '\\' {
				low, s, _ = codePoint(s[1:]) // which is 0, and no half, if it fails
			}
			if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
				return nil, errSurrogates
			}
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}

// codePoint reads what follows the backslash of an escape.
func codePoint(s []byte) (c rune, rest []byte, err error) {
	digits := 4
	if len(s) > 0 {
		switch s[0] {
		case 'u':
			s = s[1:]
		case '+':
			s, digits = s[1:], 6
		case 'U':
			s, digits = s[1:], 8
		}
	}
	n, err := strconv.ParseUint(string(s[:min(digits, len(s))]), 16, 32)
	switch {
	case err != nil || len(s) < digits:
		return 0, nil, errUnicodeEscape
	case n == 0 || n > utf8.MaxRune:
		return 0, nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid Unicode code point: %04X", n)
	}
	return rune(n), s[digits:], nil
}
