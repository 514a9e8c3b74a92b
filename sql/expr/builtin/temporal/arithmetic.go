// Package temporal holds the functions of dates, times and intervals. It is not
// part of weir's public API.
package temporal

import (
	"math"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

const (
	daysPerMonth  = 30 // in an interval
	secondsPerDay = datetime.Day / datetime.Second
)

var (
	errInfiniteDates      = sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	errInfiniteTimestamps = sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite timestamps")
	errNaNTimestamp       = sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
)

// Arithmetic returns the operators, and the functions that measure time.
func Arithmetic() fn.Family {
	var fs []*fn.Function
	for _, f := range []*fn.Function{
		fn.Binary("+", fn.Date, fn.Integer, fn.Date, func(d, n int32) (int32, error) { return datetime.AddDays(d, int64(n)) }),
		fn.Binary("+", fn.Date, fn.Time, fn.Timestamp, func(d int32, t int64) (int64, error) { return moveDate(d, types.Span{Micros: t}) }),
		fn.Binary("+", fn.Date, fn.Interval, fn.Timestamp, moveDate),
		fn.Binary("+", fn.Timestamp, fn.Interval, fn.Timestamp, datetime.Add),
		fn.Total2("+", fn.Time, fn.Interval, fn.Time, func(t int64, s types.Span) int64 { return wrapTime(t + s.Micros%datetime.Day) }),
		fn.Binary("*", fn.Interval, fn.Double, fn.Interval, func(s types.Span, factor float64) (types.Span, error) {
			return scaleSpan(s, func(x float64) float64 { return x * factor })
		}),
	} {
		fs = append(fs, f, f.Commuted())
	}
	return fn.NewFamily("Date and time arithmetic", "Months and days are added to a `timestamptz` on the calendar of the session's time zone, "+
		"or of the one that `date_add` and `date_subtract` are given. `age` of one argument measures from `current_date`.", append(fs,
		fn.Binary("+", fn.Interval, fn.Interval, fn.Interval, AddSpans),
		fn.Binary("-", fn.Date, fn.Integer, fn.Date, func(d, n int32) (int32, error) { return datetime.AddDays(d, -int64(n)) }),
		fn.Binary("-", fn.Date, fn.Interval, fn.Timestamp, backward(moveDate)),
		fn.Binary("-", fn.Timestamp, fn.Interval, fn.Timestamp, backward(datetime.Add)),
		fn.Total2("-", fn.Time, fn.Interval, fn.Time, func(t int64, s types.Span) int64 { return wrapTime(t - s.Micros%datetime.Day) }),
		fn.Binary("-", fn.Date, fn.Date, fn.Integer, subtractDates),
		fn.Binary("-", fn.Timestamp, fn.Timestamp, fn.Interval, subtractTimestamps),
		fn.Binary("-", fn.Timestamptz, fn.Timestamptz, fn.Interval, subtractTimestamps),
		fn.Total2("-", fn.Time, fn.Time, fn.Interval, func(a, b int64) types.Span { return types.Span{Micros: a - b} }),
		fn.Binary("-", fn.Interval, fn.Interval, fn.Interval, subtractSpans),
		fn.Unary("-", fn.Interval, fn.Interval, negateSpan),
		fn.Binary("/", fn.Interval, fn.Double, fn.Interval, DivideSpan),
	), fn.Zoned(zonedArithmetic), measures())
}

// wrapTime returns the time of day that lies micros after some midnight.
func wrapTime(micros int64) int64 { return floorMod(micros, datetime.Day) }

func floorMod(x, m int64) int64 {
	r := x % m
	return r + r>>63&m
}

func moveDate(d int32, s types.Span) (int64, error) {
	ts, err := datetime.Midnight(d)
	if err != nil {
		return 0, err
	}
	return datetime.Add(ts, s)
}

func backward[T any](move func(T, types.Span) (int64, error)) func(T, types.Span) (int64, error) {
	return func(from T, s types.Span) (int64, error) {
		s, err := negateSpan(s)
		if err != nil {
			return 0, err
		}
		return move(from, s)
	}
}

func subtractDates(a, b int32) (int32, error) {
	if !datetime.FiniteDate(a) || !datetime.FiniteDate(b) {
		return 0, errInfiniteDates
	}
	return a - b, nil
}

func subtractTimestamps(a, b int64) (types.Span, error) {
	if !datetime.Finite(a) || !datetime.Finite(b) {
		return types.Span{}, errInfiniteTimestamps
	}
	s, err := subtractSpans(types.Span{Micros: a}, types.Span{Micros: b})
	return types.Span{Days: int32(s.Micros / datetime.Day), Micros: s.Micros % datetime.Day}, err
}

func negateSpan(s types.Span) (types.Span, error) { return subtractSpans(types.Span{}, s) }

// AddSpans is interval + interval.
func AddSpans(a, b types.Span) (types.Span, error) {
	micros := a.Micros + b.Micros
	return makeSpan(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), micros, (micros < a.Micros) == (b.Micros < 0))
}

func subtractSpans(a, b types.Span) (types.Span, error) {
	micros := a.Micros - b.Micros
	return makeSpan(int64(a.Months)-int64(b.Months), int64(a.Days)-int64(b.Days), micros, (micros > a.Micros) == (b.Micros < 0))
}

func makeSpan(months, days, micros int64, microsFit bool) (types.Span, error) {
	s := types.Span{Months: int32(months), Days: int32(days), Micros: micros}
	if !microsFit || int64(s.Months) != months || int64(s.Days) != days {
		return types.Span{}, datetime.ErrIntervalRange
	}
	return s, nil
}

// DivideSpan is interval / double precision, which avg shares.
func DivideSpan(s types.Span, divisor float64) (types.Span, error) {
	if divisor == 0 {
		return s, fn.ErrDivisionByZero
	}
	return scaleSpan(s, func(x float64) float64 { return x / divisor })
}

// InterpolateSpan is low + (high - low) * part, for percentile_cont.
func InterpolateSpan(low, high types.Span, part float64) (types.Span, error) {
	gap, err := subtractSpans(high, low)
	if err == nil {
		gap, err = scaleSpan(gap, func(x float64) float64 { return x * part })
	}
	if err != nil {
		return gap, err
	}
	return AddSpans(low, gap)
}

// scaleSpan scales each part of a span. The fraction of a month spills into
// days and that of a day into time, each first rounded to six places. The
// conversions to float64 keep the compiler from fusing operations, which would
// round differently on different machines.
func scaleSpan(s types.Span, scale func(float64) float64) (types.Span, error) {
	round := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthFraction := math.Modf(scale(float64(s.Months)))
	days, dayFraction := math.Modf(scale(float64(s.Days)))
	spiltDays, spiltFraction := math.Modf(round(monthFraction * daysPerMonth))
	seconds := round((dayFraction + spiltFraction) * secondsPerDay)
	wholeDays := math.Trunc(seconds / secondsPerDay)
	seconds -= wholeDays * secondsPerDay
	micros := math.RoundToEven(float64(scale(float64(s.Micros))) + float64(seconds*datetime.Second))
	days += spiltDays + wholeDays
	return makeSpan(int64(months), int64(days), int64(micros), fn.FitsInt64(months) && fn.FitsInt64(days) && fn.FitsInt64(micros))
}

func zonedArithmetic(zone datetime.Zone) []*fn.Function {
	move := zone.Add
	if zone.IsUTC() {
		move = datetime.Add
	}
	tz, span := fn.Timestamptz, fn.Interval
	add, subtract := fn.Binary("+", tz, span, tz, move), fn.Binary("-", tz, span, tz, backward(move))
	return append(overlaps(tz.Type, move),
		add, add.Commuted(), subtract, add.Named("date_add"), subtract.Named("date_subtract"),
		fn.Binary("age", tz, tz, span, func(a, b int64) (types.Span, error) { return age(zone, a, b) }),
	)
}
