package avro

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/twmb/avro"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// scalar reads a value as the SQL type that suits it best.
type scalar struct {
	typ    types.Type
	read   func(c *cursor, dst []byte) []byte
	toJSON fill.Conversion
	// unit is set for a timestamp.
	unit fill.Unit
}

func newScalar(t types.Type, read func(*cursor, []byte) []byte) scalar {
	return scalar{typ: t, read: read, toJSON: fill.Convert(t, types.JSONB)}
}

func plainScalar(n *node) scalar {
	copied := func(t types.Type, size int) scalar {
		return newScalar(t, func(c *cursor, dst []byte) []byte { return append(dst, c.take(int64(size))...) })
	}
	switch n.kind {
	case boolean:
		return newScalar(types.Bool, readBoolean)
	case integer:
		return newScalar(types.Int32, func(c *cursor, dst []byte) []byte { return types.Store(dst, int32(c.int())) })
	case long:
		return newScalar(types.Int64, func(c *cursor, dst []byte) []byte { return types.Store(dst, c.long()) })
	case float:
		return copied(types.Float32, 4)
	case double:
		return copied(types.Float64, 8)
	case fixed:
		return copied(types.Bytea, n.size)
	case byteString:
		return newScalar(types.Bytea, func(c *cursor, dst []byte) []byte { return append(dst, c.sized()...) })
	case text:
		return newScalar(types.Text, readText)
	case enum:
		return newScalar(types.Text, func(c *cursor, dst []byte) []byte {
			if i := c.index(len(n.symbols), "symbol"); i >= 0 {
				return append(dst, n.symbols[i]...)
			}
			return dst
		})
	}
	return scalar{}
}

func readBoolean(c *cursor, dst []byte) []byte {
	b := c.take(1)
	if len(b) == 1 && b[0] > 1 {
		c.fail(malformed("%d is not a boolean", b[0]))
	}
	return append(dst, b...)
}

func readText(c *cursor, dst []byte) []byte { return c.keep(types.Text.ParseText(dst, c.sized())) }

// clocks are the logical types that count units of time.
var clocks = map[string]struct {
	kind kind
	fill.Clock
}{
	"date":                   {integer, fill.Clock{Type: types.Date}},
	"time-millis":            {integer, fill.Clock{Type: types.Time, Unit: fill.Millis}},
	"time-micros":            {long, fill.Clock{Type: types.Time, Unit: fill.Micros}},
	"timestamp-millis":       {long, fill.Clock{Type: types.Timestamptz, Unit: fill.Millis}},
	"timestamp-micros":       {long, fill.Clock{Type: types.Timestamptz, Unit: fill.Micros}},
	"timestamp-nanos":        {long, fill.Clock{Type: types.Timestamptz, Unit: fill.Nanos}},
	"local-timestamp-millis": {long, fill.Clock{Type: types.Timestamp, Unit: fill.Millis}},
	"local-timestamp-micros": {long, fill.Clock{Type: types.Timestamp, Unit: fill.Micros}},
	"local-timestamp-nanos":  {long, fill.Clock{Type: types.Timestamp, Unit: fill.Nanos}},
}

func clockScalar(clock fill.Clock) scalar {
	s := newScalar(clock.Type, func(c *cursor, dst []byte) []byte { return c.keep(clock.Append(dst, c.long())) })
	if clock.Type == types.Timestamp || clock.Type == types.Timestamptz {
		s.unit = clock.Unit
	}
	return s
}

// logicalScalar returns how a scalar is meant, and the name of its logical type. As the
// specification asks, one that is unknown or is on the wrong type counts as none.
func logicalScalar(n *node, s *avro.SchemaNode) (scalar, string) {
	name := s.LogicalType
	if clock, counts := clocks[name]; counts && n.kind == clock.kind {
		return clockScalar(clock.Clock), name
	}
	switch {
	case name == "decimal" && (n.kind == byteString || n.kind == fixed):
		scale := int64(s.Scale)
		return newScalar(types.Numeric, func(c *cursor, dst []byte) []byte {
			if n.kind == fixed {
				return c.keep(fill.Decimal(dst, c.take(int64(n.size)), scale))
			}
			return c.keep(fill.Decimal(dst, c.sized(), scale))
		}), name
	case name == "big-decimal" && n.kind == byteString:
		return newScalar(types.Numeric, readBigDecimal), name
	case name == "uuid" && n.kind == fixed && n.size == 16:
		return newScalar(types.Text, readUUID), name
	case name == "duration" && n.kind == fixed && n.size == 12:
		return newScalar(types.Interval, readDuration), name
	}
	return connectScalar(n, s)
}

// readBigDecimal reads bytes that hold, in Avro's own encoding, a number's bytes and its scale.
func readBigDecimal(c *cursor, dst []byte) []byte {
	inner := cursor{data: c.sized()}
	unscaled, scale := inner.sized(), inner.int()
	if inner.err != nil || inner.at < len(inner.data) {
		return c.keep(dst, malformed("a big-decimal is not a number and a scale"))
	}
	return c.keep(fill.Decimal(dst, unscaled, scale))
}

func readUUID(c *cursor, dst []byte) []byte {
	for i, size := range [...]int64{4, 2, 2, 2, 6} {
		if i > 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, c.take(size))
	}
	return dst
}

// readDuration reads months, days and milliseconds, each in 32 bits without a sign.
func readDuration(c *cursor, dst []byte) []byte {
	b := c.take(12)
	if b == nil {
		return dst
	}
	months, days, millis := binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[8:])
	if max(months, days) > math.MaxInt32 {
		c.fail(datetime.ErrIntervalRange)
	}
	return types.Store(dst, types.Span{Months: int32(months), Days: int32(days), Micros: int64(millis) * datetime.Millisecond})
}
