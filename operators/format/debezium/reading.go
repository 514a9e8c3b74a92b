package debezium

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unsafe"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// reader converts the values that Debezium writes otherwise than plain JSON would.
type reader struct {
	Options
	splitter json.Splitter
	unscaled []byte
}

// readingOf returns how a column is read, given its field in the record's schema or nil.
// It returns nil if JSON's own rules serve.
func (r *reader) readingOf(c catalog.Column, field *connectSchema) json.Reading {
	t := c.Type
	for t.IsArray() {
		if t = t.Elem(); field != nil {
			field = field.Items
		}
	}
	if field != nil {
		return r.described(t, field)
	}
	switch t {
	case types.Numeric:
		return r.undescribedDecimal(c.Modifier)
	case types.Float32, types.Float64:
		return yielding(types.Numeric, t, r.variableDecimal)
	case types.JSONB:
		return document
	case types.Date:
		return counting(fill.Clock{Type: t}, t)
	case types.Interval:
		return counting(fill.Clock{Type: t, Unit: fill.Micros}, t)
	case types.Time:
		return undescribedClock(t, c.Modifier, r.times)
	case types.Timestamp, types.Timestamptz:
		return undescribedClock(t, c.Modifier, r.timestamps)
	}
	return nil
}

func (r *reader) described(t types.Type, field *connectSchema) json.Reading {
	if clock, counts := fill.ConnectClocks[field.Name]; counts {
		if clock.Type == types.Time && t == types.Interval { // MySQL's times exceed a day
			clock.Type = t
		}
		return counting(clock, t)
	}
	switch scale, err := strconv.ParseInt(field.Parameters.Scale, 10, 32); {
	case field.Name == "org.apache.kafka.connect.data.Decimal":
		return yielding(types.Numeric, t, func(dst, text []byte, quoted bool) ([]byte, bool, error) {
			if quoted && err != nil {
				return dst, true, sqlerr.New(sqlerr.DataException, "the scale of a decimal is unknown: its schema has none")
			} else if quoted {
				return r.decimal(dst, text, scale)
			}
			return dst, false, nil
		})
	case field.Name == "io.debezium.data.VariableScaleDecimal":
		return yielding(types.Numeric, t, r.variableDecimal)
	case t == types.JSONB && field.Type == "string":
		return document
	case t == types.Numeric:
		return yielding(t, t, spelledDecimal)
	}
	return nil
}

// take is a json.Reading for one type.
type take func(dst, text []byte, quoted bool) (_ []byte, taken bool, _ error)

// yielding converts what is taken as one type to a column's. If no conversion exists, the
// column reads what was written: a bigint, say, takes a timestamp's number.
func yielding(from, to types.Type, f take) json.Reading {
	convert := fill.Convert(from, to)
	if convert == nil {
		return nil
	}
	return func(dst []byte, _ types.Type, text []byte, quoted bool) ([]byte, bool, error) {
		out, taken, err := f(dst, text, quoted)
		if taken && err == nil && from != to {
			out, err = convert.Apply(out, len(dst))
		}
		return out, taken, err
	}
}

func wholeNumber(text []byte) (int64, bool) {
	if len(text) == 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(unsafe.String(&text[0], len(text)), 10, 64)
	return n, err == nil
}

func counting(clock fill.Clock, t types.Type) json.Reading {
	return yielding(clock.Type, t, func(dst, text []byte, quoted bool) ([]byte, bool, error) {
		if quoted {
			return dst, false, nil
		}
		n, whole := wholeNumber(text)
		if !whole {
			return dst, false, nil
		}
		out, err := clock.Append(dst, n)
		return out, true, err
	})
}

var units = map[string]fill.Unit{"milli": fill.Millis, "micro": fill.Micros, "nano": fill.Nanos}

// undescribedClock reads a time or a timestamp in the unit that an option gives. Without one,
// a timestamp is left to JSON's rules.
func undescribedClock(t types.Type, m types.Modifier, mode string) json.Reading {
	unit := units[mode]
	if mode == "adaptive" { // as Debezium chooses by the upstream column's precision
		if unit = fill.Micros; m.Set && m.Size <= 3 {
			unit = fill.Millis
		}
	}
	read := counting(fill.Clock{Type: t, Unit: unit}, t)
	if unit != 0 {
		return read
	}
	return func(dst []byte, t types.Type, text []byte, quoted bool) ([]byte, bool, error) {
		if quoted {
			return dst, false, nil
		}
		switch n, whole := wholeNumber(text); {
		case whole && t == types.Time && n != 0:
			return dst, true, sqlerr.New(sqlerr.InvalidDatetimeFormat, "the unit of %d is unknown: send the schema with the events, or set %s", n, optionTimes)
		case whole && fill.Infinite(n):
			return read(dst, t, text, quoted)
		}
		return dst, false, nil
	}
}

func document(dst []byte, _ types.Type, text []byte, quoted bool) ([]byte, bool, error) {
	if !quoted {
		return dst, false, nil
	}
	out, err := fill.Document(dst, text)
	return out, true, err
}

// decimal reads the base64 of a number without its point.
func (r *reader) decimal(dst, text []byte, scale int64) (_ []byte, taken bool, err error) {
	if r.unscaled, err = base64.StdEncoding.AppendDecode(r.unscaled[:0], text); err != nil {
		return dst, true, sqlerr.New(sqlerr.InvalidTextRepresentation, "%.200q is not a decimal in base64", text)
	}
	out, err := fill.Decimal(dst, r.unscaled, scale)
	return out, true, err
}

var variableNames = []string{"scale", "value"}

// variableDecimal takes the object in which a numeric without a declared scale is sent.
func (r *reader) variableDecimal(dst, text []byte, quoted bool) ([]byte, bool, error) {
	var members [2][]byte
	if quoted || text[0] != '{' || r.splitter.Split(text, variableNames, members[:]) != nil {
		return dst, false, nil
	}
	scale, whole := wholeNumber(members[0])
	value := bytes.Trim(members[1], `"`)
	if !whole || len(value) == len(members[1]) {
		return dst, false, nil
	}
	if bytes.IndexByte(value, '\\') >= 0 {
		value = bytes.ReplaceAll(value, []byte(`\/`), []byte("/"))
	}
	return r.decimal(dst, value, scale)
}

// specials has Debezium's words for the decimals that are no numbers, and SQL's.
var specials = map[string][]byte{
	"NAN": []byte("NaN"), "POSITIVE_INFINITY": []byte("Infinity"), "NEGATIVE_INFINITY": []byte("-Infinity"), "Infinity": []byte("Infinity"),
}

func spelledDecimal(dst, text []byte, _ bool) ([]byte, bool, error) {
	word := specials[string(text)]
	if word == nil {
		return dst, false, nil
	}
	out, err := types.Numeric.ParseText(dst, word)
	return out, true, err
}

// undescribedDecimal reads a numeric. A string such as "1234" can be digits or base64, and
// base64 has no scale, so neither is guessed.
func (r *reader) undescribedDecimal(m types.Modifier) json.Reading {
	return func(dst []byte, _ types.Type, text []byte, quoted bool) (_ []byte, taken bool, err error) {
		switch {
		case !quoted:
			return r.variableDecimal(dst, text, quoted)
		case r.decimals == "precise" && m.Set:
			return r.decimal(dst, text, int64(m.Scale))
		case r.decimals == "precise":
			return dst, true, sqlerr.New(sqlerr.DataException, "the scale of %.200q is unknown: declare the column as numeric(p,s), as it is upstream", text)
		case r.decimals != "" || specials[string(text)] != nil || len(text) == 0 || len(text)%4 != 0 || bytes.ContainsAny(text, ".-"):
			return spelledDecimal(dst, text, quoted)
		}
		return dst, true, sqlerr.New(sqlerr.DataException,
			"%.200q may be a decimal in base64, whose scale is unknown: send the schema with the events, or set %s to 'precise' or 'string'", text, optionDecimals)
	}
}
