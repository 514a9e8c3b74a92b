package jsonb

import (
	"bytes"
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
)

var errNUL error = sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)

// errSyntax stands for an error that is worded only if somebody will read it.
var errSyntax = errors.New("invalid JSON")

// parser reads JSON as RFC 8259 defines it.
type parser struct {
	text  []byte
	at    int
	start int // of the result in dst
	// expected is what was missing at the place of an errSyntax.
	expected string
	// uniqueKeys makes a repeated key an errSyntax.
	uniqueKeys bool
}

// Parse appends the value of a JSON text.
func Parse(dst, text []byte) ([]byte, error) {
	p := parser{text: text, start: len(dst)}
	dst, err := p.document(dst)
	if !errors.Is(err, errSyntax) {
		return dst, err
	}
	e := sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json")
	if p.at >= len(text) {
		return nil, e.WithDetail("The input string ended unexpectedly.")
	}
	return nil, e.WithDetail("Expected %s at byte %d, but found %.20q.", p.expected, p.at+1, text[p.at:])
}

// Try is Parse for a caller that only asks whether the text is JSON and, if
// uniqueKeys is set, whether no object in it repeats a key.
func Try(dst, text []byte, uniqueKeys bool) ([]byte, bool) {
	p := parser{text: text, start: len(dst), uniqueKeys: uniqueKeys}
	out, err := p.document(dst)
	if err != nil {
		return dst, false
	}
	return out, true
}

func (p *parser) document(dst []byte) ([]byte, error) {
	dst, err := p.value(dst, 0)
	if p.peek(); err == nil && p.at < len(p.text) {
		return p.fail("the end of the input")
	}
	return dst, err
}

func (p *parser) fail(expected string) ([]byte, error) {
	p.expected = expected
	return nil, errSyntax
}

// peek passes white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// take passes s if it is next.
func (p *parser) take(s string) bool {
	found := len(p.text)-p.at >= len(s) && string(p.text[p.at:p.at+len(s)]) == s
	if found {
		p.at += len(s)
	}
	return found
}

func (p *parser) value(dst []byte, depth int) ([]byte, error) {
	if len(dst)-p.start > MaxBytes {
		return nil, ErrSize
	}
	switch c := p.peek(); {
	case c == '"':
		return p.string(dst)
	case c == '-' || c-'0' <= 9:
		return p.number(dst)
	case c == '[':
		return p.container(dst, Array, "]", depth+1)
	case c == '{':
		return p.container(dst, Object, "}", depth+1)
	case p.take("null"):
		return AppendNull(dst), nil
	case p.take("true"), p.take("false"):
		return AppendBool(dst, c == 't'), nil
	}
	return p.fail("a value")
}

func (p *parser) container(dst []byte, kind Kind, closer string, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, errDepth
	}
	from, count := len(dst), 0
	p.at++
	for p.peek(); !p.take(closer); p.peek() {
		if count++; count > 1 && !p.take(",") {
			return p.fail("a comma or a closing bracket")
		}
		if kind == Object {
			if dst, err = p.key(dst); err != nil {
				return nil, err
			}
		}
		if dst, err = p.value(dst, depth); err != nil {
			return nil, err
		}
	}
	if kind == Array {
		return FinishArray(dst, from)
	}
	if dst, err = FinishObject(dst, from); err == nil && p.uniqueKeys && Value(dst[from:]).Len() < count {
		return p.fail("unique keys")
	}
	return dst, err
}

func (p *parser) key(dst []byte) ([]byte, error) {
	if p.peek() != '"' {
		return p.fail("a key in double quotes")
	}
	dst, err := p.string(dst)
	if err == nil && (p.peek() != ':' || !p.take(":")) {
		return p.fail("a colon")
	}
	return dst, err
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && p.text[p.at]-'0' <= 9 {
		p.at++
	}
	return p.at > start
}

func (p *parser) number(dst []byte) ([]byte, error) {
	start := p.at
	p.take("-")
	if !p.take("0") && !p.digits() || p.take(".") && !p.digits() {
		return p.fail("a digit")
	}
	if p.take("e") || p.take("E") {
		if _ = p.take("+") || p.take("-"); !p.digits() {
			return p.fail("a digit")
		}
	} else if text := p.text[start:p.at]; len(text) <= decimal.MaxScale && !bytes.HasPrefix(text, []byte("-0")) {
		return appendScalar(dst, Number, text), nil
	}
	d, err := decimal.Parse(p.text[start:p.at])
	return AppendNumber(dst, d), err
}

func (p *parser) string(dst []byte) (_ []byte, err error) {
	from := len(dst)
	for p.at++; ; {
		start, all := p.at, byte(0)
		for ; p.at < len(p.text) && !mustEscape[p.text[p.at]]; p.at++ {
			all |= p.text[p.at]
		}
		plain := p.text[start:p.at]
		switch {
		case all >= utf8.RuneSelf && !utf8.Valid(plain):
			p.at = start
			return p.fail("valid UTF-8")
		case p.take(`\`):
			if dst, err = p.escape(append(dst, plain...)); err != nil {
				return nil, err
			}
		case !p.take(`"`):
			return p.fail("a closing quote or an escaped control character")
		case len(dst) == from:
			return AppendString(dst, plain), nil
		default:
			return FinishString(append(dst, plain...), from), nil
		}
	}
}

// escape reads what follows a backslash.
func (p *parser) escape(dst []byte) ([]byte, error) {
	if !p.take("u") {
		for i := range len(shortEscapes) {
			if p.take(shortEscapes[i : i+1]) {
				return append(dst, shortEscaped[i]), nil
			}
		}
		return p.fail("a valid escape")
	}
	r := p.hex()
	switch {
	case r < 0:
		return p.fail("four hexadecimal digits")
	case r == 0:
		return nil, errNUL
	case utf16.IsSurrogate(r):
		low := rune(-1)
		if p.take(`\u`) {
			low = p.hex()
		}
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return p.fail("both halves of a surrogate pair")
		}
	}
	return utf8.AppendRune(dst, r), nil
}

// hex reads four hexadecimal digits, or returns -1.
func (p *parser) hex() (r rune) {
	for range 4 {
		if p.at == len(p.text) {
			return -1
		}
		switch c := p.text[p.at]; {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
		p.at++
	}
	return r
}
