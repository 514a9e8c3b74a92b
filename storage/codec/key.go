// Package codec turns rows into the keys, values and hashes that the store
// holds. All three are part of its format. It is not part of weir's public API.
package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// Keys encodes some columns of a row so that bytes.Compare orders rows as SQL
// does. Values that SQL calls equal get equal bytes (1.0 and 1.00, 0 and -0, all
// NaNs, '1 day' and '24 hours'), so a key cannot be decoded, and no key is a
// prefix of another, so keys can be joined end to end.
//
//	NULL              0xff, or 0x00 to sort first
//	integers, times   0x80+n, or 0x7f-n if negative | the n significant bytes, big-endian
//	floats            their bits as an integer that rises with the value
//	text, bytea       0x01 | bytes, with 0x00 as 0x00 0xff | 0x00 0x00
//	uuid, char(n)     the same, the latter without its padding
//	numeric           0x01 | decimal's own key
//	interval, row id  two integers
//	array             0x01 | { 0x01 leaf, or 0x02 for NULL }... | 0x00 | if it nests, its shape
//	shape             0xff for NULL, or the length | the shapes of its inner arrays
//	struct, map       0x01 | { 0x01 field, key or value, or 0x02 for NULL }... | 0x00
//	jsonb             jsonb's own key
//
// A descending column has all but its NULLs inverted.
type Keys struct{ parts []keyPart }

type keyPart struct {
	plan.SortKey
	encode func(dst, raw []byte) []byte
}

// NewKeys encodes the listed columns of batches of the given types, ascending.
func NewKeys(of []types.Type, columns []int) Keys {
	order := make([]plan.SortKey, len(columns))
	for i, c := range columns {
		order[i].Column = c
	}
	return NewOrderedKeys(of, order)
}

// NewOrderedKeys is NewKeys for any ordering.
func NewOrderedKeys(of []types.Type, order []plan.SortKey) Keys {
	k := Keys{parts: make([]keyPart, len(order))}
	for i, term := range order {
		k.parts[i] = keyPart{term, keyEncoder(of[term.Column])}
	}
	return k
}

// Append appends the key of one row.
func (k Keys) Append(dst []byte, b *batch.Batch, row int) []byte {
	for i := range k.parts {
		part := &k.parts[i]
		if c := b.Columns[part.Column]; !c.IsNull(row) {
			dst = part.appendValue(dst, c.Raw(row))
		} else if part.NullsFirst {
			dst = append(dst, 0x00)
		} else {
			dst = append(dst, 0xff)
		}
	}
	return dst
}

// AppendRaw appends the first column's part of a key, for a value that is not NULL.
func (k Keys) AppendRaw(dst, raw []byte) []byte { return k.parts[0].appendValue(dst, raw) }

// Range returns the first column's part of the least key between two edges, either of
// which may be nil, and of the least key beyond them. The range holds no NULL.
func (k Keys) Range(low, high *plan.Edge) (from, end []byte) {
	if k.parts[0].Descending {
		low, high = high, low
	}
	from, end = []byte{0x01}, []byte{0xff}
	if low != nil {
		if from = k.AppendRaw(nil, low.Value.Raw); !low.Inclusive {
			from = Beyond(from)
		}
	}
	if high != nil {
		if end = k.AppendRaw(nil, high.Value.Raw); high.Inclusive {
			end = Beyond(end)
		}
	}
	return from, end
}

// Beyond turns a key that ends in a value's part into the least above all that start with it.
func Beyond(part []byte) []byte {
	for part[len(part)-1] == 0xff {
		part = part[:len(part)-1]
	}
	part[len(part)-1]++
	return part
}

// HasNull reports whether any of the key's columns is NULL in a row.
func (k Keys) HasNull(b *batch.Batch, row int) bool {
	for i := range k.parts {
		if b.Columns[k.parts[i].Column].IsNull(row) {
			return true
		}
	}
	return false
}

func (p *keyPart) appendValue(dst, raw []byte) []byte {
	from := len(dst)
	dst = p.encode(dst, raw)
	if p.Descending {
		for i := from; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func keyEncoder(t types.Type) func(dst, raw []byte) []byte {
	switch t {
	case types.Float32:
		return func(dst, raw []byte) []byte { return appendFloat(dst, float64(types.Load[float32](raw))) }
	case types.Float64:
		return func(dst, raw []byte) []byte { return appendFloat(dst, types.Load[float64](raw)) }
	case types.Numeric:
		return func(dst, raw []byte) []byte { return decimal.Unpack(raw).AppendKey(append(dst, 1)) }
	case types.Interval:
		return func(dst, raw []byte) []byte {
			hi, lo := types.Load[types.Span](raw).Total()
			return AppendInt(AppendInt(dst, hi), int64(lo^1<<63))
		}
	case types.ObjectID:
		return func(dst, raw []byte) []byte { return AppendInt(dst, int64(uint32(types.Load[int32](raw)))) }
	case types.Char:
		return func(dst, raw []byte) []byte { return appendBytes(dst, types.Unpadded(raw)) }
	case types.JSONB:
		return func(dst, raw []byte) []byte { return jsonb.Value(raw).AppendKey(dst) }
	case types.RowID:
		return func(dst, raw []byte) []byte {
			id := types.Load[types.ID](raw)
			return AppendInt(AppendInt(dst, int64(id.Stream)), int64(id.Sequence))
		}
	}
	switch {
	case t.IsArray():
		return arrayEncoder(t)
	case t.IsStruct():
		return listEncoder(t, len(t.Fields()))
	case t.IsMap():
		return listEncoder(t, 2)
	case t.IsReference():
		return func(dst, raw []byte) []byte { return AppendInt(dst, int64(types.Referent(raw))) }
	case t.Width() == 0:
		return appendBytes
	}
	return func(dst, raw []byte) []byte { return AppendInt(dst, loadInt(raw)) }
}

func arrayEncoder(t types.Type) func(dst, raw []byte) []byte {
	encode := keyEncoder(t.Leaf())
	return func(dst, raw []byte) []byte {
		dst = append(dst, 1)
		leaves := t.Leaves(raw)
		for leaf, ok := leaves.Next(); ok; leaf, ok = leaves.Next() {
			dst = appendElement(dst, leaf, encode)
		}
		if dst = append(dst, 0); t.Dimensions() > 1 {
			dst = appendShape(dst, raw, t.Dimensions())
		}
		return dst
	}
}

// listEncoder encodes a value whose parts repeat their types after period of them.
func listEncoder(t types.Type, period int) func(dst, raw []byte) []byte {
	encoders := make([]func(dst, raw []byte) []byte, period)
	for i := range encoders {
		encoders[i] = keyEncoder(t.Part(i))
	}
	return func(dst, raw []byte) []byte {
		dst = append(dst, 1)
		for i, rest := 0, types.List(raw); len(rest) > 0; i++ {
			dst = appendElement(dst, rest.Next(), encoders[i%period])
		}
		return append(dst, 0)
	}
}

func appendElement(dst []byte, e types.Element, encode func(dst, raw []byte) []byte) []byte {
	if e.Null {
		return append(dst, 2)
	}
	return encode(append(dst, 1), e.Raw)
}

func appendShape(dst []byte, list types.List, dimensions int) []byte {
	dst = AppendInt(dst, int64(list.Len()))
	for dimensions > 1 && len(list) > 0 {
		if inner := list.Next(); inner.Null {
			dst = append(dst, 0xff)
		} else {
			dst = appendShape(dst, inner.Raw, dimensions-1)
		}
	}
	return dst
}

// loadInt widens the raw bytes of any type that is an integer underneath.
func loadInt(raw []byte) int64 {
	switch len(raw) {
	case 8:
		return int64(binary.LittleEndian.Uint64(raw))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(raw)))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(raw)))
	}
	return int64(raw[0])
}

// AppendInt appends the key of an integer.
func AppendInt(dst []byte, v int64) []byte {
	n := (bits.Len64(uint64(v^v>>63)) + 7) / 8
	tag := byte(0x80+n) ^ byte(v>>63)
	dst = binary.BigEndian.AppendUint64(append(dst, tag), uint64(v)<<(64-8*n))
	return dst[:len(dst)-8+n]
}

func appendFloat(dst []byte, f float64) []byte {
	magnitude := int64(math.Float64bits(math.Abs(f)))
	switch {
	case math.IsNaN(f):
		magnitude = math.MaxInt64
	case f < 0:
		magnitude = -magnitude
	}
	return AppendInt(dst, magnitude)
}

func appendBytes(dst, raw []byte) []byte {
	dst = append(dst, 1)
	for {
		zero := bytes.IndexByte(raw, 0)
		if zero < 0 {
			return append(append(dst, raw...), 0, 0)
		}
		dst, raw = append(append(dst, raw[:zero]...), 0, 0xff), raw[zero+1:]
	}
}
