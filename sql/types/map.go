package types

import (
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/internal/entries"
)

// The faults of a map's keys.
var (
	ErrNullKey      error = sqlerr.New(sqlerr.NullValueNotAllowed, "map keys must not be NULL")
	ErrDuplicateKey error = sqlerr.New(sqlerr.InvalidParameterValue, "map keys must be unique")
)

// MapOf returns the type of maps from key to value. Their raw bytes are a List of
// keys and values in turn. The keys ascend, so equal maps have their entries in
// one order. PostgreSQL has no such type, so to a client a map is text.
func MapOf(key, value Type) (Type, error) {
	if key != Text && key != Int16 && key != Int32 && key != Int64 {
		return Unknown, sqlerr.New(sqlerr.DatatypeMismatch, "invalid map key type: %s", key).WithHint("A map's keys are text or integers.")
	}
	d := descriptor{
		form: mapForm, name: "map(" + key.String() + "," + value.String() + ")", oid: Text.OID(),
		key: key, value: value, depth: value.describe().depth + 1,
	}
	if err := d.checkLimits(); err != nil {
		return Unknown, err
	}
	return compose(d, func(t Type) behavior {
		return behavior{
			parseText: t.parseMapText, appendText: t.appendNestedText,
			parseBinary: t.ParseText, appendBinary: t.appendNestedText,
			compare: t.compareMaps,
		}
	}), nil
}

// IsMap reports whether t came from MapOf.
func (t Type) IsMap() bool { return t.describe().form == mapForm }

// Key returns the type of a map's keys, and Unknown for other types.
func (t Type) Key() Type { return t.describe().key }

// Value returns the type of a map's values, and Unknown for other types.
func (t Type) Value() Type { return t.describe().value }

// FinishMap makes a map of type t of the keys and values dst[from:], which may be
// in any order. Of entries with one key it keeps the last, and reports that there
// were some. No key may be NULL.
func (t Type) FinishMap(dst []byte, from int) (_ []byte, duplicates bool) {
	return entries.Sort(dst, from, splitEntry, t.Key().describe().compare)
}

func splitEntry(raw []byte) (key, rest []byte) {
	list := List(raw)
	key = list.Next().Raw
	list.Next()
	return key, list
}

func (t Type) compareMaps(a, b []byte) int {
	as, bs := List(a), List(b)
	for i := 0; len(as) > 0 && len(bs) > 0; i++ {
		if order := t.Part(i).CompareElements(as.Next(), bs.Next()); order != 0 {
			return order
		}
	}
	return min(len(as), 1) - min(len(bs), 1)
}

// parseMapText reads {a:1,"b c":NULL}. Keys and values are quoted as the elements
// of an array are, but a value that is itself nested needs no quotes.
func (t Type) parseMapText(dst, text []byte) ([]byte, error) {
	p := literalParser{typ: t, text: text, rest: text}
	if !p.take('{') {
		return nil, p.malformed(`Map value must start with "{".`)
	}
	out, err := p.items(dst, p.entry)
	if err != nil {
		return nil, err
	}
	if len(trim(p.rest)) > 0 {
		return nil, p.malformed("Junk after closing right brace.")
	}
	out, duplicates := t.FinishMap(out, len(dst))
	if duplicates {
		return nil, ErrDuplicateKey
	}
	return out, nil
}

func (p *literalParser) entry(dst []byte) (_ []byte, err error) {
	from := len(dst)
	switch dst, err = p.scalar(dst, p.typ.Key(), ':'); {
	case err != nil:
		return nil, err
	case dst[from] == 0:
		return nil, ErrNullKey
	case !p.take(':'):
		return nil, p.unexpected()
	}
	if text := p.bracketed(); text != nil && p.typ.Value().IsNested() {
		p.rest = p.rest[len(text):]
		return p.typ.Value().parseElement(append(dst, text...), len(dst))
	}
	return p.scalar(dst, p.typ.Value(), ',')
}

// bracketed returns the literal of a nested value that is next, or nil. Brackets of
// the literal's own kind are in quotes wherever they are data.
func (p *literalParser) bracketed() []byte {
	if p.skipSpace(); len(p.rest) == 0 || p.rest[0] != '{' && p.rest[0] != '(' {
		return nil
	}
	opener, closer := byte('{'), byte('}')
	if p.rest[0] == '(' {
		opener, closer = '(', ')'
	}
	depth, inQuotes := 0, false
	for i := 0; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case c == '\\':
			i++
		case c == '"':
			inQuotes = !inQuotes
		case !inQuotes && c == opener:
			depth++
		case !inQuotes && c == closer:
			if depth--; depth == 0 {
				return p.rest[:i+1]
			}
		}
	}
	return nil
}
