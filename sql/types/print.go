package types

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
)

// MaxTextBytes bounds the text of an array, a struct or a map. Each level of
// nesting doubles the quotes within it, so a small value can have a huge text.
const MaxTextBytes = 64 << 20

var errTextSize error = sqlerr.New(sqlerr.ProgramLimitExceeded, "the text of a nested value exceeds %d MiB", MaxTextBytes>>20)

// Print is AppendText for a text that somebody will rely on. It refuses one that
// AppendText would cut short.
func (t Type) Print(dst, raw []byte) ([]byte, error) {
	out := t.AppendText(dst, raw)
	if len(out)-len(dst) > MaxTextBytes && t.IsNested() {
		return dst, errTextSize
	}
	return out, nil
}

func (t Type) appendNestedText(dst, raw []byte) []byte {
	return t.appendWithin(dst, raw, len(dst)+MaxTextBytes)
}

// appendWithin prints a value, and gives up once dst is longer than limit.
func (t Type) appendWithin(dst []byte, rest List, limit int) []byte {
	d := t.describe()
	if d.form == scalarForm {
		return d.appendText(dst, rest)
	}
	brackets := "{}"
	if d.form == structForm {
		brackets = "()"
	}
	dst = append(dst, brackets[0])
	for i := 0; len(rest) > 0 && len(dst) <= limit; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch d.form {
		case arrayForm:
			dst = elementStyle.append(dst, d.elem, rest.Next(), d.elem.IsArray(), limit)
		case structForm:
			dst = fieldStyle.append(dst, d.fields[i].Type, rest.Next(), false, limit)
		default:
			dst = append(keyStyle.append(dst, d.key, rest.Next(), false, limit), ':')
			value := rest.Next()
			dst = elementStyle.append(dst, d.value, value, d.value.staysBare(value), limit)
		}
	}
	return append(dst, brackets[1])
}

// staysBare reports whether a map's value needs no quotes whatever its text. A
// struct does not quote its braces, which would end the map that is around it.
func (t Type) staysBare(e Element) bool {
	return t.IsNested() && (!t.IsStruct() || !t.hasBraces(e))
}

// hasBraces reports whether any text in a value has a brace.
func (t Type) hasBraces(e Element) bool {
	if t.IsText() || t == Unknown {
		return bytes.ContainsAny(e.Raw, "{}")
	}
	for i, rest := 0, List(e.Raw); t.IsNested() && len(rest) > 0; i++ {
		if t.Part(i).hasBraces(rest.Next()) {
			return true
		}
	}
	return false
}

// A style is how a value is written inside another.
type style struct {
	null string
	// special has the characters that call for quotes.
	special string
	// quoteEscape goes before a quote that is in quotes.
	quoteEscape byte
}

const alwaysSpecial = ",\"\\ \t\n\v\f\r"

var (
	elementStyle = style{"NULL", alwaysSpecial + "{}", '\\'}
	fieldStyle   = style{"", alwaysSpecial + "()", '"'}
	keyStyle     = style{"NULL", alwaysSpecial + "{}:", '\\'}
)

func spellsNull(text []byte) bool { return bytes.EqualFold(text, []byte("NULL")) }

// append prints e. Unless it is to stay bare, it gets quotes if it could not be
// read back without them.
func (s *style) append(dst []byte, t Type, e Element, bare bool, limit int) []byte {
	if e.Null {
		return append(dst, s.null...)
	}
	from := len(dst)
	dst = t.appendWithin(dst, e.Raw, limit)
	text := dst[from:]
	if bare || len(dst) > limit || len(text) > 0 && (s.null == "" || !spellsNull(text)) && !bytes.ContainsAny(text, s.special) {
		return dst
	}
	size := len(text) + 2 + bytes.Count(text, []byte(`"`)) + bytes.Count(text, []byte(`\`))
	dst = slices.Grow(dst, size-len(text))[:from+size]
	at := len(dst) - 1
	dst[at] = '"'
	for _, c := range slices.Backward(text) {
		at--
		switch dst[at] = c; c {
		case '"':
			at--
			dst[at] = s.quoteEscape
		case '\\':
			at--
			dst[at] = c
		}
	}
	dst[from] = '"'
	return dst
}
