package fill

import (
	"math"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Unit is the length of a unit of time in nanoseconds.
type Unit int64

// The units.
const (
	Nanos  Unit = 1
	Micros Unit = 1e3
	Millis Unit = 1e6
)

// Clock says what a number counts: days for a date, and else a Unit, since 1970, since
// midnight or in an interval.
type Clock struct {
	Type types.Type
	Unit Unit
}

// ConnectClocks are the types of Kafka Connect and Debezium that count time, by name.
var ConnectClocks = map[string]Clock{
	"org.apache.kafka.connect.data.Date":      {Type: types.Date},
	"org.apache.kafka.connect.data.Time":      {types.Time, Millis},
	"org.apache.kafka.connect.data.Timestamp": {types.Timestamp, Millis},
	"io.debezium.time.Date":                   {Type: types.Date},
	"io.debezium.time.Time":                   {types.Time, Millis},
	"io.debezium.time.MicroTime":              {types.Time, Micros},
	"io.debezium.time.NanoTime":               {types.Time, Nanos},
	"io.debezium.time.Timestamp":              {types.Timestamp, Millis},
	"io.debezium.time.MicroTimestamp":         {types.Timestamp, Micros},
	"io.debezium.time.NanoTimestamp":          {types.Timestamp, Nanos},
	"io.debezium.time.MicroDuration":          {types.Interval, Micros},
	"io.debezium.time.NanoDuration":           {types.Interval, Nanos},
}

// Debezium sends PostgreSQL's infinities as these numbers or ones just beyond, whatever the unit.
const (
	infiniteInstant, minusInfiniteInstant = 9223372036825200000, -9223372036832400000
	infiniteDate, minusInfiniteDate       = 2146033979, -2147472691
)

// Infinite reports whether n stands for one of a timestamp's infinities.
func Infinite(n int64) bool { return n >= infiniteInstant || n <= minusInfiniteInstant }

// Append appends the value that n stands for. Nanoseconds round to the nearest microsecond.
func (c Clock) Append(dst []byte, n int64) ([]byte, error) {
	least, most := int64(datetime.MinTimestamp), int64(datetime.MaxTimestamp)
	switch {
	case c.Type == types.Date && n >= infiniteDate && n <= math.MaxInt32:
		return c.Type.ParseText(dst, plusInfinity)
	case c.Type == types.Date && n <= minusInfiniteDate && n >= math.MinInt32:
		return c.Type.ParseText(dst, minusInfinity)
	case c.Type == types.Date:
		least, most = datetime.MinDate, datetime.MaxDate
	case c.Type == types.Time:
		least, most = 0, datetime.Day
	case c.Type == types.Interval:
		least, most = -math.MaxInt64, math.MaxInt64
	case n >= infiniteInstant:
		return c.Type.ParseText(dst, plusInfinity)
	case n <= minusInfiniteInstant:
		return c.Type.ParseText(dst, minusInfinity)
	}
	count, factor := n, max(int64(c.Unit/Micros), 1)
	if c.Unit == Nanos {
		count = n/1000 + n%1000/500
	}
	switch {
	case count < least/factor || count > most/factor:
		return dst, sqlerr.New(sqlerr.DatetimeFieldOverflow, "%d is out of range for type %s", n, c.Type)
	case c.Type == types.Interval:
		return types.Store(dst, types.Span{Micros: count * factor}), nil
	}
	return Fixed(dst, uint64(count*factor), c.Type.Width()), nil
}

var plusInfinity, minusInfinity = []byte("infinity"), []byte("-infinity")

// Count is the inverse of Append, and rounds down. It reports false if no number stands for the value.
func (c Clock) Count(raw []byte) (n int64, ok bool) {
	if c.Type != types.Interval {
		n = LoadInteger(raw)
	} else if high, low := types.Load[types.Span](raw).Total(); high == int64(low)>>63 {
		n = int64(low)
	} else {
		return 0, false
	}
	switch {
	case c.Type == types.Date && datetime.FiniteDate(int32(n)):
		return n, true
	case c.Type == types.Date && n > 0:
		return infiniteDate, true
	case c.Type == types.Date:
		return minusInfiniteDate, true
	case isInstant(c.Type) && !datetime.Finite(n) && n > 0:
		return infiniteInstant, true
	case isInstant(c.Type) && !datetime.Finite(n):
		return minusInfiniteInstant, true
	case c.Unit == Nanos:
		return n * 1000, n*1000/1000 == n
	}
	factor := int64(c.Unit / Micros)
	if n%factor < 0 {
		return n/factor - 1, true
	}
	return n / factor, true
}
