package temporal

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Fields returns the functions that take a unit of time.
func Fields() fn.Family {
	return fn.NewFamily("Date and time fields", "`extract`, `date_part` and `date_trunc` take PostgreSQL's units. "+
		"They see a `timestamptz` in the session's time zone, or in the one that `date_trunc` is given last.",
		extraction(fn.Timestamp, timestampField), fn.Zoned(instantFields),
		extraction(fn.Time, timeField), extraction(fn.Interval, spanField),
		[]*fn.Function{
			byUnit("extract", fn.Date, fn.Numeric, extractable, dateField),
			byUnit("date_part", fn.Timestamp, fn.Double, extractable, asFloat(timestampField)).Taking(types.Text, types.Date),
			byUnit("date_trunc", fn.Timestamp, fn.Timestamp, truncatable, truncateTimestamp),
			byUnit("date_trunc", fn.Interval, fn.Interval, truncatable, truncateSpan),
			inNamedZone("date_trunc", fn.Timestamptz, func(zone datetime.Zone, r fn.Row) (int64, error) {
				u, err := findUnit(r.Raw(0), types.Timestamptz, truncatable)
				if err != nil {
					return 0, err
				}
				return truncateInstant(zone, u, fn.Arg[int64](r, 1))
			}, types.Text, types.Timestamptz),
			fn.Unary("date", fn.Text, fn.Date, datetime.ParseDate),
			fn.Total1("date", fn.Timestamp, fn.Date, datetime.DateOf),
		},
	)
}

func instantFields(zone datetime.Zone) []*fn.Function {
	truncate := func(u unit, ts int64) (int64, error) { return truncateInstant(zone, u, ts) }
	field := func(u unit, ts int64) (decimal.Decimal, error) { return instantField(zone, u, ts) }
	if zone.IsUTC() {
		truncate, field = truncateTimestamp, timestampField
	}
	return append(extraction(fn.Timestamptz, field),
		byUnit("date_trunc", fn.Timestamptz, fn.Timestamptz, truncatable, truncate), dateIn(zone).Named("date"))
}

func instantField(zone datetime.Zone, u unit, ts int64) (decimal.Decimal, error) {
	switch {
	case u == epoch || !datetime.Finite(ts):
		return timestampField(u, ts)
	case u == zoneOffset:
		return decimal.FromInt64(zone.Offset(ts) / datetime.Second), nil
	case u == zoneHour:
		return timeField(hour, zone.Offset(ts))
	case u == zoneMinute:
		return timeField(minute, zone.Offset(ts))
	}
	return timestampField(u, wallClock(zone, ts))
}

// truncateInstant keeps the offset within a day, so that an hour which the clocks
// repeat stays two hours.
func truncateInstant(zone datetime.Zone, u unit, ts int64) (int64, error) {
	local := wallClock(zone, ts)
	start, err := truncateTimestamp(u, local)
	switch {
	case err != nil:
		return 0, err
	case u < day:
		return datetime.Add(start, types.Span{Micros: ts - local})
	}
	return zone.Instant(start)
}

// unit is a field of a date, a time or an interval. Those up to millennium can
// be truncated to, and ascend in length.
type unit uint8

const (
	microsecond unit = iota
	millisecond
	second
	minute
	hour
	day
	week
	month
	quarter
	year
	decade
	century
	millennium
	epoch
	julian
	isoYear
	dayOfWeek
	isoDayOfWeek
	dayOfYear
	zoneOffset
	zoneHour
	zoneMinute
)

var unitsByName = func() map[string]unit {
	byName := map[string]unit{}
	for u, names := range [...][]string{
		microsecond:  {"microsecond", "microseconds", "us", "usec", "usecs", "usecond", "useconds"},
		millisecond:  {"millisecond", "milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"},
		second:       {"second", "seconds", "s", "sec", "secs"},
		minute:       {"minute", "minutes", "m", "min", "mins"},
		hour:         {"hour", "hours", "h", "hr", "hrs"},
		day:          {"day", "days", "d"},
		week:         {"week", "weeks", "w"},
		month:        {"month", "months", "mon", "mons"},
		quarter:      {"quarter", "qtr"},
		year:         {"year", "years", "y", "yr", "yrs"},
		decade:       {"decade", "decades", "dec", "decs"},
		century:      {"century", "centuries", "c", "cent"},
		millennium:   {"millennium", "millennia", "mil", "mils"},
		epoch:        {"epoch"},
		isoYear:      {"isoyear"},
		dayOfWeek:    {"dow"},
		isoDayOfWeek: {"isodow"},
		dayOfYear:    {"doy"},
		zoneOffset:   {"timezone"},
		zoneHour:     {"timezone_hour"},
		zoneMinute:   {"timezone_minute"},
		julian:       {"julian"},
	} {
		for _, name := range names {
			byName[name] = unit(u)
		}
	}
	return byName
}()

// The lengths of the units up to a day in microseconds, and of those from a
// month on in months.
var unitLengths = [...]int64{
	microsecond: 1, millisecond: datetime.Millisecond, second: datetime.Second,
	minute: datetime.Minute, hour: datetime.Hour, day: datetime.Day,
	month: 1, quarter: 3, year: 12, decade: 120, century: 1200, millennium: 12000,
}

// unitRule says whether a function knows a unit, and allows it for a type.
type unitRule func(u unit, t types.Type) (known, allowed bool)

func extractable(u unit, t types.Type) (known, allowed bool) {
	switch t {
	case types.Date:
		return true, u >= day && u < zoneOffset
	case types.Time:
		return true, u < day || u == epoch
	case types.Interval:
		return true, u <= epoch && u != week
	}
	return true, u < zoneOffset || t == types.Timestamptz
}

func truncatable(u unit, t types.Type) (known, allowed bool) {
	return u <= millennium || u >= zoneOffset, u <= millennium && (u != week || t != types.Interval)
}

// byUnit adapts a function whose first argument names a unit.
func byUnit[T, R any](name string, t fn.Typed[T], r fn.Typed[R], rule unitRule, f func(unit, T) (R, error)) *fn.Function {
	return fn.Parsing(name, func(word []byte) (unit, error) { return findUnit(word, t.Type, rule) }, t, r, f)
}

func findUnit(word []byte, t types.Type, rule unitRule) (unit, error) {
	var buffer [16]byte
	lower := buffer[:0]
	for _, c := range word {
		lower = append(lower, c|byte(fn.Count('A' <= c && c <= 'Z'))<<5)
	}
	u, found := unitsByName[string(lower)]
	switch known, allowed := rule(u, t); {
	case !found || !known:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, `unit "%.63s" not recognized for type %s`, string(lower), t)
	case !allowed:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, string(lower), t)
	}
	return u, nil
}

func extraction[T any](t fn.Typed[T], field func(unit, T) (decimal.Decimal, error)) []*fn.Function {
	return []*fn.Function{
		byUnit("extract", t, fn.Numeric, extractable, field),
		byUnit("date_part", t, fn.Double, extractable, asFloat(field)),
	}
}

func asFloat[T any](field func(unit, T) (decimal.Decimal, error)) func(unit, T) (float64, error) {
	return func(u unit, v T) (float64, error) {
		d, err := field(u, v)
		if err != nil {
			return 0, err
		}
		return d.Float(64)
	}
}

func timestampField(u unit, ts int64) (decimal.Decimal, error) {
	switch {
	case !datetime.Finite(ts):
		return infiniteField(u, ts < 0)
	case u == epoch:
		return decimal.New(ts, 6), nil
	case u == julian:
		fraction, _ := decimal.FromInt64(wrapTime(ts)).Div(decimal.FromInt64(datetime.Day))
		return fraction.Add(decimal.FromInt64(int64(datetime.DateOf(ts)) - datetime.MinDate))
	case u < day:
		return timeField(u, wrapTime(ts))
	}
	return dateField(u, datetime.DateOf(ts))
}

// infiniteField is infinite for the fields that only grow, and otherwise NULL.
func infiniteField(u unit, negative bool) (decimal.Decimal, error) {
	if u < year || u > isoYear {
		return decimal.Decimal{}, fn.ErrNull
	}
	return decimal.Inf(-fn.Count(negative)), nil
}

func timeField(u unit, micros int64) (decimal.Decimal, error) {
	switch u {
	case epoch:
		return decimal.New(micros, 6), nil
	case hour:
		return decimal.FromInt64(micros / datetime.Hour), nil
	case minute:
		return decimal.FromInt64(micros / datetime.Minute % 60), nil
	}
	return decimal.New(micros%datetime.Minute, 3*int(u-microsecond)), nil
}

func dateField(u unit, d int32) (decimal.Decimal, error) {
	if !datetime.FiniteDate(d) {
		return infiniteField(u, d < 0)
	}
	return decimal.FromInt64(civilOf(int64(d)).field(u)), nil
}

// civil is a day in the calendar. Its year 0 is 1 BC.
type civil struct {
	days             int64
	year, month, day int
}

func civilOf(days int64) civil {
	y, m, d := datetime.Civil(days)
	return civil{days, y, m, d}
}

func (c civil) field(u unit) int64 {
	switch y := int64(c.year); u {
	case day:
		return int64(c.day)
	case week:
		return (c.thursday().field(dayOfYear) + 6) / 7
	case month:
		return int64(c.month)
	case quarter:
		return int64(c.month+2) / 3
	case decade:
		return (y - floorMod(y, 10)) / 10
	case year, century, millennium: // these count from 1 and from -1
		years := unitLengths[u] / 12
		if y > 0 {
			return (y + years - 1) / years
		}
		return (y - years) / years
	case epoch:
		return c.days * secondsPerDay
	case julian:
		return c.days - datetime.MinDate
	case isoYear:
		return c.thursday().field(year)
	case dayOfWeek:
		return int64(datetime.Weekday(c.days))
	case isoDayOfWeek:
		return int64(datetime.Weekday(c.days-1) + 1)
	case dayOfYear:
		return c.days - datetime.Days(c.year, 1, 1) + 1
	}
	return 0 // the offset of UTC
}

// thursday is the day that decides the year of c's ISO week.
func (c civil) thursday() civil { return civilOf(c.days + 4 - c.field(isoDayOfWeek)) }

func spanField(u unit, s types.Span) (decimal.Decimal, error) {
	months := int64(s.Months)
	switch u {
	case epoch:
		const secondsPerYear = 365.25 * secondsPerDay
		whole := months/12*secondsPerYear + (months%12*daysPerMonth+int64(s.Days))*secondsPerDay
		return decimal.FromInt64(whole).Add(decimal.New(s.Micros, 6))
	case day:
		return decimal.FromInt64(int64(s.Days)), nil
	case month:
		return decimal.FromInt64(months % 12), nil
	case quarter:
		return decimal.FromInt64(months%12/3 + 1), nil
	case year, decade, century, millennium:
		return decimal.FromInt64(months / unitLengths[u]), nil
	}
	return timeField(u, s.Micros)
}

func truncateTimestamp(u unit, ts int64) (int64, error) {
	switch {
	case !datetime.Finite(ts):
		return ts, nil
	case u <= day:
		return ts - floorMod(ts, unitLengths[u]), nil
	}
	c := civilOf(int64(datetime.DateOf(ts)))
	if u == week {
		return datetime.Join(c.days+1-c.field(isoDayOfWeek), 0)
	}
	months := int64(c.year*12 + c.month - 1)
	months -= floorMod(months-12*int64(fn.Count(u > decade)), unitLengths[u]) // a century starts in its year 1
	inYear := floorMod(months, 12)
	return datetime.Join(datetime.Days(int(months-inYear)/12, int(inYear)+1, 1), 0)
}

func truncateSpan(u unit, s types.Span) (types.Span, error) {
	switch {
	case u < day:
		s.Micros -= s.Micros % unitLengths[u]
	case u == day:
		s.Micros = 0
	default:
		s = types.Span{Months: s.Months - s.Months%int32(unitLengths[u])}
	}
	return s, nil
}
