// Package jsonb implements PostgreSQL's jsonb. It is not part of weir's public API.
//
// A value says where it ends, and each value inside it is a value as it stands,
// so reading a part copies nothing. This is stored format.
//
//	value       uvarint of (size of the payload << 3 | kind) | payload
//	string      UTF-8
//	number      its digits, as numeric prints them
//	array       uvarint count | uvarint height | elements | index
//	object      the same, with a string and a value for each member
//	index       if there are more than 8 items, where each begins, in 4 bytes
//
// An object's keys are unique and in PostgreSQL's order: shorter ones first, and
// then by their bytes. So one text has one encoding.
//
// A container is built in place: append its items to a buffer, and then call
// FinishArray or FinishObject. Nothing allocates once the buffer has grown.
package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/weirdb/weir/sql/types/decimal"
)

const (
	// MaxDepth bounds the nesting of arrays and objects.
	MaxDepth = 1000
	// MaxBytes bounds the encoding of an array or an object.
	MaxBytes = 16 << 20

	// maxScanned is the most items that a container has without an index.
	maxScanned = 8
	kindBits   = 3
)

// Kind is what sort of JSON a value is. Kinds are in the order of their values.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	False
	True
	Array
	Object
)

// String is the answer of jsonb_typeof.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "boolean", "array", "object"}[k]
}

// Value is the encoding of one value. Where a lookup finds nothing, it is nil.
type Value []byte

// Kind returns the value's kind.
func (v Value) Kind() Kind { return Kind(v[0] & (1<<kindBits - 1)) }

// IsScalar reports whether v is neither an array nor an object.
func (v Value) IsScalar() bool { return v.Kind() < Array }

// Bytes returns the characters of a string, or the digits of a number.
func (v Value) Bytes() []byte {
	_, n := uvarint(v)
	return v[n:]
}

// Decimal returns the value of a number.
func (v Value) Decimal() decimal.Decimal {
	d, _ := decimal.Parse(v.Bytes()) // it is numeric's own output
	return d
}

func uvarint(b []byte) (value, size int) {
	if b[0] < 0x80 {
		return int(b[0]), 1
	}
	u, size := binary.Uvarint(b)
	return int(u), size
}

// Items is a run of values: an array's elements, or an object's keys and values in turn.
type Items []byte

// Next removes the first value, which must exist, and returns it.
func (s *Items) Next() Value {
	header, n := uvarint(*s)
	end := n + header>>kindBits
	v := Value((*s)[:end:end])
	*s = (*s)[end:]
	return v
}

// container is an array or an object, taken apart. That of a scalar is empty.
type container struct {
	count, height int
	items         Items
	index         []byte
}

func (v Value) open() (c container) {
	if v.IsScalar() {
		return c
	}
	payload := v.Bytes()
	count, n := uvarint(payload)
	height, m := uvarint(payload[n:])
	end := len(payload)
	if count > maxScanned {
		end -= 4 * count
	}
	return container{count, height, payload[n+m : end], payload[end:]}
}

// from returns the items from the i-th on, by the index.
func (c *container) from(i int) Items { return c.items[binary.LittleEndian.Uint32(c.index[4*i:]):] }

// Len counts an array's elements or an object's members.
func (v Value) Len() int { return v.open().count }

// Items returns what an array or an object holds.
func (v Value) Items() Items { return v.open().items }

// Index returns an element of an array. Negative positions count from the end.
func (v Value) Index(i int) Value {
	c := v.open()
	if i < 0 {
		i += c.count
	}
	if v.Kind() != Array || i < 0 || i >= c.count {
		return nil
	}
	if len(c.index) > 0 {
		c.items, i = c.from(i), 0
	}
	for ; i > 0; i-- {
		c.items.Next()
	}
	return c.items.Next()
}

// Get returns the value of an object's key.
func (v Value) Get(key []byte) Value {
	if v.Kind() != Object {
		return nil
	}
	c := v.open()
	low, high := 0, c.count
	for high-low > maxScanned {
		middle := (low + high) / 2
		if rest := c.from(middle); compareKeys(rest.Next().Bytes(), key) <= 0 {
			low = middle
		} else {
			high = middle
		}
	}
	if low > 0 {
		c.items = c.from(low)
	}
	for range high - low {
		if k, value := c.items.Next(), c.items.Next(); bytes.Equal(k.Bytes(), key) {
			return value
		}
	}
	return nil
}

func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}
