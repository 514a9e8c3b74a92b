package avro

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// maxDecimal bounds the scale and the fixed size that a schema can make each number be padded to.
const maxDecimal = 1000

func verbatim(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }

// scalarWriter returns nil if n is not for values of a type.
func scalarWriter(n *node, t types.Type) write {
	clock, counts := fill.ConnectClocks[n.logical]
	if standard, ok := clocks[n.logical]; ok {
		clock, counts = standard.Clock, true
	}
	switch {
	case t.IsNested():
	case counts && (clock.Type == t || isInstant(clock.Type) && isInstant(t)):
		return clockWriter(n, clock)
	case n.meant.typ == types.Numeric && t == types.Numeric:
		return decimalWriter(n)
	case n.logical == "duration" && t == types.Interval:
		return writeDuration
	case n.logical == "uuid" && t == types.UUID:
		return verbatim
	case n.kind == text && (t.IsText() || n.logical == "" && !hasPrimitive(t) || n.meant.typ == t && t != types.Interval && t != types.Time):
		return sized(func(dst, raw []byte) ([]byte, error) { return t.AppendJSONString(dst, raw), nil })
	case n.kind == enum && t.IsText():
		return enumWriter(n)
	case n.logical == "":
		return primitiveWriter(n, t)
	}
	return nil
}

func isInstant(t types.Type) bool { return t == types.Timestamp || t == types.Timestamptz }

func hasPrimitive(t types.Type) bool { return primitives[t] != "" }

func primitiveWriter(n *node, t types.Type) write {
	switch {
	case n.kind == byteString && t == types.Bytea:
		return sized(verbatim)
	case n.kind == fixed && t == types.Bytea:
		return func(dst, raw []byte) ([]byte, error) {
			if len(raw) != n.size {
				return dst, sqlerr.New(sqlerr.DataException, "%s takes %d bytes, not %d", n, n.size, len(raw))
			}
			return append(dst, raw...), nil
		}
	case fill.IsInteger(t) && (n.kind == long || n.kind == integer && t != types.Int64):
		return writeInteger
	case n.kind == boolean && t == types.Bool, n.kind == float && t == types.Float32, n.kind == double && (t == types.Float32 || t == types.Float64):
		return write(fill.Convert(t, n.plain.typ))
	}
	return nil
}

func writeInteger(dst, raw []byte) ([]byte, error) {
	return binary.AppendVarint(dst, fill.LoadInteger(raw)), nil
}

func enumWriter(n *node) write {
	indexes := map[string]int64{}
	for i, symbol := range n.symbols {
		indexes[symbol] = int64(i)
	}
	return func(dst, raw []byte) ([]byte, error) {
		i, known := indexes[string(raw)]
		if !known {
			return dst, sqlerr.New(sqlerr.InvalidTextRepresentation, "%s has no symbol %.100q", n, raw)
		}
		return binary.AppendVarint(dst, i), nil
	}
}

func clockWriter(n *node, clock fill.Clock) write {
	return func(dst, raw []byte) ([]byte, error) {
		count, ok := clock.Count(raw)
		if !ok || n.kind == integer && count != int64(int32(count)) {
			return dst, sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s is out of range for %s", clock.Type.AppendText(nil, raw), n)
		}
		return binary.AppendVarint(dst, count), nil
	}
}

// decimalWriter rounds to the schema's scale, if it has one.
func decimalWriter(n *node) write {
	if n.scale > maxDecimal || n.size > maxDecimal {
		return nil
	}
	digits := sized(func(dst, raw []byte) ([]byte, error) { return decimal.Unpack(raw).AppendUnscaled(dst, 0), nil })
	scale := func(dst, raw []byte) []byte { return binary.AppendVarint(dst, int64(decimal.Unpack(raw).Scale())) }
	finite := write(func(dst, raw []byte) ([]byte, error) {
		d, err := decimal.Unpack(raw).Fit(n.precision, n.scale)
		out := d.AppendUnscaled(dst, n.size)
		if err == nil && n.kind == fixed && len(out)-len(dst) > n.size {
			err = sqlerr.New(sqlerr.NumericValueOutOfRange, "%s takes more than %d bytes", d, n.size)
		}
		return out, err
	})
	switch {
	case n.kind == record:
		finite = func(dst, raw []byte) ([]byte, error) { return digits(scale(dst, raw), raw) }
	case n.logical == "big-decimal":
		finite = sized(func(dst, raw []byte) ([]byte, error) {
			dst, err := digits(dst, raw)
			return scale(dst, raw), err
		})
	case n.kind == byteString:
		finite = sized(finite)
	}
	return func(dst, raw []byte) ([]byte, error) {
		if d := decimal.Unpack(raw); !d.IsFinite() {
			return dst, sqlerr.New(sqlerr.NumericValueOutOfRange, "a decimal of Avro cannot be %s", d)
		}
		return finite(dst, raw)
	}
}

func writeDuration(dst, raw []byte) ([]byte, error) {
	span := types.Load[types.Span](raw)
	for _, part := range [...]int64{int64(span.Months), int64(span.Days), span.Micros / datetime.Millisecond} {
		if part < 0 || part > math.MaxUint32 {
			return dst, sqlerr.New(sqlerr.IntervalFieldOverflow, "%s is out of range for a duration", types.Interval.AppendText(nil, raw))
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst, nil
}
