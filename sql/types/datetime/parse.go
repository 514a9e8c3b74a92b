package datetime

import (
	"errors"
	"fmt"

	"github.com/weirdb/weir/sql/sqlerr"
)

// ParseDate reads a date. A time and a zone are checked and dropped.
func ParseDate(text []byte) (int32, error) {
	if len(text) == 10 {
		if days, ok := scanISODate(text); ok {
			return int32(days), nil
		}
	}
	f := fields{cursor: cursor{text: text}}
	days, err := f.readDated()
	switch {
	case err != nil:
		return 0, explain(err, "date", text)
	case f.has(isSpecial):
		return DateOf(f.special), nil
	case days < MinDate || days > MaxDate:
		return 0, explain(ErrDateRange, "date", text)
	}
	return int32(days), nil
}

// ParseTime reads a time of day. A date and a zone are checked and dropped.
func ParseTime(text []byte) (int64, error) {
	micros, _, err := ParseZonedTime(text)
	return micros, err
}

// ParseZonedTime reads a time of day and its offset east of UTC. A zone whose
// offset varies needs a date.
func ParseZonedTime(text []byte) (micros, offset int64, err error) {
	f := fields{cursor: cursor{text: text}, wantTime: true}
	if err = f.read(); err == nil && !f.has(isClock) {
		err = errSyntax
	}
	var days int64
	if err == nil && (f.count > 0 || f.has(isMonth) || f.zone.rules != nil) {
		days, err = f.date()
	}
	if err != nil {
		return 0, 0, explain(err, "time", text)
	}
	return f.micros, f.offset(days), nil
}

// ParseTimestamp reads a wall-clock time. A zone is checked and dropped.
func ParseTimestamp(text []byte) (int64, error) {
	if local, _, n := ScanISO(text); n > 0 && n == len(text) {
		return local, nil
	}
	ts, err := parseTimestamp(text, nil)
	return ts, explain(err, "timestamp", text)
}

// ParseTimestamptz reads an instant. A text without a zone is in UTC.
func ParseTimestamptz(text []byte) (int64, error) {
	if local, offset, n := ScanISO(text); n > 0 && n == len(text) {
		return local - offset, nil
	}
	return Zone{}.ParseTimestamptz(text)
}

// parseTimestamp reads an instant if it is given a zone to assume.
func parseTimestamp(text []byte, assumed *Zone) (int64, error) {
	f := fields{cursor: cursor{text: text}}
	days, err := f.readDated()
	if err != nil || f.has(isSpecial) {
		return f.special, err
	}
	if assumed != nil {
		if !f.has(isZone) {
			f.zone = *assumed
		}
		f.micros -= f.offset(days)
	}
	return Join(days, f.micros)
}

var (
	errDayOrMonth = errors.New("the day and the month could be either way round")
	errShortYear  = errors.New("more than one of its numbers could be the year")
	errPOSIXZone  = errors.New("an offset after UTC or GMT means east in some systems and west in others")
	errRelative   = errors.New("relative")
)

func explain(err error, typeName string, text []byte) error {
	if err == nil {
		return nil
	}
	quoted := fmt.Sprintf(`"%.200s"`, string(text))
	switch {
	case errors.Is(err, errSyntax):
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid input syntax for type %s: %s", typeName, quoted)
	case errors.Is(err, errField) && typeName == "interval":
		return sqlerr.New(sqlerr.IntervalFieldOverflow, "interval field value out of range: %s", quoted)
	case errors.Is(err, errField):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: %s", quoted)
	case errors.Is(err, errOffset):
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: %s", quoted)
	case errors.Is(err, ErrDateRange), errors.Is(err, ErrTimestampRange):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%v: %s", err, quoted)
	case errors.Is(err, errDayOrMonth), errors.Is(err, errShortYear), errors.Is(err, errPOSIXZone):
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "%s is ambiguous: %v", quoted, err).
			WithHint("Write a date as YYYY-MM-DD, and an offset as +HH:MM.")
	case errors.Is(err, errRelative):
		return sqlerr.Unsupported("the relative time %s", quoted).WithHint("Use now() or current_date.")
	}
	return err
}
