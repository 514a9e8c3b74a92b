package operators

import (
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Watermark is a point in event time: a value of one of the types that can have a
// watermark, shifted so that the zero Watermark is below all others and promises
// nothing. It is stored.
type Watermark uint64

// Exhausted is the watermark of a sender that has no rows to send.
const Exhausted Watermark = math.MaxUint64

// WatermarkAt returns the point of a value, as the integer that it is underneath.
func WatermarkAt(value int64) Watermark { return Watermark(value) ^ 1<<63 }

// WatermarkOf returns the point of a row's value, which is not NULL.
func WatermarkOf(c *batch.Column, row int) Watermark {
	switch c.Type().Width() {
	case 2:
		return WatermarkAt(int64(batch.Values[int16](c)[row]))
	case 4:
		return WatermarkAt(int64(batch.Values[int32](c)[row]))
	}
	return WatermarkAt(batch.Values[int64](c)[row])
}

// Int undoes WatermarkAt.
func (w Watermark) Int() int64 { return int64(w ^ 1<<63) }

// Value returns w as a value of type t, or NULL if it promises nothing.
func (w Watermark) Value(t types.Type) types.Value {
	switch {
	case w == 0:
		return types.Null(t)
	case t.Width() == 2:
		return types.ValueOf(t, int16(max(min(w.Int(), math.MaxInt16), math.MinInt16)))
	case t.Width() == 4:
		return types.ValueOf(t, int32(max(min(w.Int(), math.MaxInt32), math.MinInt32)))
	}
	return types.ValueOf(t, w.Int())
}

// Watermarks has an element for each column of a stream. It is nil if none has a watermark.
type Watermarks []Watermark

// Of returns the watermark of a column.
func (w Watermarks) Of(column int) Watermark {
	if w == nil {
		return 0
	}
	return w[column]
}

// Withholder is an Operator that may owe rows below its input's watermarks after a
// Flush. While it says so, they do not pass it.
type Withholder interface {
	Withholds() bool
}
