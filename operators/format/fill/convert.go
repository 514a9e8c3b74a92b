package fill

import (
	"math/big"

	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// Conversion appends a value as one of another type. raw may lie at the end of dst.
type Conversion func(dst, raw []byte) ([]byte, error)

// Apply converts the value dst[from:] where it lies.
func (convert Conversion) Apply(dst []byte, from int) ([]byte, error) {
	out, err := convert(dst, dst[from:])
	if err != nil {
		return dst, err
	}
	return append(out[:from], out[len(dst):]...), nil
}

// spellings reads text by the default options.
var spellings *json.Options

// Convert returns the conversion between two types, or nil if there is none. A value
// that its new type cannot hold is refused, except that a float takes the nearest.
func Convert(from, to types.Type) Conversion {
	switch {
	case from == to, from.IsText() && (to.IsText() || to == types.Bytea), isInstant(from) && isInstant(to):
		return func(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }
	case to == types.JSONB:
		return func(dst, raw []byte) ([]byte, error) { return from.AppendJSONB(dst, types.Element{Raw: raw}) }
	case from == types.Bytea && to.IsText():
		return to.ParseText
	case to.IsText():
		return func(dst, raw []byte) ([]byte, error) { return from.AppendText(dst, raw), nil }
	case from == types.Text && !to.IsNested():
		return func(dst, raw []byte) ([]byte, error) { return spellings.Parse(dst, to, raw) }
	case from == types.Date && isInstant(to):
		return func(dst, raw []byte) ([]byte, error) {
			ts, err := datetime.Midnight(types.Load[int32](raw))
			return types.Store(dst, ts), err
		}
	case from == types.Float32 && to == types.Float64:
		return func(dst, raw []byte) ([]byte, error) {
			return types.Store(dst, float64(types.Load[float32](raw))), nil
		}
	case IsInteger(from) && isNumber(to):
		return func(dst, raw []byte) ([]byte, error) { return appendInteger(dst, to, LoadInteger(raw)) }
	case isNumber(from) && isNumber(to):
		return func(dst, raw []byte) ([]byte, error) {
			text := from.AppendText(dst, raw)
			out, err := spellings.Parse(text, to, text[len(dst):])
			if err != nil {
				return dst, err
			}
			return append(out[:len(dst)], out[len(text):]...), nil
		}
	}
	return nil
}

// Mismatch is the error for a value that has no conversion. what is in the schema's words.
func Mismatch(what string, to types.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "%s cannot be read as type %.200s", what, to)
}

// IsInteger reports whether t is smallint, integer or bigint.
func IsInteger(t types.Type) bool { return t == types.Int16 || t == types.Int32 || t == types.Int64 }

func isNumber(t types.Type) bool {
	return IsInteger(t) || t == types.Numeric || t == types.Float32 || t == types.Float64
}

func isInstant(t types.Type) bool { return t == types.Timestamp || t == types.Timestamptz }

// LoadInteger returns the value of a smallint, an integer or a bigint.
func LoadInteger(raw []byte) int64 {
	switch len(raw) {
	case 2:
		return int64(types.Load[int16](raw))
	case 4:
		return int64(types.Load[int32](raw))
	}
	return types.Load[int64](raw)
}

func appendInteger(dst []byte, t types.Type, n int64) ([]byte, error) {
	switch t {
	case types.Numeric:
		return decimal.FromInt64(n).Pack(dst), nil
	case types.Float32:
		return types.Store(dst, float32(n)), nil
	case types.Float64:
		return types.Store(dst, float64(n)), nil
	}
	if spare := 64 - 8*t.Width(); n<<spare>>spare != n {
		return dst, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%d" is out of range for type %s`, n, t)
	}
	return Fixed(dst, uint64(n), t.Width()), nil
}

// maxDecimalBytes is about 2,400 digits. Reading them takes time quadratic in their number.
const maxDecimalBytes = 1 << 10

// Decimal appends the numeric unscaled × 10^-scale. unscaled is in two's complement,
// with its high byte first, as Java writes a BigInteger.
func Decimal(dst, unscaled []byte, scale int64) (_ []byte, err error) {
	switch {
	case len(unscaled) == 0:
		return dst, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "a decimal has no bytes")
	case len(unscaled) > maxDecimalBytes:
		return dst, sqlerr.New(sqlerr.ProgramLimitExceeded, "a decimal has %d bytes, and the limit is %d", len(unscaled), maxDecimalBytes)
	case scale > decimal.MaxScale || scale < -maxDecimalBytes:
		return dst, sqlerr.New(sqlerr.NumericValueOutOfRange, "a decimal's scale of %d is out of range", scale)
	}
	var value decimal.Decimal
	if len(unscaled) <= 16 {
		high := int64(int8(unscaled[0]) >> 7)
		low := uint64(high)
		for _, b := range unscaled {
			high, low = high<<8|int64(low>>56), low<<8|uint64(b)
		}
		if high == int64(low)>>63 && scale >= 0 {
			return decimal.New(int64(low), int(scale)).Pack(dst), nil
		}
		value = decimal.FromInt128(high, low)
	} else {
		n := new(big.Int).SetBytes(unscaled)
		if int8(unscaled[0]) < 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		value, err = decimal.Parse(n.Append(nil, 10))
	}
	for ; scale < 0 && err == nil; scale++ {
		value, err = value.Mul(decimal.FromInt64(10))
	}
	if err == nil {
		value, err = value.Mul(decimal.New(1, int(scale)))
	}
	return value.Pack(dst), err
}

// Document appends, as jsonb, text that is meant to be JSON. If it is not, it is a string.
func Document(dst, text []byte) ([]byte, error) {
	if out, ok := jsonb.Try(dst, text, false); ok {
		return out, nil
	}
	out, err := types.Text.ParseText(dst, text)
	if err != nil {
		return dst, err
	}
	return jsonb.FinishString(out, len(dst)), nil
}
