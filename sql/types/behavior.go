package types

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/weirdb/weir/sql/sqlerr"
)

// ParseText reads a value as PostgreSQL does and appends its raw bytes. Like
// ParseBinary and Fit, it returns dst as it was if it fails.
func (t Type) ParseText(dst, text []byte) ([]byte, error) {
	out, err := t.describe().parseText(dst, text)
	if err != nil {
		// An error quotes the text, which must not carry bad bytes to a client.
		return dst, cmp.Or(checkText(text), err)
	}
	return out, nil
}

// AppendText prints a value as PostgreSQL does. See Print.
func (t Type) AppendText(dst, raw []byte) []byte { return t.describe().appendText(dst, raw) }

// ParseBinary reads the protocol's binary format and appends the raw bytes.
func (t Type) ParseBinary(dst, wire []byte) ([]byte, error) {
	d := t.describe()
	if d.width != 0 && len(wire) != d.width {
		return dst, sqlerr.New(sqlerr.InvalidBinaryRepresentation,
			"incorrect binary data format: type %s takes %d bytes, not %d", d.name, d.width, len(wire))
	}
	out, err := d.parseBinary(dst, wire)
	if err != nil {
		return dst, err
	}
	return out, nil
}

// AppendBinary appends a value in the protocol's binary format. See CheckBinary.
func (t Type) AppendBinary(dst, raw []byte) []byte { return t.describe().appendBinary(dst, raw) }

// Compare returns -1, 0 or +1 for the SQL order of two values. Text is in the
// order of its bytes. NaN equals itself and follows every number.
func (t Type) Compare(a, b []byte) int { return t.describe().compare(a, b) }

// Fit appends a value as narrowed by m. Text that is too long is an error,
// unless the cast is explicit or the excess is all spaces. To narrow a value in
// place, let dst end where raw begins.
func (t Type) Fit(dst, raw []byte, m Modifier, explicit bool) ([]byte, error) {
	fit := t.describe().fit
	if !m.Set || fit == nil {
		return append(dst, raw...), nil
	}
	out, err := fit(dst, raw, m, explicit)
	if err != nil {
		return dst, err
	}
	return out, nil
}

// Format returns the type's name with its modifier.
func (t Type) Format(m Modifier) string {
	if format := t.describe().format; m.Set && format != nil {
		return format(m)
	}
	return t.String()
}

// parser adapts a function that returns a fixed-width value.
func parser[T Fixed](parse func([]byte) (T, error)) func(dst, in []byte) ([]byte, error) {
	return func(dst, in []byte) ([]byte, error) {
		v, err := parse(in)
		return Store(dst, v), err
	}
}

// printer adapts a function that takes a fixed-width value.
func printer[T Fixed](appendValue func([]byte, T) []byte) func(dst, raw []byte) []byte {
	return func(dst, raw []byte) []byte { return appendValue(dst, Load[T](raw)) }
}

// infallible adapts a conversion that accepts any bytes.
func infallible(convert func(dst, in []byte) []byte) func(dst, in []byte) ([]byte, error) {
	return func(dst, in []byte) ([]byte, error) { return convert(dst, in), nil }
}

func appendSame(dst, in []byte) []byte { return append(dst, in...) }

// appendSwapped converts a number between the wire's byte order and that of a
// column, which is little-endian.
func appendSwapped(dst, in []byte) []byte {
	dst = append(dst, in...)
	slices.Reverse(dst[len(dst)-len(in):])
	return dst
}

func bitsOf[T Fixed]() int {
	var zero T
	return 8 * int(unsafe.Sizeof(zero))
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// trim drops the white space that PostgreSQL allows around a value.
func trim(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// quoted is the verb for a user's text in a message, which it keeps short.
const quoted = `"%.200s"`

func invalidSyntax(typeName string, text []byte) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type %s: "+quoted, typeName, text)
}
