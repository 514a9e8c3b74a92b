// Package picture has what the formats of numbers and of times share. It is not
// part of weir's public API.
package picture

import (
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// maxBytes bounds a format, whose compiled form is many times its size.
const maxBytes = 16 << 10

var errTooLong = sqlerr.New(sqlerr.ProgramLimitExceeded, "a format can have at most %d bytes", maxBytes)

// Limit returns a format, or nothing and an error if it is too long.
func Limit(format []byte) ([]byte, error) {
	if len(format) > maxBytes {
		return nil, errTooLong
	}
	return format, nil
}

// CutLiteral gives emit one character, or a quoted run, from the start of format.
func CutLiteral(format []byte, emit func(c rune, quoted bool)) (rest []byte) {
	next := func(quoted bool) {
		c, size := utf8.DecodeRune(format)
		emit(c, quoted)
		format = format[size:]
	}
	if format[0] != '"' {
		if HasPrefix(format, `\"`) {
			format = format[1:]
		}
		next(false)
		return format
	}
	for format = format[1:]; len(format) > 0 && format[0] != '"'; next(true) {
		if format[0] == '\\' && len(format) > 1 {
			format = format[1:]
		}
	}
	return format[min(1, len(format)):]
}

// HasPrefix reports whether s starts with prefix.
func HasPrefix(s []byte, prefix string) bool {
	return len(s) >= len(prefix) && string(s[:len(prefix)]) == prefix
}

// AppendOrdinal appends the suffix that makes an ordinal of some digits.
func AppendOrdinal(dst, digits []byte, upper bool) []byte {
	at := 0
	if last := len(digits) - 1; digits[last]-'0' <= 3 && (last == 0 || digits[last-1] != '1') {
		at = 2 * int(digits[last]-'0')
	}
	if upper {
		return append(dst, "THSTNDRD"[at:at+2]...)
	}
	return append(dst, "thstndrd"[at:at+2]...)
}
