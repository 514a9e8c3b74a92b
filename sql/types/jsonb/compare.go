package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// Compare has PostgreSQL's order: by kind, containers then by their lengths, and
// last item by item. An empty array that is the whole value precedes all others.
func Compare(a, b Value) int {
	switch x, y := a.isEmptyArray(), b.isEmptyArray(); {
	case x && !y:
		return -1
	case y && !x:
		return +1
	}
	return compare(a, b)
}

func (v Value) isEmptyArray() bool { return v.Kind() == Array && v.Len() == 0 }

func compare(a, b Value) int {
	switch {
	case a.Kind() != b.Kind():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Kind() == Number:
		return a.Decimal().Cmp(b.Decimal())
	case a.IsScalar():
		return bytes.Compare(a.Bytes(), b.Bytes())
	}
	x, y := a.open(), b.open()
	order := cmp.Compare(x.count, y.count)
	for order == 0 && len(x.items) > 0 {
		order = compare(x.items.Next(), y.items.Next())
	}
	return order
}

// AppendKey appends bytes that sort as Compare does. Equal values have equal
// keys, no key is a prefix of another, and none begins with 0x00 or 0xff.
func (v Value) AppendKey(dst []byte) []byte {
	if v.isEmptyArray() {
		return append(dst, 1)
	}
	return v.appendKey(dst)
}

func (v Value) appendKey(dst []byte) []byte {
	switch dst = append(dst, 2+byte(v.Kind())); v.Kind() {
	case Number:
		return v.Decimal().AppendKey(dst)
	case String:
		return append(append(dst, v.Bytes()...), 0)
	case Array, Object:
		dst = binary.BigEndian.AppendUint32(dst, uint32(v.Len()))
		for rest := v.Items(); len(rest) > 0; {
			dst = rest.Next().appendKey(dst)
		}
	}
	return dst
}

// Contains is the operator @>.
func (v Value) Contains(part Value) bool {
	if v.Kind() == Array && part.IsScalar() {
		return v.hasElement(part)
	}
	return v.contains(part)
}

func (v Value) contains(part Value) bool {
	if v.Kind() != part.Kind() || v.IsScalar() {
		return compare(v, part) == 0
	}
	for rest := part.Items(); len(rest) > 0; {
		if v.Kind() == Array {
			if !v.hasElement(rest.Next()) {
				return false
			}
		} else if found := v.Get(rest.Next().Bytes()); found == nil || !found.contains(rest.Next()) {
			return false
		}
	}
	return true
}

func (v Value) hasElement(part Value) bool {
	for rest := v.Items(); len(rest) > 0; {
		if rest.Next().contains(part) {
			return true
		}
	}
	return false
}

// Has is the operator ?: text is a key of v, a string among its elements, or v itself.
func (v Value) Has(text []byte) bool {
	rest := Items(v)
	switch v.Kind() {
	case Object:
		return v.Get(text) != nil
	case Array:
		rest = v.Items()
	}
	for len(rest) > 0 {
		if rest.Next().Is(text) {
			return true
		}
	}
	return false
}

// Is reports whether v is that string.
func (v Value) Is(text []byte) bool { return v.Kind() == String && bytes.Equal(v.Bytes(), text) }
