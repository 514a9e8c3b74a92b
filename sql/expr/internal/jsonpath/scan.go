package jsonpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// scanner cuts a path into tokens. The first error sticks and drops the rest of the text.
type scanner struct {
	rest string
	err  error
}

const (
	spaces = " \t\n\r\f"
	// wordEnds has the characters that an unquoted name cannot hold.
	wordEnds = spaces + `?%$.[]{}()|&!=<>@#,*:-+/\"`
)

var (
	numberToken = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
	escapeToken = regexp.MustCompile(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\}|(?s:([^xu])))`)
)

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.rest, s.err = "", err
	}
}

func (s *scanner) unexpected() {
	if s.skipSpace(); s.rest == "" {
		s.fail(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	} else {
		s.fail(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%.20s" of jsonpath input`, s.rest))
	}
}

// skipSpace passes white space and comments.
func (s *scanner) skipSpace() {
	for s.rest = strings.TrimLeft(s.rest, spaces); strings.HasPrefix(s.rest, "/*"); s.rest = strings.TrimLeft(s.rest, spaces) {
		_, after, closed := strings.Cut(s.rest[len("/*"):], "*/")
		if !closed {
			return
		}
		s.rest = after
	}
}

// take passes a symbol if it is next.
func (s *scanner) take(symbol string) (found bool) {
	s.skipSpace()
	s.rest, found = strings.CutPrefix(s.rest, symbol)
	return found
}

// takeAny passes the first of the symbols that is next, and returns it.
func (s *scanner) takeAny(symbols ...string) string {
	for _, symbol := range symbols {
		if s.take(symbol) {
			return symbol
		}
	}
	return ""
}

func (s *scanner) require(ok bool) {
	if !ok {
		s.unexpected()
	}
}

// word returns the unquoted name with which the rest begins, without passing it.
func (s *scanner) word() string {
	if end := strings.IndexAny(s.rest, wordEnds); end >= 0 {
		return s.rest[:end]
	}
	return s.rest
}

// keyword passes a word if it is next, in any letter case.
func (s *scanner) keyword(word string) bool {
	s.skipSpace()
	found := strings.EqualFold(s.word(), word)
	if found {
		s.rest = s.rest[len(s.word()):]
	}
	return found
}

// name reads a word or a string that follows at once, if there is one.
func (s *scanner) name() (name []byte, found bool) {
	if strings.HasPrefix(s.rest, `"`) {
		return s.quoted(), true
	}
	word := s.word()
	s.rest = s.rest[len(word):]
	return []byte(word), word != ""
}

// number reads a number, or returns "".
func (s *scanner) number() string {
	s.skipSpace()
	text := numberToken.FindString(s.rest)
	if s.rest = s.rest[len(text):]; text != "" && s.word() != "" {
		s.unexpected()
	}
	return text
}

// quoted reads a string, which has JavaScript's escapes.
func (s *scanner) quoted() []byte {
	s.require(s.take(`"`))
	var runes []rune
	for s.err == nil && !strings.HasPrefix(s.rest, `"`) {
		r, size := utf8.DecodeRuneInString(s.rest)
		if r == '\\' {
			r, size = s.escape()
		}
		if n := len(runes) - 1; n >= 0 && utf16.DecodeRune(runes[n], r) != utf8.RuneError {
			runes, r = runes[:n], utf16.DecodeRune(runes[n], r)
		}
		runes, s.rest = append(runes, r), s.rest[size:]
		s.require(size > 0)
	}
	for _, r := range runes {
		if r == 0 || !utf8.ValidRune(r) {
			s.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath").WithDetail("Text cannot hold the character U+%04X.", r))
		}
	}
	s.take(`"`)
	return []byte(string(runes))
}

// escape decodes the escape that is next. Its size is 0 if it is malformed.
func (s *scanner) escape() (r rune, size int) {
	parts := escapeToken.FindStringSubmatch(s.rest)
	if parts == nil {
		return 0, 0
	}
	if parts[4] == "" {
		code, _ := strconv.ParseInt(parts[1]+parts[2]+parts[3], 16, 32)
		return rune(code), len(parts[0])
	}
	r, _ = utf8.DecodeRuneInString(parts[4])
	if i := strings.IndexRune("bfnrtv", r); i >= 0 {
		r = rune("\b\f\n\r\t\v"[i])
	}
	return r, len(parts[0])
}
