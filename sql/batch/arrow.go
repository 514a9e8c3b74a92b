package batch

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/weirdb/weir/sql/types"
)

var arrowTypes = map[types.Type]arrow.DataType{
	types.Unknown: arrow.BinaryTypes.String,
	types.Bool:    arrow.FixedWidthTypes.Boolean,
	types.Int16:   arrow.PrimitiveTypes.Int16,
	types.Int32:   arrow.PrimitiveTypes.Int32,
	types.Int64:   arrow.PrimitiveTypes.Int64,
	types.Float32: arrow.PrimitiveTypes.Float32,
	types.Float64: arrow.PrimitiveTypes.Float64,
	// Arrow's decimals have one scale for the column, and no NaN or infinities.
	types.Numeric:     arrow.BinaryTypes.String,
	types.Text:        arrow.BinaryTypes.String,
	types.Char:        arrow.BinaryTypes.String,
	types.UUID:        arrow.BinaryTypes.String,
	types.Bytea:       arrow.BinaryTypes.Binary,
	types.Date:        arrow.FixedWidthTypes.Date32,
	types.Time:        arrow.FixedWidthTypes.Time64us,
	types.Timestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	types.Timestamptz: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	types.Interval:    arrow.FixedWidthTypes.MonthDayNanoInterval,
	types.JSONB:       arrow.BinaryTypes.String,
	types.RowID:       &arrow.FixedSizeBinaryType{ByteWidth: types.RowID.Width()},
	types.ObjectID:    arrow.PrimitiveTypes.Uint32,
	types.Letter:      arrow.BinaryTypes.String,
}

func arrowType(t types.Type) arrow.DataType {
	switch {
	case t.IsArray():
		return arrow.ListOf(arrowType(t.Elem()))
	case t.IsStruct():
		return arrow.StructOf(Schema(t.Fields()).Fields()...)
	case t.IsMap():
		return arrow.MapOf(arrowType(t.Key()), arrowType(t.Value()))
	case t.IsReference():
		return arrow.BinaryTypes.String
	}
	return arrowTypes[t]
}

// Schema returns the Arrow schema of records with the given fields.
func Schema(fields []types.Field) *arrow.Schema {
	columns := make([]arrow.Field, len(fields))
	for i, field := range fields {
		columns[i] = arrow.Field{Name: field.Name, Type: arrowType(field.Type), Nullable: true}
	}
	return arrow.NewSchema(columns, nil)
}

// Record returns the first len(fields) columns as an Arrow record, without the
// ops. The record shares the batch's buffers, so it is valid only until the batch
// changes. Booleans, numerics, intervals, uuids, jsonb and nested values are converted,
// and so copied.
func (b *Batch) Record(fields []types.Field) arrow.Record {
	columns := make([]arrow.Array, len(fields))
	for i := range fields {
		columns[i] = array.MakeFromData(b.Columns[i].arrowData())
		defer columns[i].Release()
	}
	return array.NewRecord(Schema(fields), columns, int64(b.Len()))
}

// arrowData wraps Go's own memory, so it needs no Release.
func (c *Column) arrowData() arrow.ArrayData {
	valid, nulls := c.bitmap()
	buffers := []*memory.Buffer{valid}
	var children []arrow.ArrayData
	switch {
	case c.typ.IsArray():
		offsets, parts := c.unnest(1)
		buffers, children = append(buffers, wrap(offsets)), parts
	case c.typ.IsStruct():
		_, children = c.unnest(len(c.typ.Fields()))
	case c.typ.IsMap():
		offsets, parts := c.unnest(2)
		entry := arrowType(c.typ).(*arrow.MapType).Elem()
		buffers = append(buffers, wrap(offsets))
		children = append(children, array.NewData(entry, parts[0].Len(), []*memory.Buffer{nil}, parts, 0, 0))
	case c.typ == types.Bool:
		buffers = append(buffers, wrap(packBits(Values[bool](c))))
	case c.typ == types.Interval:
		buffers = append(buffers, wrap(monthDayNanos(Values[types.Span](c))))
	case c.typ == types.Numeric, c.typ == types.JSONB, c.typ == types.UUID, c.typ == types.Letter, c.typ.IsReference():
		text := c.asText()
		buffers = append(buffers, wrap(text.offsets), wrap(text.data))
	case c.width == 0:
		buffers = append(buffers, wrap(c.offsets), wrap(c.data))
	default:
		buffers = append(buffers, wrap(c.data))
	}
	return array.NewData(arrowType(c.typ), c.length, buffers, children, nulls, 0)
}

// bitmap returns a validity bitmap that covers every row, and the number of NULLs.
func (c *Column) bitmap() (*memory.Buffer, int) {
	if !c.MayHaveNulls() {
		return nil, 0
	}
	valid := c.valid
	if size := (c.length + 7) / 8; len(valid) < size {
		valid = bytes.Repeat([]byte{0xff}, size)
		copy(valid, c.valid)
	}
	return wrap(valid), c.length - bitutil.CountSetBits(valid, 0, c.length)
}

// asText returns the text of each row. That of a NULL is empty.
func (c *Column) asText() *Column {
	text := NewColumn(types.Text)
	for i := range c.length {
		buffer := text.Buffer()
		if !c.IsNull(i) {
			buffer = c.typ.AppendText(buffer, c.Raw(i))
		}
		text.Finish(buffer)
	}
	return text
}

// unnest deals the elements of all the rows to n columns in turn, and says where
// each row's begin in those. A NULL struct gives a NULL to each.
func (c *Column) unnest(n int) (offsets []int32, children []arrow.ArrayData) {
	offsets, parts := make([]int32, c.length+1), make([]*Column, n)
	for i := range parts {
		parts[i] = NewColumn(c.typ.Part(i))
	}
	for i := 0; i < c.length && n > 0; i++ {
		if !c.IsNull(i) {
			for at, rest := 0, types.List(c.Raw(i)); len(rest) > 0; at++ {
				parts[at%n].AppendElement(rest.Next())
			}
		} else if c.typ.IsStruct() {
			for _, part := range parts {
				part.AppendNull()
			}
		}
		offsets[i+1] = int32(parts[0].length)
	}
	for _, part := range parts {
		children = append(children, part.arrowData())
	}
	return offsets, children
}

func packBits(values []bool) []byte {
	bits := make([]byte, (len(values)+7)/8)
	for i, set := range values {
		bitutil.SetBitTo(bits, i, set)
	}
	return bits
}

// monthDayNanos converts intervals. Arrow counts the time in nanoseconds, which
// reach 292 years; beyond that, its whole days move to the days.
func monthDayNanos(spans []types.Span) []arrow.MonthDayNanoInterval {
	const (
		maxMicros    = math.MaxInt64 / 1000
		microsPerDay = 24 * 60 * 60 * 1_000_000
	)
	intervals := make([]arrow.MonthDayNanoInterval, len(spans))
	for i, span := range spans {
		days, micros := int64(span.Days), span.Micros
		if micros > maxMicros || micros < -maxMicros {
			days, micros = days+micros/microsPerDay, micros%microsPerDay
		}
		// More days than fit, over five million years, become months of 30 days,
		// which is how intervals compare.
		months := int64(span.Months)
		if days != int64(int32(days)) {
			months, days = months+days/30, days%30
		}
		months = min(max(months, math.MinInt32), math.MaxInt32)
		intervals[i] = arrow.MonthDayNanoInterval{Months: int32(months), Days: int32(days), Nanoseconds: micros * 1000}
	}
	return intervals
}

// wrap views values as an Arrow buffer.
func wrap[T any](values []T) *memory.Buffer {
	var zero T
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero))))
}
