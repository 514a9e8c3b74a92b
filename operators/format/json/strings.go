package json

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// escapes has the byte that each short escape stands for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

var (
	errNUL           error = sqlerr.New(sqlerr.CharacterNotInRepertoire, `text cannot hold \u0000`)
	errLoneSurrogate error = sqlerr.New(sqlerr.CharacterNotInRepertoire, "the string has half of a surrogate pair")
)

// hexRune reads four hexadecimal digits, or returns -1.
func hexRune(digits []byte) (r rune) {
	for _, c := range digits[:4] {
		switch {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// unescape appends the text between the quotes of a string that has been checked.
func unescape(dst, s []byte) ([]byte, error) {
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...), nil
		}
		if dst, s = append(dst, s[:i]...), s[i:]; s[1] != 'u' {
			dst, s = append(dst, escapes[s[1]]), s[2:]
			continue
		}
		r := hexRune(s[2:])
		if s = s[6:]; r == 0 {
			return dst, errNUL
		}
		if utf16.IsSurrogate(r) {
			if !bytes.HasPrefix(s, []byte(`\u`)) {
				return dst, errLoneSurrogate
			}
			if r, s = utf16.DecodeRune(r, hexRune(s[2:])), s[6:]; r == utf8.RuneError {
				return dst, errLoneSurrogate
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// appendCompact appends a value that has been checked, without the white space
// between its tokens, so that pretty-printing does not change a row.
func (s *scanner) appendCompact(dst []byte, at, end int) []byte {
	for at < end {
		next := at + 1
		if s.data[at] == '"' {
			next, _ = s.skipString(at)
		}
		dst, at = append(dst, s.data[at:next]...), skipSpace(s.data, next)
	}
	return dst
}
