package json

import (
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/weirdb/weir/sql/sqlerr"
)

// maxDepth bounds the nesting of objects and arrays, the record included.
const maxDepth = 1000

// scanner checks JSON's syntax. Its methods take the offset of a token and
// return the offset after it, or -1 with the fault recorded.
type scanner struct {
	data   []byte
	length int // of the record, without the padding

	faultAt  int
	expected string
}

func (s *scanner) load(record []byte) {
	var zeros [padding]byte
	s.data, s.length = append(append(s.data[:0], record...), zeros[:]...), len(record)
}

// borrow is load without the copy, for a record whose spare capacity will do as its padding.
// A Kafka record's does if it has no headers, for their count is what follows it.
func (s *scanner) borrow(record []byte) bool {
	n := len(record)
	if cap(record)-n < padding || record[:n+1][n] != 0 {
		return false
	}
	s.data, s.length = record[:n+padding], n
	return true
}

func (s *scanner) fail(at int, expected string) int {
	s.faultAt, s.expected = at, expected
	return -1
}

func (s *scanner) syntaxError() error {
	found := "the end of the record"
	if s.faultAt < s.length {
		found = fmt.Sprintf("%q", s.data[s.faultAt:min(s.faultAt+16, s.length)])
	}
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid JSON at byte %d: expected %s, found %s", s.faultAt+1, s.expected, found)
}

func (s *scanner) padded() padded { return padded{unsafe.Pointer(unsafe.SliceData(s.data))} }

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipSpace(data []byte, at int) int {
	for data[at] <= ' ' && uint64(1)<<data[at]&(1<<' '|1<<'\t'|1<<'\n'|1<<'\r') != 0 {
		at++
	}
	return at
}

// skipValue checks a value that lies within depth objects and arrays.
func (s *scanner) skipValue(at, depth int) int {
	switch s.data[at] {
	case '"':
		end, _ := s.skipString(at)
		return end
	case '{', '[':
		return s.skipNested(at, depth+1)
	case 't':
		return s.skipLiteral(at, "true")
	case 'f':
		return s.skipLiteral(at, "false")
	case 'n':
		return s.skipLiteral(at, "null")
	}
	if end := skipNumber(s.data, at); end > 0 {
		return end
	}
	return s.fail(at, "a value")
}

func (s *scanner) skipLiteral(at int, literal string) int {
	if string(s.data[at:at+len(literal)]) != literal {
		return s.fail(at, "a value")
	}
	return at + len(literal)
}

func (s *scanner) skipNested(at, depth int) int {
	if depth > maxDepth {
		return s.fail(at, fmt.Sprintf("at most %d levels of nesting", maxDepth))
	}
	data, closer := s.data, s.data[at]+2 // as '}' is to '{', so ']' is to '['
	if at = skipSpace(data, at+1); data[at] == closer {
		return at + 1
	}
	for {
		if closer == '}' {
			if _, at = s.skipKey(at); at < 0 {
				return at
			}
		}
		if at = s.skipValue(at, depth); at < 0 {
			return at
		}
		switch at = skipSpace(data, at); data[at] {
		case closer:
			return at + 1
		case ',':
			at = skipSpace(data, at+1)
		default:
			return s.fail(at, "a comma or "+string(closer))
		}
	}
}

// skipKey checks a key and its colon. It returns what is between the quotes,
// and the offset of the value.
func (s *scanner) skipKey(at int) (name []byte, value int) {
	if s.data[at] != '"' {
		return nil, s.fail(at, "a key in double quotes")
	}
	end, _ := s.skipString(at)
	if end < 0 {
		return nil, end
	}
	colon := skipSpace(s.data, end)
	if s.data[colon] != ':' {
		return nil, s.fail(colon, "a colon")
	}
	return s.data[at+1 : end-1], skipSpace(s.data, colon+1)
}

// skipString checks a string, and reports whether it has escapes.
func (s *scanner) skipString(at int) (end int, escaped bool) {
	data := s.data
	for at++; ; {
		switch at = s.padded().skipPlain(at); {
		case data[at] == '"':
			return at + 1, escaped
		case data[at] == '\\':
			size := 2
			if data[at+1] == 'u' && hexRune(data[at+2:]) >= 0 {
				size = 6
			} else if escapes[data[at+1]] == 0 {
				return s.fail(at, "a valid escape"), false
			}
			at, escaped = at+size, true
		case data[at] < ' ':
			return s.fail(at, "a closing quote or an escaped control character"), false
		}
		for data[at] >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(data[at:])
			if size == 1 {
				return s.fail(at, "valid UTF-8"), false
			}
			at += size
		}
	}
}

// skipNumber returns 0 unless a number starts at the offset.
func skipNumber(data []byte, at int) int {
	has := func(a, b byte) bool {
		if at < len(data) && (data[at] == a || data[at] == b) {
			at++
			return true
		}
		return false
	}
	digits := func() bool {
		start := at
		for at < len(data) && isDigit(data[at]) {
			at++
		}
		return at > start
	}
	has('-', '-')
	if !has('0', '0') && !digits() || has('.', '.') && !digits() {
		return 0
	}
	if has('e', 'E') {
		if has('+', '-'); !digits() {
			return 0
		}
	}
	return at
}

// describe names the kind of value that starts with a byte.
func describe(first byte) string {
	switch first {
	case '"':
		return "a string"
	case '{':
		return "an object"
	case '[':
		return "an array"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}
