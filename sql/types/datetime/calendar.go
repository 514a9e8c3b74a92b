// Package datetime computes with, reads and prints dates, times and intervals
// as PostgreSQL does under DateStyle ISO, IntervalStyle postgres and time zone
// UTC. It is not part of weir's public API.
//
// A date counts days since 1970, a timestamp microseconds since 1970, and a
// time microseconds since midnight. The calendar is the proleptic Gregorian
// one, and years are astronomical: year 0 is 1 BC. Only errors allocate.
package datetime

import (
	"math"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Lengths of time in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

// The infinities are the extreme integers, so they sort without a special case.
const (
	Infinity        = math.MaxInt64
	NegInfinity     = math.MinInt64
	DateInfinity    = math.MaxInt32
	DateNegInfinity = math.MinInt32
)

// The finite ranges, inclusive. They are PostgreSQL's, except that timestamps
// end 30 years sooner, because they are counted from 30 years earlier.
const (
	MinDate      = -2440588        // 4714-11-24 BC
	MaxDate      = 2145042905      // 5874897-12-31
	MinTimestamp = MinDate * Day   // 4714-11-24 00:00:00 BC
	MaxTimestamp = endDays*Day - 1 // 294246-12-31 23:59:59.999999

	endDays = 106751982
)

// The errors of arithmetic that leaves a range.
var (
	ErrDateRange      error = sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range")
	ErrTimestampRange error = sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range")
	ErrIntervalRange  error = sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
)

// The conversions below begin the year in March, which puts the leap day last,
// and shift it by whole 400-year cycles, which keeps every division unsigned.
const (
	cycleDays  = 146097
	shiftYears = 400 << 24
	shiftDays  = cycleDays<<24 + 719468 // 0000-03-01 is 719468 days before 1970
)

// Days returns the date of a day in a month from 1 to 12.
func Days(year, month, day int) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	y := uint64(year + shiftYears)
	return int64(365*y+y/4-y/100+y/400+(153*uint64(month-3)+2)/5) + int64(day-1) - shiftDays
}

// Civil is the inverse of Days.
func Civil(days int64) (year, month, day int) {
	quarters := 4*uint64(days+shiftDays) + 3
	century := quarters / cycleDays
	quarters = quarters%cycleDays | 3
	ofYear := int(quarters % 1461 / 4)
	year, month = int(100*century+quarters/1461)-shiftYears, (5*ofYear+2)/153
	day = ofYear - (153*month+2)/5 + 1
	if month >= 10 {
		return year + 1, month - 9, day
	}
	return year, month + 3, day
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// Weekday returns the day of the week, from 0 for Sunday.
func Weekday(days int64) int { return int((days%7 + 11) % 7) }

// Finite reports whether a timestamp is neither infinity.
func Finite(ts int64) bool { return ts != Infinity && ts != NegInfinity }

// FiniteDate reports whether a date is neither infinity.
func FiniteDate(date int32) bool { return date != DateInfinity && date != DateNegInfinity }

// InRange reports whether ts is a valid finite timestamp.
func InRange(ts int64) bool { return MinTimestamp <= ts && ts <= MaxTimestamp }

// Split returns the date and the time of a finite timestamp.
func Split(ts int64) (days, micros int64) {
	days, micros = ts/Day, ts%Day
	if micros < 0 {
		return days - 1, micros + Day
	}
	return days, micros
}

// Join returns the timestamp that lies micros after the start of a day.
func Join(days, micros int64) (int64, error) {
	// The slack admits a local date that its zone's offset brings back in range.
	if days < MinDate-2 || days > endDays+2 {
		return 0, ErrTimestampRange
	}
	ts, ok := sum(days*Day, micros)
	if !ok || !InRange(ts) {
		return 0, ErrTimestampRange
	}
	return ts, nil
}

// Midnight returns the timestamp at which a date begins.
func Midnight(date int32) (int64, error) {
	switch {
	case date == DateInfinity:
		return Infinity, nil
	case date == DateNegInfinity:
		return NegInfinity, nil
	case date >= endDays:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return int64(date) * Day, nil
}

// DateOf returns the date on which a timestamp falls.
func DateOf(ts int64) int32 {
	switch ts {
	case Infinity:
		return DateInfinity
	case NegInfinity:
		return DateNegInfinity
	}
	days, _ := Split(ts)
	return int32(days)
}

// AddDays moves a date. The infinities stay where they are.
func AddDays(date int32, days int64) (int32, error) {
	if !FiniteDate(date) {
		return date, nil
	}
	if days < MinDate-int64(date) || days > MaxDate-int64(date) {
		return 0, ErrDateRange
	}
	return int32(int64(date) + days), nil
}

// Add moves a timestamp by a span's months, then its days, then its
// microseconds. A day that the new month lacks becomes that month's last. The
// infinities stay where they are.
func Add(ts int64, s Span) (int64, error) {
	if !Finite(ts) {
		return ts, nil
	}
	if s.Months != 0 || s.Days != 0 {
		days, micros := Split(ts)
		if s.Months != 0 {
			year, month, day := Civil(days)
			months := (year+shiftYears)*12 + month - 1 + int(s.Months)
			year, month = months/12-shiftYears, months%12+1
			if days = Days(year, month, min(day, DaysInMonth(year, month))); days < MinDate || days >= endDays {
				return 0, ErrTimestampRange
			}
		}
		var err error
		if ts, err = Join(days+int64(s.Days), micros); err != nil {
			return 0, err
		}
	}
	ts, ok := sum(ts, s.Micros)
	if !ok || !InRange(ts) {
		return 0, ErrTimestampRange
	}
	return ts, nil
}

// Round keeps the given number of a second's decimal digits. Halves round away
// from zero.
func Round(micros int64, digits int) int64 {
	if digits >= 6 {
		return micros
	}
	unit := powersOfTen[6-digits]
	rest := micros % unit
	return micros - rest + 2*rest/unit*unit
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func sum(a, b int64) (int64, bool) {
	c := a + b
	return c, (c > a) == (b > 0)
}
