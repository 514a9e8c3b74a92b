package pattern

import (
	"bytes"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/expr/internal/regex"
	"github.com/weirdb/weir/sql/sqlerr"
)

var errSeparators = sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")

// similarToRegexp rewrites a pattern of SIMILAR TO. Up to two escaped double
// quotes divide it, and the middle part becomes the one group.
func similarToRegexp(dst []byte, r fn.Row) ([]byte, error) {
	source, escape := r.Raw(0), []byte(`\`)
	if len(r.Args) > 1 {
		escape = r.Raw(1)
	}
	if utf8.RuneCount(escape) > 1 {
		return nil, errLongEscape
	}
	next := func() (c []byte) {
		size := strs.SkipCharacters(source, 1)
		c, source = source[:size], source[size:]
		return c
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	var open brackets
	for dst = append(dst, "^(?:"...); len(source) > 0; {
		switch c := next(); {
		case !bytes.Equal(c, escape):
			dst = open.appendPlain(dst, c)
		case len(source) == 0:
		case source[0] != '"' || open.depth > 0:
			dst, open.members = append(append(dst, '\\'), next()...), true
		case len(separators) == 0:
			return nil, errSeparators
		default:
			dst, separators, source = append(dst, separators[0]...), separators[1:], source[1:]
		}
	}
	return append(dst, ")$"...), nil
}

// brackets follows a bracket expression, in which wildcards are plain characters.
type brackets struct {
	depth            int
	negated, members bool
}

func (b *brackets) appendPlain(dst, c []byte) []byte {
	switch inside := b.depth > 0; {
	case c[0] == '\\':
		dst, b.members = append(dst, '\\'), true
	case c[0] == '[':
		*b = brackets{depth: b.depth + 1, members: inside}
	case inside && c[0] == ']' && b.members:
		b.depth--
	case inside && c[0] == '^' && !b.negated:
		b.negated = true
	case inside:
		b.members = true
	case c[0] == '%':
		return append(dst, ".*"...)
	case c[0] == '_':
		return append(dst, '.')
	case c[0] == '(':
		return append(dst, "(?:"...)
	case c[0] == '.' || c[0] == '^' || c[0] == '$':
		dst = append(dst, '\\')
	}
	return append(dst, c...)
}

// similarSubstring is substring(text SIMILAR pattern ESCAPE escape).
func similarSubstring() fn.RowFunc {
	var source []byte
	s := &search{}
	compile := fn.Remembering(func(source []byte) (*regex.Regex, error) { return regex.Compile(source, regex.Options{}) })
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		if source, err = similarToRegexp(source[:0], r.From(1)); err != nil {
			return nil, err
		}
		re, err := compile(source)
		if err != nil {
			return nil, err
		}
		return s.run(dst, re, r, firstGroup)
	}
}
