package temporal

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var (
	errStrideMonths = sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	errStride       = sqlerr.New(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
)

func measures() []*fn.Function {
	ts, tz, span := fn.Timestamp, fn.Timestamptz, fn.Interval
	fs := []*fn.Function{
		inNamedZone("date_add", tz, func(zone datetime.Zone, r fn.Row) (int64, error) {
			return zone.Add(fn.Arg[int64](r, 0), fn.Arg[types.Span](r, 1))
		}, tz.Type, span.Type),
		inNamedZone("date_subtract", tz, func(zone datetime.Zone, r fn.Row) (int64, error) {
			s, err := negateSpan(fn.Arg[types.Span](r, 1))
			if err != nil {
				return 0, err
			}
			return zone.Add(fn.Arg[int64](r, 0), s)
		}, tz.Type, span.Type),
		fn.Binary("age", ts, ts, span, func(a, b int64) (types.Span, error) { return age(datetime.Zone{}, a, b) }),
		fn.Unary("justify_hours", span, span, justifyHours),
		fn.Unary("justify_days", span, span, justifyDays),
		fn.Unary("justify_interval", span, span, justify),
		fn.Total1("isfinite", fn.Date, fn.Boolean, datetime.FiniteDate),
		fn.Total1("isfinite", span, fn.Boolean, func(types.Span) bool { return true }),
	}
	for _, t := range []fn.Typed[int64]{ts, tz} {
		fs = append(fs,
			fn.Scalar("date_bin", t, bin, span.Type, t.Type, t.Type),
			fn.Total1("isfinite", t, fn.Boolean, datetime.Finite))
	}
	return slices.Concat(fs, overlaps(ts.Type, datetime.Add),
		overlaps(types.Time, func(t int64, s types.Span) (int64, error) { return wrapTime(t + s.Micros%datetime.Day), nil }))
}

// age subtracts field by field, and borrows the days of the earlier one's month.
func age(zone datetime.Zone, a, b int64) (_ types.Span, err error) {
	if a < b {
		s, err := age(zone, b, a)
		return types.Span{Months: -s.Months, Days: -s.Days, Micros: -s.Micros}, err
	}
	if !datetime.Finite(a) || !datetime.Finite(b) {
		return types.Span{}, datetime.ErrTimestampRange
	}
	lateDay, lateTime := datetime.Split(a + zone.Offset(a))
	earlyDay, earlyTime := datetime.Split(b + zone.Offset(b))
	late, early := civilOf(lateDay), civilOf(earlyDay)
	months, days, micros := 12*(late.year-early.year)+late.month-early.month, late.day-early.day, lateTime-earlyTime
	if micros < 0 {
		days, micros = days-1, micros+datetime.Day
	}
	for days < 0 {
		months, days = months-1, days+datetime.DaysInMonth(early.year, early.month)
	}
	return types.Span{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

// carry moves whole multiples of size from small to large, and leaves them of one sign.
func carry(large, small, size int64) (_, _ int64) {
	large, small = large+small/size, small%size
	switch {
	case large > 0 && small < 0:
		return large - 1, small + size
	case large < 0 && small > 0:
		return large + 1, small - size
	}
	return large, small
}

func justifyHours(s types.Span) (types.Span, error) {
	days, micros := carry(int64(s.Days), s.Micros, datetime.Day)
	return makeSpan(int64(s.Months), days, micros, true)
}

func justifyDays(s types.Span) (types.Span, error) {
	months, days := carry(int64(s.Months), int64(s.Days), daysPerMonth)
	return makeSpan(months, days, s.Micros, true)
}

func justify(s types.Span) (types.Span, error) {
	days, micros := carry(int64(s.Months)*daysPerMonth+int64(s.Days), s.Micros, datetime.Day)
	return makeSpan(days/daysPerMonth, days%daysPerMonth, micros, true)
}

func bin(r fn.Row) (int64, error) {
	stride, ts, origin := fn.Arg[types.Span](r, 0), fn.Arg[int64](r, 1), fn.Arg[int64](r, 2)
	hi, lo := stride.Total()
	switch width := int64(lo); {
	case !datetime.Finite(ts):
		return ts, nil
	case !datetime.Finite(origin):
		return 0, datetime.ErrTimestampRange
	case stride.Months != 0:
		return 0, errStrideMonths
	case hi != 0 || width <= 0:
		return 0, errStride
	default:
		return datetime.Add(ts, types.Span{Micros: -floorMod(floorMod(ts, width)-floorMod(origin, width), width)})
	}
}

type moveFunc = func(int64, types.Span) (int64, error)

// period has its ends in order. If only one is known, that is start.
type period struct {
	start, end int64
	known      int
}

// readPeriod reads a start, and an end or a length.
func readPeriod(r fn.Row, move moveFunc) (_ period, err error) {
	byLength := r.Args[1].Type() == types.Interval
	switch {
	case r.Null(0) && (r.Null(1) || byLength):
		return period{}, nil
	case r.Null(0) || r.Null(1):
		return period{start: fn.Arg[int64](r, fn.Count(r.Null(0))), known: 1}, nil
	}
	start, end := fn.Arg[int64](r, 0), fn.Arg[int64](r, 1)
	if byLength {
		end, err = move(start, fn.Arg[types.Span](r, 1))
	}
	return period{min(start, end), max(start, end), 2}, err
}

// overlaps has the rows of OVERLAPS, which may be true although an end is NULL.
func overlaps(t types.Type, move moveFunc) (fs []*fn.Function) {
	test := func(r fn.Row) (bool, error) {
		a, errA := readPeriod(r, move)
		b, errB := readPeriod(r.From(2), move)
		if a.start > b.start {
			a, b = b, a
		}
		switch {
		case errA != nil || errB != nil:
			return false, cmp.Or(errA, errB)
		case a.known == 2 && b.known > 0 && a.start < b.start && b.start < a.end:
			return true, nil
		case a.known < 2 || b.known < 2:
			return false, fn.ErrNull
		}
		return a.start == b.start, nil
	}
	for _, first := range []types.Type{t, types.Interval} {
		for _, second := range []types.Type{t, types.Interval} {
			fs = append(fs, fn.Scalar("overlaps", fn.Boolean, test, t, first, t, second).WithNulls())
		}
	}
	return fs
}
