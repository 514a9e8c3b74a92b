package json

import (
	"bytes"
	"encoding/base64"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// maxDayNumber bounds a date given in days since 1970. A number with more
// digits is as likely to be 240102, 20240102 or a count of seconds.
const maxDayNumber = 99_999

// appendDeferred converts a field's value, and appends it to c unless c is nil.
func (d *Decoder) appendDeferred(f *field, c *batch.Column) error {
	buffer := d.unused[:0]
	if c != nil {
		buffer = c.Buffer()
	}
	start := len(buffer)
	d.reading = f.reading
	buffer, err := d.convert(buffer, f.Type, f.start, f.end)
	if err == nil && f.Modifier.Set {
		buffer, err = f.Type.Fit(buffer[:start], buffer[start:], f.Modifier, false)
	}
	switch {
	case err != nil:
		return err
	case c != nil:
		c.Finish(buffer)
	default:
		d.unused = buffer
	}
	return nil
}

// convert appends the raw bytes of the value at d.data[start:end], which is valid
// JSON and not null. It defines what each type accepts. A number may be in quotes.
func (d *Decoder) convert(dst []byte, t types.Type, start, end int) (_ []byte, err error) {
	text := d.data[start:end]
	if d.reading != nil && !t.IsArray() {
		if out, taken, err := d.reinterpret(dst, t, text); taken || err != nil {
			return out, err
		}
	}
	first := text[0]
	quoted, number := first == '"', first == '-' || isDigit(first)
	switch {
	case t.IsNested():
		return d.convertNested(dst, t, start)
	case t == types.JSONB:
		return t.ParseText(dst, text)
	case t.IsText() && quoted:
		return unescape(dst, text[1:len(text)-1])
	case t.IsText():
		return d.appendCompact(dst, start, end), nil
	case quoted:
		if d.unescaped, err = unescape(d.unescaped[:0], text[1:len(text)-1]); err != nil {
			return nil, err
		}
		return d.epoch.parseString(dst, t, d.unescaped)
	case t == types.Bool && (first == 't' || first == 'f'):
	case !number || t == types.Bytea:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "%s cannot be read as type %s", describe(first), t)
	}
	return d.epoch.parseScalar(dst, t, text, number, false)
}

// Parse reads text as the contents of a JSON string are read, so that other encodings
// accept the same spellings. It appends the raw bytes of a value of any type but text.
func (o *Options) Parse(dst []byte, t types.Type, text []byte) ([]byte, error) {
	return o.mode().parseString(dst, t, text)
}

func (m epochMode) parseString(dst []byte, t types.Type, text []byte) ([]byte, error) {
	if t == types.Bytea {
		return parseBytes(dst, text)
	}
	text = bytes.TrimSpace(text)
	number := len(text) > 0 && skipNumber(text, 0) == len(text)
	// In quotes, eight digits are ISO 8601's YYYYMMDD.
	return m.parseScalar(dst, t, text, number, len(text) == 8)
}

func (m epochMode) parseScalar(dst []byte, t types.Type, text []byte, number, packedDate bool) ([]byte, error) {
	switch t {
	case types.Int16, types.Int32, types.Int64:
		if number && bytes.ContainsAny(text, ".eE") {
			return parseWhole(dst, text, t)
		}
	case types.Timestamp, types.Timestamptz:
		parse := datetime.ParseTimestamptz
		if number && (!packedDate || m.nanos != 0) {
			parse = m.parse
		}
		ts, err := parse(text)
		return types.Store(dst, ts), err
	case types.Date:
		date, err := parseDate(text, number && !packedDate)
		return types.Store(dst, date), err
	case types.Time, types.Interval:
		if number && string(text) != "0" {
			return nil, ambiguous(text, "it has no unit").WithHint(`Send a string such as "01:30:00".`)
		}
		if t == types.Time {
			micros, err := parseTime(text)
			return types.Store(dst, micros), err
		}
	}
	return t.ParseText(dst, text)
}

func ambiguous(text []byte, why string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, "%.200s is ambiguous: %s", text, why)
}

// parseWhole reads an integer that is written like 5.0 or 1e3.
func parseWhole(dst, text []byte, t types.Type) ([]byte, error) {
	value, err := decimal.Parse(text)
	if err != nil {
		return nil, err
	}
	n, fits := value.Int64()
	if spare := 64 - 8*t.Width(); !fits || n<<spare>>spare != n {
		return nil, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%.200s" is out of range for type %s`, text, t)
	}
	if value.Cmp(decimal.FromInt64(n)) != 0 {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "%.200s has a fraction, which type %s cannot hold", text, t)
	}
	return types.Store(dst, n)[:len(dst)+t.Width()], nil
}

// parseDate reads a number of days, or a date whose time, if any, is midnight.
func parseDate(text []byte, number bool) (int32, error) {
	if number {
		var raw [8]byte
		days, err := parseWhole(raw[:0], text, types.Int64)
		if err != nil || types.Load[int64](days) > maxDayNumber || types.Load[int64](days) < -maxDayNumber {
			return 0, ambiguous(text, "it is not plainly a number of days since 1970").WithHint(`Send a string such as "2024-01-02".`)
		}
		return types.Load[int32](days), nil
	}
	date, err := datetime.ParseDate(text)
	if err == nil && len(text) > len("2024-01-02") {
		if ts, err := datetime.ParseTimestamp(text); err == nil && datetime.Finite(ts) && ts != int64(date)*datetime.Day {
			return 0, sqlerr.New(sqlerr.InvalidDatetimeFormat, `"%.200s" has a time of day, which type date cannot hold`, text)
		}
	}
	return date, err
}

// parseTime reads a time of day and converts it to UTC.
func parseTime(text []byte) (int64, error) {
	micros, offset, err := datetime.ParseZonedTime(text)
	if offset != 0 {
		_, micros = datetime.Split(micros - offset)
	}
	return micros, err
}

// parseBytes reads \x and hexadecimal digits, or base64 in either alphabet.
func parseBytes(dst, text []byte) ([]byte, error) {
	if bytes.HasPrefix(text, []byte(`\x`)) {
		return types.Bytea.ParseText(dst, text)
	}
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	dst, err := encoding.AppendDecode(dst, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `"%.200s" is neither base64 nor \x and hexadecimal digits`, text)
	}
	return dst, nil
}
