// Package pattern holds LIKE, SIMILAR TO and the functions of regular expressions.
// It is not part of weir's public API.
package pattern

import (
	"bytes"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
)

var (
	errTrailingEscape = sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	errLongEscape     = sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").
				WithHint("Escape string must be empty or one character.")
)

// Like returns the operators of LIKE and ILIKE.
func Like() fn.Family {
	t, b := fn.Text, fn.Bytea
	return fn.NewFamily("Patterns", "`~~` is `LIKE`, `~~*` is `ILIKE`, and `!` negates them. `like_escape` serves their `ESCAPE` clause. "+
		"A pattern that ends in its escape character is always an error.", []*fn.Function{
		like("~~", t, nil, true), like("!~~", t, nil, false), like("~~", b, widen, true), like("!~~", b, widen, false),
		like("~~*", t, strs.AppendLower, true), like("!~~*", t, strs.AppendLower, false),
		fn.Builder("like_escape", t.Type, likeEscape(strs.SkipCharacters), t.Type, t.Type),
		fn.Builder("like_escape", b.Type, likeEscape(func(s []byte, n int) int { return min(n, len(s)) }), b.Type, b.Type),
	})
}

// widen makes a character of each byte.
func widen(dst, s []byte) []byte {
	for _, c := range s {
		dst = utf8.AppendRune(dst, rune(c))
	}
	return dst
}

// like matches after passing both sides through convert, if there is one.
func like(name string, t fn.Typed[[]byte], convert func(dst, s []byte) []byte, wanted bool) *fn.Function {
	newFunc := func() func(s, source []byte) (bool, error) {
		var converted []byte
		var reused pattern
		compile := fn.Remembering(func(source []byte) (_ pattern, err error) {
			if convert != nil {
				converted = convert(converted[:0], source)
				source = converted
			}
			reused, err = appendPattern(reused[:0], source)
			return reused, err
		})
		return func(s, source []byte) (bool, error) {
			p, err := compile(source)
			if convert != nil {
				converted = convert(converted[:0], s)
				s = converted
			}
			return err == nil && p.matches(s) == wanted, err
		}
	}
	return fn.Checking(fn.Stateful(name, t, t, fn.Boolean, newFunc), 1,
		func(source []byte) (pattern, error) { return appendPattern(nil, source) })
}

// pattern is a LIKE pattern with its escapes removed and its wildcards replaced
// by bytes that UTF-8 never uses.
type pattern []byte

const (
	anyOne  = 0xfe
	anyMany = 0xff
)

func appendPattern(p pattern, source []byte) (pattern, error) {
	for i := 0; i < len(source); i++ {
		c := source[i]
		switch c {
		case '_':
			c = anyOne
		case '%':
			c = anyMany
		case '\\':
			if i++; i == len(source) {
				return p, errTrailingEscape
			}
			c = source[i]
		}
		p = append(p, c)
	}
	return p, nil
}

// matches never backtracks. The parts between % signs each have a fixed number
// of characters, so the earliest place for each is as good as any later one.
func (p pattern) matches(s []byte) bool {
	part, code, more := cutByte(p, anyMany)
	s, ok := cutPart(s, part)
	if !more {
		return ok && len(s) == 0
	}
	for ok {
		if part, code, more = cutByte(code, anyMany); !more {
			_, ok = cutPart(strs.LastCharacters(s, int(strs.CharacterLength(part))), part)
			return ok
		}
		s, ok = findPart(s, part)
	}
	return false
}

func cutByte(s []byte, c byte) (before, after []byte, found bool) {
	if i := bytes.IndexByte(s, c); i >= 0 {
		return s[:i], s[i+1:], true
	}
	return s, nil, false
}

// cutPart returns what follows part, if s starts with it.
func cutPart(s, part []byte) (rest []byte, ok bool) {
	for _, c := range part {
		switch {
		case len(s) > 0 && c == s[0]:
			s = s[1:]
		case len(s) > 0 && c == anyOne:
			s = s[strs.SkipCharacters(s, 1):]
		default:
			return nil, false
		}
	}
	return s, true
}

// findPart returns what follows the first match of part in s.
func findPart(s, part []byte) (rest []byte, ok bool) {
	literal, _, _ := cutByte(part, anyOne)
	for len(s) >= len(part) {
		at := bytes.Index(s, literal)
		if at < 0 {
			break
		}
		if rest, ok = cutPart(s[at+len(literal):], part[len(literal):]); ok {
			return rest, true
		}
		s = s[at+strs.SkipCharacters(s[at:], 1):]
	}
	return nil, false
}

// likeEscape rewrites a pattern to have the backslash as its escape character.
func likeEscape(skip func(s []byte, n int) int) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		source, escape := r.Raw(0), r.Raw(1)
		if skip(escape, 1) < len(escape) {
			return nil, errLongEscape
		}
		for escaped := false; len(source) > 0; {
			c := source[:skip(source, 1)]
			source = source[len(c):]
			switch {
			case !escaped && bytes.Equal(c, escape):
				dst, escaped = append(dst, '\\'), true
			case !escaped && c[0] == '\\':
				dst = append(dst, `\\`...)
			default:
				dst, escaped = append(dst, c...), false
			}
		}
		return dst, nil
	}
}
