package datetime

import (
	"bytes"
	"math"
	"math/bits"
	"strings"
)

// unit is a unit of an interval: a number of months, of days or of microseconds.
type unit uint8

const (
	unitMicro unit = iota
	unitMilli
	unitSecond
	unitMinute
	unitHour
	unitDay
	unitWeek
	unitMonth
	unitYear
	unitDecade
	unitCentury
	unitMillennium
	ago // not a unit, but a word that stands where one does
)

var unitSizes = [...]int64{1, Millisecond, Second, Minute, Hour, 1, 7, 1, 12, 120, 1200, 12000}

var unitNames = func() map[string]unit {
	names := map[string]unit{}
	for u, spellings := range [...]string{
		unitMicro:      "us usec usecs usecond useconds microsecond microseconds",
		unitMilli:      "ms msec msecs msecond mseconds millisecond milliseconds",
		unitSecond:     "s sec secs second seconds",
		unitMinute:     "m min mins minute minutes",
		unitHour:       "h hr hrs hour hours",
		unitDay:        "d day days",
		unitWeek:       "w week weeks",
		unitMonth:      "mon mons month months",
		unitYear:       "y yr yrs year years",
		unitDecade:     "dec decs decade decades",
		unitCentury:    "c cent century centuries",
		unitMillennium: "mil mils millennium millennia millenniums",
		ago:            "ago",
	} {
		for name := range strings.FieldsSeq(spellings) {
			names[name] = unit(u)
		}
	}
	return names
}()

// ParseSpan reads an interval: '1 year 2 mons 03:04:05 ago', '1-2 3 4:05' or
// 'P1Y2M3DT4H5M'. A number without a unit is seconds.
func ParseSpan(text []byte) (Span, error) {
	r := spanReader{cursor: cursor{text: bytes.TrimSpace(text)}}
	if r.take('P') {
		r.readISO()
	} else {
		r.readVerbose()
	}
	if r.seen == 0 {
		r.fail(errSyntax)
	}
	if r.days != int64(int32(r.days)) {
		r.fail(errField)
	}
	if r.months != int64(int32(r.months)) {
		r.fail(ErrIntervalRange)
	}
	if r.err != nil {
		return Span{}, explain(r.err, "interval", text)
	}
	return Span{Months: int32(r.months), Days: int32(r.days), Micros: r.micros}, nil
}

// spanReader sums the quantities of an interval. It keeps its first error.
type spanReader struct {
	cursor
	months, days, micros int64
	seen                 uint16 // a bit for each unit
	err                  error
}

// quantity is sign × (whole + fraction).
type quantity struct {
	sign, whole int64
	fraction    float64
}

func (r *spanReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *spanReader) quantity() quantity {
	q := quantity{sign: r.sign()}
	r.span(isSpace)
	var digits int
	q.whole, digits = r.number()
	if r.take('.') {
		n, places, end := scanFraction(r.text, r.at)
		q.fraction, digits, r.at = float64(n)/float64(powersOfTen[places]), digits+places, end
	}
	if digits == 0 || r.peek(0) == '.' {
		r.fail(errSyntax)
	}
	return q
}

func (r *spanReader) readVerbose() {
	r.take('@')
	for r.err == nil && r.skip() {
		if isLetter(r.peek(0)) {
			if u, _ := lookUp(unitNames, r.span(isLetter)); u != ago || r.skip() {
				r.fail(errSyntax)
			} else if r.micros == math.MinInt64 {
				r.fail(errField)
			}
			r.months, r.days, r.micros = -r.months, -r.days, -r.micros
			return
		}
		switch q := r.quantity(); {
		case r.peek(0) == ':' && q.fraction == 0:
			r.readClock(q)
		case q.fraction == 0 && r.take('-'):
			n, digits := r.number()
			if digits == 0 || r.peek(0) == '-' {
				r.fail(errSyntax)
			} else if n > 11 {
				r.fail(errField)
			}
			r.add(q, unitYear)
			r.add(quantity{sign: q.sign, whole: n}, unitMonth)
		default:
			r.add(q, r.readUnit())
		}
	}
}

// readUnit reads the unit of the number just read, or infers it from what follows.
func (r *spanReader) readUnit() unit {
	if !r.skip() {
		return unitSecond
	}
	ahead := r.cursor
	if word := ahead.span(isLetter); len(word) > 0 {
		u, ok := lookUp(unitNames, word)
		if !ok || u == ago {
			r.fail(errSyntax)
			return unitSecond
		}
		r.cursor = ahead
		return u
	}
	ahead.sign()
	if ahead.number(); !ahead.take(':') {
		ahead.skip()
		if u, _ := lookUp(unitNames, ahead.span(isLetter)); u != unitHour {
			r.fail(errSyntax)
		}
	}
	return unitDay
}

func (r *spanReader) readClock(first quantity) {
	whole, micros, err := r.clock(first.whole)
	r.fail(err)
	r.add(quantity{sign: first.sign, whole: whole}, unitHour)
	r.accumulate(&r.micros, first.sign, micros, 1)
	r.claim(1<<unitMinute | 1<<unitSecond | 1<<unitMilli | 1<<unitMicro)
}

// readISO reads what follows the P of ISO 8601: numbers with designators, or
// Y-M-D and H:M:S.
func (r *spanReader) readISO() {
	designators, units, separator := "YMDW", [...]unit{unitYear, unitMonth, unitDay, unitWeek}, byte('-')
	for position := 0; r.err == nil && !r.done(); {
		if separator == '-' && r.take('T') {
			designators, units, separator, position = "HMS", [...]unit{unitHour, unitMinute, unitSecond, 0}, ':', 0
			continue
		}
		q := r.quantity()
		if i := strings.IndexByte(designators, r.peek(0)); i >= 0 && position <= 0 {
			r.at++
			r.add(q, units[i])
			position = -1
		} else if position >= 0 && position < 3 && (r.take(separator) || position > 0) {
			r.add(q, units[position])
			position++
		} else {
			r.fail(errSyntax)
		}
	}
}

func (r *spanReader) claim(units uint16) {
	if r.seen&units != 0 {
		r.fail(errSyntax)
	}
	r.seen |= units
}

// add adds a quantity. The fraction of a year rounds to months, and that of a
// smaller unit spills into days and microseconds.
func (r *spanReader) add(q quantity, u unit) {
	r.claim(1 << u)
	size := unitSizes[u]
	rest := q.fraction * float64(size)
	if u >= unitDay && q.whole > 1<<31 {
		r.fail(errField)
	}
	switch {
	case u >= unitYear:
		r.accumulate(&r.months, q.sign, q.whole*size+int64(math.RoundToEven(rest)), 1)
		return
	case u == unitMonth:
		r.accumulate(&r.months, q.sign, q.whole, 1)
		rest *= 30
	case u >= unitDay:
		r.accumulate(&r.days, q.sign, q.whole, size)
	default:
		r.accumulate(&r.micros, q.sign, q.whole, size)
	}
	if u >= unitDay {
		whole, fraction := math.Modf(rest)
		r.accumulate(&r.days, q.sign, int64(whole), 1)
		rest = fraction * Day
	}
	r.accumulate(&r.micros, q.sign, int64(math.Ceil(rest-0.5)), 1)
}

// accumulate adds sign × n × size to a total.
func (r *spanReader) accumulate(total *int64, sign, n, size int64) {
	high, low := bits.Mul64(uint64(n), uint64(size))
	next, ok := sum(*total, sign*int64(low))
	if *total = next; !ok || high != 0 || low >= math.MaxInt64 {
		r.fail(errField)
	}
}
