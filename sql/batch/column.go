package batch

import (
	"bytes"
	"math"
	"slices"
	"unsafe"

	"github.com/weirdb/weir/sql/types"
)

// Column is a run of values of one type in Arrow's memory layout: a validity
// bitmap, a data buffer and, where values vary in length, 32-bit offsets.
// Booleans take a byte each, so that they too are a typed slice.
//
// A column is its own builder. Reset keeps its buffers, so one that is reused
// stops allocating, unless a huge value inflated them.
type Column struct {
	typ     types.Type
	width   int
	length  int
	data    []byte
	offsets []int32 // length+1 entries, if width is 0
	// valid has a cleared bit for each NULL. It ends after the last NULL, and
	// the rows beyond it are valid, so appending a value never touches it.
	valid []byte
}

// maxRetained is the most data that an emptied column keeps room for.
const maxRetained = 16 * MaxBytes

// offsetOverflow is a bug: whoever fills a column stops when its batch is Full.
const offsetOverflow = "batch: a column has outgrown its 32-bit offsets"

// NewColumn returns an empty column.
func NewColumn(t types.Type) *Column {
	c := &Column{typ: t, width: t.Width()}
	if c.width == 0 {
		c.offsets = []int32{0}
	}
	return c
}

// Type returns the type of the values.
func (c *Column) Type() types.Type { return c.typ }

// Len returns the number of rows.
func (c *Column) Len() int { return c.length }

// Size returns the bytes that the rows occupy.
func (c *Column) Size() int { return len(c.data) + 4*len(c.offsets) + len(c.valid) }

// Capacity returns the bytes that the buffers occupy.
func (c *Column) Capacity() int { return cap(c.data) + 4*cap(c.offsets) + cap(c.valid) }

// Reset empties the column and keeps its buffers.
func (c *Column) Reset() { c.Truncate(0) }

// Truncate drops the rows from n on.
func (c *Column) Truncate(n int) {
	c.length = n
	if c.width == 0 {
		c.data, c.offsets = c.data[:c.offsets[n]], c.offsets[:n+1]
	} else {
		c.data = c.data[:n*c.width]
	}
	if n == 0 && cap(c.data) > maxRetained {
		c.data = nil
	}
	if n < 8*len(c.valid) {
		c.valid = c.valid[:(n+7)/8]
		if n%8 != 0 {
			c.valid[n/8] |= 0xff << (n % 8)
		}
	}
}

// MayHaveNulls is false if no row is NULL, so that a loop can skip the test.
func (c *Column) MayHaveNulls() bool { return len(c.valid) > 0 }

// IsNull reports whether row i is NULL. The raw bytes of a NULL mean nothing.
func (c *Column) IsNull(i int) bool {
	return i>>3 < len(c.valid) && c.valid[i>>3]&(1<<(i&7)) == 0
}

// SetNull makes row i NULL.
func (c *Column) SetNull(i int) {
	for i>>3 >= len(c.valid) {
		c.valid = append(c.valid, 0xff)
	}
	c.valid[i>>3] &^= 1 << (i & 7)
}

// MergeNulls makes NULL every row that is NULL in src, a column of equal length.
func (c *Column) MergeNulls(src *Column) {
	shared := min(len(c.valid), len(src.valid))
	for i, bits := range src.valid[:shared] {
		c.valid[i] &= bits
	}
	c.valid = append(c.valid, src.valid[shared:]...)
}

// Raw returns the bytes of row i. They are valid until the column changes.
func (c *Column) Raw(i int) []byte {
	if c.width == 0 {
		return c.data[c.offsets[i]:c.offsets[i+1]]
	}
	return c.data[i*c.width : (i+1)*c.width]
}

// Same reports whether two rows are both NULL or have the same bytes.
func (c *Column) Same(i, j int) bool {
	return c.IsNull(i) == c.IsNull(j) && (c.IsNull(i) || bytes.Equal(c.Raw(i), c.Raw(j)))
}

// Value returns a copy of row i.
func (c *Column) Value(i int) types.Value {
	if c.IsNull(i) {
		return types.Null(c.typ)
	}
	return types.Value{Type: c.typ, Raw: slices.Clone(c.Raw(i))}
}

// Values returns the rows of a fixed-width column as a typed slice.
func Values[T types.Fixed](c *Column) []T {
	var zero T
	if int(unsafe.Sizeof(zero)) != c.width {
		panic("batch: column of " + c.typ.String() + " read as a type of another width")
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(c.data))), c.length)
}

// Resize makes c a fixed-width column of n rows, none NULL, and returns them to
// be filled. They start with whatever the buffer held.
func Resize[T types.Fixed](c *Column, n int) []T {
	c.Reset()
	c.extend(n)
	return Values[T](c)
}

// extend adds n fixed-width rows and returns their bytes.
func (c *Column) extend(n int) []byte {
	from := len(c.data)
	c.data = slices.Grow(c.data, n*c.width)[:from+n*c.width]
	c.length += n
	return c.data[from:]
}

// Append adds a fixed-width value.
func Append[T types.Fixed](c *Column, v T) {
	c.data = types.Store(c.data, v)
	c.length++
}

// AppendRaw adds a value given as its raw bytes.
func (c *Column) AppendRaw(raw []byte) { c.Finish(append(c.data, raw...)) }

// Buffer lets a value be built in place: append its raw bytes to the result and
// pass that to Finish. Without the call to Finish nothing is added.
func (c *Column) Buffer() []byte { return c.data }

// Finish adds the value that was appended to Buffer.
func (c *Column) Finish(buffer []byte) {
	c.data = buffer
	c.length++
	if c.width == 0 {
		if len(buffer) > math.MaxInt32 {
			panic(offsetOverflow)
		}
		c.offsets = append(c.offsets, int32(len(buffer)))
	}
}

// AppendNull adds a NULL.
func (c *Column) AppendNull() {
	var zeros [16]byte
	c.SetNull(c.length)
	c.AppendRaw(zeros[:c.width])
}

// AppendNulls adds n NULLs.
func (c *Column) AppendNulls(n int) {
	from := c.length
	if c.width == 0 {
		for range n {
			c.offsets = append(c.offsets, int32(len(c.data)))
		}
		c.length += n
	} else {
		clear(c.extend(n))
	}
	for i := from; i < c.length; i++ {
		c.SetNull(i)
	}
}

// AppendValue adds v.
func (c *Column) AppendValue(v types.Value) {
	if v.Null {
		c.AppendNull()
	} else {
		c.AppendRaw(v.Raw)
	}
}

// Element returns row i as an element of a list. It is valid as long as Raw is.
func (c *Column) Element(i int) types.Element { return types.Element{Raw: c.Raw(i), Null: c.IsNull(i)} }

// AppendElement adds e.
func (c *Column) AppendElement(e types.Element) { c.AppendValue(types.Value{Null: e.Null, Raw: e.Raw}) }

// AppendRow adds row i of src.
func (c *Column) AppendRow(src *Column, i int) {
	if src.IsNull(i) {
		c.AppendNull()
	} else {
		c.AppendRaw(src.Raw(i))
	}
}

// AppendRows adds the listed rows of src, in the order listed.
func (c *Column) AppendRows(src *Column, rows []int32) {
	if src.MayHaveNulls() {
		for at, i := range rows {
			if src.IsNull(int(i)) {
				c.SetNull(c.length + at)
			}
		}
	}
	switch c.width {
	case 0:
		c.gatherVariable(src, rows)
	case 1:
		gather[bool](c, src, rows)
	case 2:
		gather[int16](c, src, rows)
	case 4:
		gather[int32](c, src, rows)
	case 8:
		gather[int64](c, src, rows)
	default:
		gather[types.ID](c, src, rows)
	}
}

func gather[T types.Fixed](c, src *Column, rows []int32) {
	from := c.length
	c.extend(len(rows))
	in, out := Values[T](src), Values[T](c)[from:]
	for at, i := range rows {
		out[at] = in[i]
	}
}

// gatherVariable copies the bytes of each run of consecutive rows in one move.
func (c *Column) gatherVariable(src *Column, rows []int32) {
	data, offsets := c.data, c.offsets
	for at := 0; at < len(rows); {
		next := rows[at]
		start := src.offsets[next]
		shift := int32(len(data)) - start
		for ; at < len(rows) && rows[at] == next; at++ {
			next++
			offsets = append(offsets, src.offsets[next]+shift)
		}
		data = append(data, src.data[start:src.offsets[next]]...)
	}
	if len(data) > math.MaxInt32 {
		panic(offsetOverflow)
	}
	c.data, c.offsets = data, offsets
	c.length += len(rows)
}
