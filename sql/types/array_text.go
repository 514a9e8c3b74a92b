package types

import (
	"bytes"
	"strconv"

	"github.com/weirdb/weir/sql/sqlerr"
)

// literalParser reads the literal of an array, {1,NULL,"a b"} or [1:2]={1,2}, or of a map.
type literalParser struct {
	typ        Type
	text, rest []byte
}

func (t Type) parseArrayText(dst, text []byte) ([]byte, error) {
	p := literalParser{typ: t, text: text, rest: text}
	declared, err := p.bounds()
	if err != nil {
		return nil, err
	}
	if !p.take('{') {
		return nil, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	out, err := p.elements(dst, t.Elem())
	if err != nil {
		return nil, err
	}
	if len(trim(p.rest)) > 0 {
		return nil, p.malformed("Junk after closing right brace.")
	}
	if declared[0] > 0 {
		if found, regular := t.Shape(out[len(dst):]); !regular || found != declared {
			return nil, p.malformed("Specified array dimensions do not match array contents.")
		}
	}
	return out, nil
}

func (p *literalParser) malformed(detail string) error {
	what := "array"
	if p.typ.IsMap() {
		what = "map"
	}
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed %s literal: "+quoted, what, p.text).WithDetail("%s", detail)
}

func (p *literalParser) skipSpace() {
	for len(p.rest) > 0 && isSpace(p.rest[0]) {
		p.rest = p.rest[1:]
	}
}

// take skips white space, and then c if it is next.
func (p *literalParser) take(c byte) bool {
	if p.skipSpace(); len(p.rest) == 0 || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// bounds reads the lengths that may be declared before an equals sign.
func (p *literalParser) bounds() (lengths Shape, err error) {
	for i := 0; i < MaxDimensions && p.take('['); i++ {
		inside, rest, closed := bytes.Cut(p.rest, []byte("]"))
		lower, upper, both := bytes.Cut(inside, []byte(":"))
		if !both {
			lower, upper = []byte("1"), inside
		}
		first, lowerErr := strconv.Atoi(string(lower))
		last, upperErr := strconv.Atoi(string(upper))
		switch {
		case !closed || lowerErr != nil || upperErr != nil || last < first:
			return lengths, p.malformed("Array dimensions are written as [1:length].")
		case first != 1:
			return lengths, errLowerBound
		}
		lengths[i], p.rest = last, rest
	}
	if lengths[0] > 0 && !p.take('=') {
		return lengths, p.malformed(`Missing "=" after array dimensions.`)
	}
	return lengths, nil
}

func (p *literalParser) elements(dst []byte, elem Type) ([]byte, error) {
	return p.items(dst, func(dst []byte) ([]byte, error) { return p.element(dst, elem) })
}

// items reads from after an opening brace to after its closing brace.
func (p *literalParser) items(dst []byte, item func(dst []byte) ([]byte, error)) (_ []byte, err error) {
	if p.take('}') {
		return dst, nil
	}
	for {
		if dst, err = item(dst); err != nil {
			return nil, err
		}
		if p.take('}') {
			return dst, nil
		}
		if !p.take(',') {
			return nil, p.unexpected()
		}
	}
}

func (p *literalParser) unexpected() error {
	if len(p.rest) == 0 {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed(`Unexpected "` + string(bytes.Runes(p.rest[:min(4, len(p.rest))])[0]) + `" character.`)
}

func (p *literalParser) element(dst []byte, elem Type) (_ []byte, err error) {
	from := len(dst)
	if p.take('{') {
		if !elem.IsArray() {
			return nil, p.typ.WrongDimensions(sqlerr.InvalidTextRepresentation)
		}
		if dst, err = p.elements(dst, elem.Elem()); err != nil {
			return nil, err
		}
		return FinishElement(dst, from), nil
	}
	return p.scalar(dst, elem, ',')
}

// scalar reads an element that has no braces of its own, and ends at stop.
func (p *literalParser) scalar(dst []byte, t Type, stop byte) ([]byte, error) {
	from := len(dst)
	dst, bare, err := p.word(dst, stop)
	switch {
	case err != nil:
		return nil, err
	case bare && spellsNull(dst[from:]):
		return AppendElement(dst[:from], Element{Null: true}), nil
	case t.IsArray() && p.typ.IsArray():
		return nil, p.typ.WrongDimensions(sqlerr.InvalidTextRepresentation)
	}
	return t.parseElement(dst, from)
}

// parseElement reads the text dst[from:], and puts an element of a list in its place.
func (t Type) parseElement(dst []byte, from int) ([]byte, error) {
	out, err := t.ParseText(dst, dst[from:])
	if err != nil {
		return nil, err
	}
	return FinishElement(append(out[:from], out[len(dst):]...), from), nil
}

// word appends the text of an element. It is bare if it has no quotes or escapes.
func (p *literalParser) word(dst []byte, stop byte) (_ []byte, bare bool, err error) {
	inQuotes := p.take('"')
	from, end, bare := len(dst), len(dst), !inQuotes // end leaves out trailing white space
	for ; len(p.rest) > 0; p.rest = p.rest[1:] {
		switch c := p.rest[0]; {
		case c == '\\' && len(p.rest) > 1:
			p.rest = p.rest[1:]
			dst, end, bare = append(dst, p.rest[0]), len(dst)+1, false
		case inQuotes && c == '"':
			p.rest = p.rest[1:]
			return dst, false, nil
		case !inQuotes && (c == stop || c == '}') && end > from:
			return dst[:end], bare, nil
		case !inQuotes && (c == ',' || c == '}' || c == '{' || c == '"'):
			return nil, false, p.unexpected()
		default:
			if dst = append(dst, c); !isSpace(c) {
				end = len(dst)
			}
		}
	}
	return nil, false, p.unexpected()
}
