package protobuf

import (
	"encoding/binary"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// scalarType returns the SQL type that suits a kind other than a message.
func scalarType(k protoreflect.Kind) types.Type {
	switch k {
	case protoreflect.BoolKind:
		return types.Bool
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return types.Int32
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return types.Numeric
	case protoreflect.FloatKind:
		return types.Float32
	case protoreflect.DoubleKind:
		return types.Float64
	case protoreflect.StringKind, protoreflect.EnumKind:
		return types.Text
	case protoreflect.BytesKind:
		return types.Bytea
	}
	return types.Int64
}

// rawBits turns a number's bits into those of its scalarType, if that has a fixed width.
// A varint that is too long for its kind is cut, as Protobuf asks.
func rawBits(k protoreflect.Kind, bits uint64) uint64 {
	switch k {
	case protoreflect.BoolKind:
		return min(bits, 1)
	case protoreflect.Uint32Kind:
		return bits & math.MaxUint32
	case protoreflect.Sint32Kind:
		return uint64(protowire.DecodeZigZag(bits & math.MaxUint32))
	case protoreflect.Sint64Kind:
		return uint64(protowire.DecodeZigZag(bits))
	}
	return bits
}

// appendScalar appends a value as the scalarType of its field. An enum's number that has
// no name stands for itself.
func (in *input) appendScalar(dst []byte, f protoreflect.FieldDescriptor, v value) []byte {
	switch k := f.Kind(); k {
	case protoreflect.StringKind:
		return in.keep(types.Text.ParseText(dst, in.bytes(v)))
	case protoreflect.BytesKind:
		return append(dst, in.bytes(v)...)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return decimal.FromInt128(0, v.bits).Pack(dst)
	case protoreflect.EnumKind:
		if named := f.Enum().Values().ByNumber(protoreflect.EnumNumber(v.bits)); named != nil {
			return append(dst, named.Name()...)
		}
		return strconv.AppendInt(dst, int64(int32(v.bits)), 10)
	default:
		return fill.Fixed(dst, rawBits(k, v.bits), scalarType(k).Width())
	}
}

// declaredDefault returns a record of nothing but the default that a field declares.
func declaredDefault(f protoreflect.FieldDescriptor) (data []byte, v value) {
	switch d := f.Default().Interface().(type) {
	case string:
		data = []byte(d)
	case []byte:
		data = d
	case bool:
		v.bits = protowire.EncodeBool(d)
	case float32:
		v.bits = uint64(math.Float32bits(d))
	case float64:
		v.bits = math.Float64bits(d)
	case protoreflect.EnumNumber:
		v.bits = uint64(d)
	case uint32, uint64:
		v.bits = f.Default().Uint()
	default:
		if v.bits = uint64(f.Default().Int()); f.Kind() == protoreflect.Sint32Kind || f.Kind() == protoreflect.Sint64Kind {
			v.bits = protowire.EncodeZigZag(f.Default().Int())
		}
	}
	v.end = int32(len(data))
	return data, v
}

// native is a well-known message that is one SQL value. It is made from its first fields.
type native struct {
	typ    types.Type
	fields int
	build  func(in *input, dst []byte, v []value) ([]byte, error)
}

const (
	timestampName = "google.protobuf.Timestamp"
	durationName  = "google.protobuf.Duration"
	// The years 1 to 9999, and a span of 10,000 years, in seconds: Protobuf's own bounds.
	firstSecond, lastSecond = -62135596800, 253402300799
	longestDuration         = 315576000000
)

var natives = map[protoreflect.FullName]native{
	timestampName: {types.Timestamptz, 2, func(_ *input, dst []byte, v []value) ([]byte, error) {
		seconds, nanos, err := instant(v)
		return types.Store(dst, micros(seconds, nanos)), err
	}},
	durationName: {types.Interval, 2, func(_ *input, dst []byte, v []value) ([]byte, error) {
		seconds, nanos, err := duration(v)
		return types.Store(dst, types.Span{Micros: micros(seconds, nanos)}), err
	}},
	"google.type.Date": {types.Date, 3, func(_ *input, dst []byte, v []value) ([]byte, error) {
		year, month, day := int(int32(v[0].bits)), int(int32(v[1].bits)), int(int32(v[2].bits))
		if year < 1 || month < 1 || month > 12 || day < 1 || day > datetime.DaysInMonth(year, month) {
			return dst, outOfRange("year %d, month %d and day %d are not a date", year, month, day)
		}
		return fill.Clock{Type: types.Date}.Append(dst, datetime.Days(year, month, day))
	}},
	"google.type.TimeOfDay": {types.Time, 4, func(_ *input, dst []byte, v []value) ([]byte, error) {
		if v[0].bits > 24 || v[1].bits > 59 || v[2].bits > 60 || v[3].bits >= 1e9 {
			return dst, outOfRange("a part of a time of day is out of range")
		}
		return fill.Clock{Type: types.Time, Unit: fill.Nanos}.Append(dst, int64(((v[0].bits*60+v[1].bits)*60+v[2].bits)*1e9+v[3].bits))
	}},
	"confluent.type.Decimal": {types.Numeric, 3, func(in *input, dst []byte, v []value) ([]byte, error) {
		return fill.Decimal(dst, in.bytes(v[0]), int64(int32(v[2].bits)))
	}},
}

func outOfRange(format string, args ...any) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, format, args...)
}

func micros(seconds, nanos int64) int64 { return seconds*datetime.Second + nanos/1000 + nanos%1000/500 }

func instant(v []value) (seconds, nanos int64, err error) {
	if seconds, nanos = int64(v[0].bits), int64(int32(v[1].bits)); seconds < firstSecond || seconds > lastSecond || nanos < 0 || nanos >= 1e9 {
		err = outOfRange("%d seconds and %d nanoseconds are not a Timestamp", seconds, nanos)
	}
	return seconds, nanos, err
}

// isTimestamp is true of a field whose type is the well-known one, and no namesake.
func isTimestamp(f protoreflect.FieldDescriptor) bool {
	if f.Kind() != protoreflect.MessageKind || f.Message().FullName() != timestampName {
		return false
	}
	fields := f.Message().Fields()
	return fields.Len() == 2 && fields.Get(0).Number() == 1 && fields.Get(1).Number() == 2
}

// plainInstant reads a Timestamp after 1970 as libraries write it: seconds, and then any nanoseconds.
func plainInstant(message []byte) (_ int64, plain bool) {
	var fields [2]uint64
	for i := range fields {
		if len(message) > 1 && message[0] == byte(i+1)<<3 {
			size := 0
			if fields[i], size = binary.Uvarint(message[1:]); size <= 0 {
				return 0, false
			}
			message = message[1+size:]
		}
	}
	return micros(int64(fields[0]), int64(fields[1])), len(message) == 0 && fields[0] <= lastSecond && fields[1] < 1e9
}

func duration(v []value) (seconds, nanos int64, err error) {
	seconds, nanos = int64(v[0].bits), int64(int32(v[1].bits))
	if seconds < -longestDuration || seconds > longestDuration || max(nanos, -nanos) >= 1e9 || seconds < 0 && nanos > 0 || seconds > 0 && nanos < 0 {
		err = outOfRange("%d seconds and %d nanoseconds are not a Duration", seconds, nanos)
	}
	return seconds, nanos, err
}
