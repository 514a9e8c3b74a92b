package regex

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

var (
	errEscape    = invalid(`invalid escape \ sequence`)
	errReference = invalid("invalid backreference number")
	errBrackets  = invalid("brackets [] not balanced")
	errRange     = invalid("invalid character range")

	// classes follow Unicode, as in a database with a UTF-8 locale.
	classes = map[string]string{
		"alpha": `\pL`, "digit": `0-9`, "alnum": `\pL0-9`, "word": `\pL0-9_`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "xdigit": `0-9A-Fa-f`,
		"space": `\t-\r\pZ`, "blank": `\t `, "punct": `\pP\pS`, "cntrl": `\p{Cc}`, "ascii": `\x00-\x7f`,
		"graph": `\pL\pM\pN\pP\pS`, "print": `\pL\pM\pN\pP\pS\p{Zs}`,
	}
	shorthands = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	controls   = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': '\x1b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

func isWord(c rune) bool { return c == '_' || c >= '0' && c <= '9' || unicode.IsLetter(c) }

// escapedAtom reads what follows a backslash outside brackets.
func (t *translator) escapedAtom() {
	digits := t.rest[:len(t.rest)-len(strings.TrimLeft(t.rest, "0123456789"))]
	if n, _ := strconv.Atoi(digits); n > 0 && digits[0] != '0' && (n <= 9 || n <= len(t.closed)) {
		if t.accept(digits); t.looking || n > len(t.closed) || !t.closed[n-1] {
			t.fail(errReference)
		}
		t.empty(mark{kind: reference, group: n})
	} else if c, class := t.escape(); class != "" {
		t.write("[" + class + "]")
	} else {
		t.character(c)
	}
}

// escape reads what follows a backslash: a character, or the inside of a class.
func (t *translator) escape() (c rune, class string) {
	if t.rest != "" && t.rest[0]-'0' <= 7 {
		return t.code(8, 1, 3), ""
	}
	empty := t.rest == ""
	switch c = t.next(); {
	case shorthands[c] != "":
		return 0, t.charged(classes[shorthands[c]])
	case shorthands[c|0x20] != "":
		return 0, t.charged(complement(classes[shorthands[c|0x20]]))
	case controls[c] != 0:
		return controls[c], ""
	case c == 'c' && t.rest != "":
		return t.next() & 0x1f, ""
	case c == 'x':
		return t.code(16, 1, maxCount), ""
	case c == 'u':
		return t.code(16, 4, 4), ""
	case c == 'U':
		return t.code(16, 8, 8), ""
	case empty || c != '_' && c < utf8.RuneSelf && isWord(c):
		t.fail(errEscape)
	}
	return c, ""
}

// charged counts a class, which may have hundreds of ranges, towards the pattern's size.
func (t *translator) charged(class string) string {
	const weight = 128
	if t.room -= weight; t.room < 0 {
		t.fail(errTooBig)
	}
	return class
}

// complement writes out the ranges that a class lacks.
func complement(class string) string {
	tree, _ := syntax.Parse("[^"+class+"]", syntax.Perl) // it is one of classes
	var out []byte
	for pair := range slices.Chunk(tree.Rune, 2) {
		out = fmt.Appendf(out, `\x{%x}-\x{%x}`, pair[0], pair[1])
	}
	return string(out)
}

// code reads the number of a character.
func (t *translator) code(base, fewest, most int) rune {
	n := 0
	for n < min(most, len(t.rest)) && strings.IndexByte("0123456789abcdef"[:base], t.rest[n]|0x20) >= 0 {
		n++
	}
	c, err := strconv.ParseInt(t.rest[:n], base, 32)
	if t.rest = t.rest[n:]; err != nil || n < fewest || c > unicode.MaxRune {
		t.fail(errEscape)
	}
	return rune(c)
}

// bracket reads what follows an opening bracket.
func (t *translator) bracket() {
	t.write("[")
	if t.accept("^") {
		if t.write("^"); t.lineDot {
			t.write(`\n`)
		}
	}
	for more := true; more; more = t.err == nil && !t.accept("]") {
		low, class := t.member()
		if !strings.HasPrefix(t.rest, "-]") && t.accept("-") {
			high, other := t.member()
			if class != "" || other != "" || high < low || strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]") {
				t.fail(errRange)
			}
			t.character(low)
			t.write("-")
			low = high
		}
		if t.write(class); class == "" {
			t.character(low)
		}
	}
	t.write("]")
}

// member reads a character or a class within brackets.
func (t *translator) member() (c rune, class string) {
	switch {
	case t.rest == "":
		t.fail(errBrackets)
	case t.accept(`\`):
		return t.escape()
	case t.accept("[:"):
		name, rest, _ := strings.Cut(t.rest, ":]")
		if t.rest, class = rest, t.charged(classes[name]); class == "" {
			t.fail(invalid("invalid character class"))
		}
	case t.accept("[.") || t.accept("[="):
		if c = t.next(); !t.accept(".]") && !t.accept("=]") {
			t.fail(sqlerr.Unsupported("a named collating element in a regular expression"))
		}
	default:
		c = t.next()
	}
	return c, class
}
