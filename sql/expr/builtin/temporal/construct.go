package temporal

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var (
	errDateField    = sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range")
	errTimeField    = sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range")
	errCalendarZone = sqlerr.New(sqlerr.InvalidParameterValue, "interval time zone must not include months or days")
)

// Construction returns the functions that make a value from its parts, or move it
// between time zones.
func Construction() fn.Family {
	n, ts, tz := types.Int32, fn.Timestamp, fn.Timestamptz
	parts := []types.Type{n, n, n, n, n, types.Float64}
	fs := []*fn.Function{
		fn.Scalar("make_date", fn.Date, makeDate, n, n, n),
		fn.Scalar("make_time", fn.Time, makeTime, parts[3:]...),
		fn.Scalar("make_timestamp", ts, makeTimestamp, parts...),
		fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
			return fn.Scalar("make_timestamptz", tz, func(r fn.Row) (int64, error) { return makeInstant(zone, r) }, parts...)
		}),
		fn.Checking(withZone("make_timestamptz", tz, eastwardZone, makeInstant, parts...), len(parts), eastwardZone),
		fn.Unary("to_timestamp", fn.Double, tz, fromEpoch),
		fn.Parsing("timezone", datetime.ArgumentZone, tz, ts, datetime.Zone.Local),
		fn.Parsing("timezone", datetime.ArgumentZone, ts, tz, datetime.Zone.Instant),
		fn.Binary("timezone", fn.Interval, tz, ts, atOffset(+1)),
		fn.Binary("timezone", fn.Interval, ts, tz, atOffset(-1)),
	}
	for given := range len(parts) + 2 {
		fs = append(fs, fn.Scalar("make_interval", fn.Interval, makeInterval, append([]types.Type{n}, parts...)[:given]...))
	}
	return fn.NewFamily("Date and time construction", "`timezone(zone, t)` is `t AT TIME ZONE zone`. A zone is an IANA name, a common abbreviation, "+
		"or an offset as POSIX writes it, which counts westward: `UTC+3` is three hours behind. The `make_` functions take named arguments.", fs)
}

// Casts returns the casts among dates, times and intervals.
func Casts() []*fn.Function {
	return append(fn.Zoned(instantCasts),
		fn.Unary("", fn.Date, fn.Timestamp, datetime.Midnight),
		fn.Total1("", fn.Timestamp, fn.Date, datetime.DateOf).In(fn.Assignment),
		fn.Unary("", fn.Timestamp, fn.Time, timeOf).NeverFails().In(fn.Assignment),
		fn.Total1("", fn.Time, fn.Interval, func(t int64) types.Span { return types.Span{Micros: t} }),
		fn.Total1("", fn.Interval, fn.Time, func(s types.Span) int64 { return wrapTime(s.Micros) }).In(fn.Assignment),
	)
}

func instantCasts(zone datetime.Zone) []*fn.Function {
	tz := fn.Timestamptz
	toInstant, toLocal := fn.Unary("", fn.Timestamp, tz, zone.Instant), fn.Unary("", tz, fn.Timestamp, zone.Local)
	if zone.IsUTC() {
		toInstant, toLocal = fn.Total1("", fn.Timestamp, tz, fn.Identity), fn.Total1("", tz, fn.Timestamp, fn.Identity)
	}
	return []*fn.Function{
		toInstant, toLocal.In(fn.Assignment), dateIn(zone).In(fn.Assignment),
		fn.Unary("", tz, fn.Time, func(ts int64) (int64, error) { return timeOf(wallClock(zone, ts)) }).NeverFails().In(fn.Assignment),
		fn.Unary("", fn.Date, tz, func(d int32) (int64, error) {
			midnight, err := datetime.Midnight(d)
			if err != nil {
				return 0, err
			}
			return zone.Instant(midnight)
		}),
	}
}

func dateIn(zone datetime.Zone) *fn.Function {
	return fn.Total1("", fn.Timestamptz, fn.Date, func(ts int64) int32 { return datetime.DateOf(wallClock(zone, ts)) })
}

// wallClock is Zone.Local for a result that is only taken apart, and so may lie
// a little out of range.
func wallClock(zone datetime.Zone, ts int64) int64 {
	if zone.IsUTC() || !datetime.Finite(ts) {
		return ts
	}
	return ts + zone.Offset(ts)
}

func timeOf(ts int64) (int64, error) {
	if !datetime.Finite(ts) {
		return 0, fn.ErrNull
	}
	return wrapTime(ts), nil
}

func atOffset(sign int64) func(types.Span, int64) (int64, error) {
	return func(offset types.Span, ts int64) (int64, error) {
		if datetime.Finite(ts) && (offset.Months != 0 || offset.Days != 0) {
			return 0, errCalendarZone
		}
		return datetime.Add(ts, types.Span{Micros: sign * offset.Micros})
	}
}

type zonedFunc = func(zone datetime.Zone, r fn.Row) (int64, error)

// inNamedZone adapts a function that takes a zone's name after params.
func inNamedZone(name string, result fn.Typed[int64], f zonedFunc, params ...types.Type) *fn.Function {
	return fn.Checking(withZone(name, result, datetime.ArgumentZone, f, params...), len(params), datetime.ArgumentZone)
}

func withZone(name string, result fn.Typed[int64], find func([]byte) (datetime.Zone, error), f zonedFunc, params ...types.Type) *fn.Function {
	return fn.ScratchBuilder(name, result.Type, func() fn.RowFunc {
		find := fn.Remembering(find)
		return func(dst []byte, r fn.Row) ([]byte, error) {
			zone, err := find(r.Raw(len(params)))
			if err != nil {
				return nil, err
			}
			ts, err := f(zone, r)
			return types.Store(dst, ts), err
		}
	}, append(slices.Clip(params), types.Text)...)
}

// eastwardZone reads a bare offset as a literal does, which make_timestamptz alone asks for.
func eastwardZone(name []byte) (datetime.Zone, error) {
	if len(name) == 0 || name[0] != '+' && name[0] != '-' {
		return datetime.ArgumentZone(name)
	}
	_, offset, err := datetime.ParseZonedTime(append([]byte("00:00"), name...))
	if err != nil {
		return datetime.Zone{}, sqlerr.New(sqlerr.InvalidParameterValue, `numeric time zone "%.200s" out of range`, name)
	}
	return datetime.FixedZone(offset)
}

// dateOf returns a day of the calendar in which year 0 is 1 BC, if there is one.
func dateOf(y, m, d int) (int32, error) {
	if m < 1 || m > 12 || d < 1 || d > datetime.DaysInMonth(y, m) {
		return 0, errDateField
	}
	return datetime.AddDays(0, datetime.Days(y, m, d))
}

func makeDate(r fn.Row) (int32, error) {
	y := r.Integer(0)
	if y == 0 {
		return 0, errDateField
	}
	return dateOf(y+fn.Count(y < 0), r.Integer(1), r.Integer(2))
}

func makeTime(r fn.Row) (int64, error) {
	h, m, s := int64(r.Integer(0)), int64(r.Integer(1)), math.RoundToEven(fn.Arg[float64](r, 2)*datetime.Second)
	micros := h*datetime.Hour + m*datetime.Minute + int64(s)
	if h < 0 || h > 24 || m < 0 || m > 59 || math.IsNaN(s) || s < 0 || s > datetime.Minute || micros > datetime.Day {
		return 0, errTimeField
	}
	return micros, nil
}

func makeTimestamp(r fn.Row) (int64, error) {
	date, err := makeDate(r)
	if err != nil {
		return 0, err
	}
	micros, err := makeTime(r.From(3))
	if err != nil {
		return 0, err
	}
	return datetime.Join(int64(date), micros)
}

func makeInstant(zone datetime.Zone, r fn.Row) (int64, error) {
	local, err := makeTimestamp(r)
	if err != nil {
		return 0, err
	}
	return zone.Instant(local)
}

// makeInterval takes years, months, weeks, days, hours, minutes and seconds.
func makeInterval(r fn.Row) (types.Span, error) {
	var n [6]int64
	for i := range min(len(n), len(r.Args)) {
		n[i] = int64(r.Integer(i))
	}
	s, err := makeSpan(12*n[0]+n[1], 7*n[2]+n[3], n[4]*datetime.Hour+n[5]*datetime.Minute, true)
	if err != nil || len(r.Args) <= len(n) {
		return s, err
	}
	micros := math.RoundToEven(fn.Arg[float64](r, len(n)) * datetime.Second)
	if !fn.FitsInt64(micros) {
		return s, datetime.ErrIntervalRange
	}
	return AddSpans(s, types.Span{Micros: int64(micros)})
}

func fromEpoch(seconds float64) (int64, error) {
	// PostgreSQL rounds after moving to its own epoch, the year 2000.
	const y2k = 946_684_800
	micros := math.RoundToEven((seconds - y2k) * datetime.Second)
	switch {
	case math.IsNaN(seconds):
		return 0, errNaNTimestamp
	case math.IsInf(seconds, 1):
		return datetime.Infinity, nil
	case math.IsInf(seconds, -1):
		return datetime.NegInfinity, nil
	case !fn.FitsInt64(micros):
		return 0, datetime.ErrTimestampRange
	}
	return datetime.Add(y2k*datetime.Second, types.Span{Micros: int64(micros)})
}
