package window

import (
	"math"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/storage/codec"
)

// scale measures the offsets of a RANGE frame along its one column of order.
type scale struct {
	plan.SortKey
	typ  types.Type
	keys codec.Keys
	// months is set if a timestamp moves by months. That does not keep the order of
	// the days that a month may lack, which all become its last.
	months bool

	raw, bound []byte
}

// These keys are beyond those of all integers and intervals, and short of NULL's.
const beforeAll, afterAll = 0x01, 0xfe

func newScale(typ types.Type, order plan.SortKey, f plan.Frame) *scale {
	s := &scale{SortKey: order, typ: typ, keys: codec.NewOrderedKeys([]types.Type{typ}, []plan.SortKey{{Descending: order.Descending}})}
	for _, e := range []plan.FrameEdge{f.Start, f.End} {
		if e.Offset != nil && (typ == types.Timestamp || typ == types.Timestamptz) {
			s.months = s.months || types.Load[types.Span](e.Offset.Raw).Months != 0
		}
	}
	return s
}

// inEveryMonth reports whether a timestamp is before the 28th, which later days may become.
func inEveryMonth(ts int64) bool {
	days, _ := datetime.Split(ts)
	_, _, day := datetime.Civil(days)
	return day < 28 || !datetime.Finite(ts)
}

// key returns the lowest key that is past an edge of the frame of a value. It is
// valid until the next call.
func (s *scale) key(value []byte, e plan.FrameEdge, end bool) []byte {
	sign, outward := 1, -1
	if e.Preceding != s.Descending {
		sign = -1
	}
	if end != s.Descending {
		outward = 1
	}
	switch fits := s.move(value, e.Offset.Raw, sign, outward); {
	case fits:
		s.bound = s.keys.AppendRaw(s.bound[:0], s.raw)
	case e.Preceding:
		s.bound = append(s.bound[:0], beforeAll)
	default:
		s.bound = append(s.bound[:0], afterAll)
	}
	if end {
		for s.bound[len(s.bound)-1] == 0xff {
			s.bound = s.bound[:len(s.bound)-1]
		}
		s.bound[len(s.bound)-1]++
	}
	return s.bound
}

// move sets raw to value + sign*offset, and reports whether its type has room for
// that. Infinity less infinity is as far outward as can be, as in PostgreSQL.
func (s *scale) move(value, offset []byte, sign, outward int) bool {
	switch s.typ {
	case types.Float64:
		v := types.Load[float64](value)
		moved := v + float64(sign)*types.Load[float64](offset)
		if math.IsNaN(moved) && !math.IsNaN(v) {
			moved = math.Inf(outward)
		}
		s.raw = types.Store(s.raw[:0], moved)
		return true
	case types.Numeric:
		v, by := decimal.Unpack(value), decimal.Unpack(offset)
		if sign < 0 {
			by = by.Neg()
		}
		moved := v.Accumulate(by)
		if moved.IsNaN() && !v.IsNaN() {
			moved = decimal.Inf(outward)
		}
		s.raw = moved.Pack(s.raw[:0])
		return true
	case types.Int64:
		return s.moveInteger(value, int64(sign)*types.Load[int64](offset))
	}
	by := types.Load[types.Span](offset)
	return s.moveTime(value, types.Span{Months: int32(sign) * by.Months, Days: int32(sign) * by.Days, Micros: int64(sign) * by.Micros}, sign)
}

func (s *scale) moveInteger(value []byte, by int64) bool {
	moved, fits := add(types.Load[int64](value), by)
	s.raw = types.Store(s.raw[:0], moved)
	return fits
}

func (s *scale) moveTime(value []byte, by types.Span, sign int) bool {
	switch s.typ {
	case types.Time: // it does not wrap around, and has no days
		return s.moveInteger(value, by.Micros)
	case types.Interval:
		v := types.Load[types.Span](value)
		months, monthsFit := add(v.Months, by.Months)
		days, daysFit := add(v.Days, by.Days)
		micros, microsFit := add(v.Micros, by.Micros)
		s.raw = types.Store(s.raw[:0], types.Span{Months: months, Days: days, Micros: micros})
		return monthsFit && daysFit && microsFit
	}
	moved, err := datetime.Add(types.Load[int64](value), by)
	if err != nil { // beyond the finite ones
		if moved = datetime.MaxTimestamp + 1; sign < 0 {
			moved = datetime.MinTimestamp - 1
		}
	}
	s.raw = types.Store(s.raw[:0], moved)
	return true
}

func add[T int32 | int64](a, b T) (sum T, fits bool) { return a + b, a+b < a == (b < 0) }
