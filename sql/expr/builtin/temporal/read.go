package temporal

import (
	"bytes"
	"cmp"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/datetime"
)

// slot is a field that a format can read.
type slot uint8

const (
	yearSlot slot = iota
	groupedYearSlot
	centurySlot
	eraSlot
	monthSlot
	weekSlot
	weekOfMonthSlot
	dayOfYearSlot
	daySlot
	weekdaySlot
	isoWeekdaySlot
	julianSlot
	hourSlot
	clockHourSlot
	meridiemSlot
	minuteSlot
	secondSlot
	secondOfDaySlot
	fractionSlot
	zoneHourSlot
	zoneMinuteSlot
	ignoredSlot
	exactSlot
	unreadableSlot
)

var (
	errMixedCalendars = sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid combination of date conventions").
				WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	errNoYear    = sqlerr.New(sqlerr.InvalidDatetimeFormat, "cannot calculate day of year without year information")
	errClockHour = sqlerr.New(sqlerr.InvalidDatetimeFormat, "hour is invalid for the 12-hour clock").
			WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
	errOffsetField = sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
)

// reading is a text that is being read by a format. As in PostgreSQL, a slot that
// holds zero counts as not given.
type reading struct {
	text  []byte
	at    int
	slots [exactSlot]int
	// skipped counts the blanks that were passed over and that the format has not accounted for.
	skipped                         int
	exact, twelveHours              bool
	calendars                       calendar
	yearDigits, precision, zoneSign int
}

func byFormat[R any](name string, result fn.Typed[R], finish func(*reading) (R, error)) *fn.Function {
	return fn.Stateful(name, fn.Text, fn.Text, result, func() func(text, format []byte) (R, error) {
		compile, r := compiling(), &reading{}
		return func(text, format []byte) (none R, _ error) {
			l, err := compile(format)
			if *r = (reading{text: text}); err == nil {
				err = r.read(l)
			}
			if err != nil {
				return none, err
			}
			return finish(r)
		}
	})
}

func isBlank(c rune) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isDigit(c rune) bool { return c >= '0' && c <= '9' }

func isSeparator(c rune) bool {
	return isBlank(c) || c > ' ' && c < unicode.MaxASCII && !isDigit(c) && !unicode.IsLetter(c)
}

func (r *reading) peek() rune {
	if r.at >= len(r.text) {
		return 0
	}
	return rune(r.text[r.at])
}

func (r *reading) skipBlanks() int {
	start := r.at
	for isBlank(r.peek()) {
		r.at++
	}
	return r.at - start
}

func (r *reading) read(l layout) error {
	for i := 0; i < len(l) && r.at < len(r.text); i++ {
		s := &l[i]
		if r.exact = r.exact || s.keyword != nil && s.slot == exactSlot; !r.exact && (s.keyword != nil || i == 0) {
			r.skipped += r.skipBlanks()
		}
		if s.keyword == nil {
			r.passLiteral(s)
			continue
		}
		if r.calendars |= s.calendar; r.calendars == gregorian|isoWeeks {
			return errMixedCalendars
		}
		if err := r.readKeyword(s, l[i+1:]); err != nil {
			return err
		}
		if s.ordinal != 0 && s.digits > 0 {
			r.at = min(r.at+len("th"), len(r.text))
		}
		if !r.exact {
			r.skipped = r.skipBlanks()
		}
	}
	return nil
}

func (r *reading) passLiteral(s *step) {
	_, size := utf8.DecodeRune(r.text[r.at:])
	switch separator := !s.quoted && isSeparator(s.literal); {
	case r.exact, separator && isSeparator(r.peek()), !separator && r.skipped <= 0:
		r.at += size
	default:
		r.skipped--
	}
}

func (r *reading) invalid(s *step) error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%.20s" for "%s"`, bytes.ToValidUTF8(r.text[r.at:], nil), s.name)
}

func (r *reading) readKeyword(s *step, rest layout) error {
	switch {
	case s.slot == exactSlot:
		return nil
	case s.slot == unreadableSlot:
		return sqlerr.New(sqlerr.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, s.name)
	case s.words != nil:
		return r.readWord(s)
	case s.slot == zoneHourSlot:
		r.readZoneSign()
	}
	// A number has a fixed width only if another follows it at once.
	fixed := !s.unpadded && s.ordinal == 0 && len(rest) > 0 && (isDigit(rest[0].literal) || rest[0].keyword != nil && rest[0].digits > 0 && rest[0].slot != zoneHourSlot)
	start := r.at
	n, err := r.readNumber(s, fixed && s.slot != groupedYearSlot)
	if err != nil {
		return err
	}
	return r.store(s, n, r.at-start)
}

// store takes a number that was written with so many characters.
func (r *reading) store(s *step, n, length int) error {
	into := s.slot
	switch into {
	case ignoredSlot:
		return nil
	case yearSlot:
		if r.yearDigits = s.digits; s.digits < 4 && length < 4 {
			n = nearestYear(n)
		}
	case groupedYearSlot:
		if r.peek() != ',' {
			return r.invalid(s)
		}
		r.at++
		units, err := r.readNumber(s, false)
		if err != nil {
			return err
		}
		into, n, r.yearDigits = yearSlot, 1000*n+units, 4
	case isoWeekdaySlot:
		into, n = weekdaySlot, min(n, 7)%7+1
	case clockHourSlot:
		into, r.twelveHours = hourSlot, true
	case fractionSlot:
		if s.name[0]|0x20 == 'f' {
			r.precision = s.digits
		} else {
			length = min(length, s.digits)
		}
		n *= int(math.Pow10(max(6-length, 0)))
	}
	return r.set(s, into, n)
}

func (r *reading) set(s *step, into slot, n int) error {
	if r.slots[into] != 0 && r.slots[into] != n {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, s.name)
	}
	r.slots[into] = n
	return nil
}

// nearestYear completes a year to the one nearest to 2020.
func nearestYear(y int) int {
	switch {
	case y >= 520:
		return y + 1000
	case y >= 70 && y < 100:
		return y + 1900
	}
	return y + 2000
}

// readZoneSign also takes a minus that has passed for a separator.
func (r *reading) readZoneSign() {
	c := r.peek()
	signed := c == '+' || c == '-' || c == ' '
	r.zoneSign = 1 - 2*fn.Count(c == '-' || !signed && r.skipped > 0 && r.text[r.at-1] == '-')
	r.at += fn.Count(signed)
}

func (r *reading) readNumber(s *step, fixed bool) (int, error) {
	r.skipBlanks()
	start, end, n := r.at, len(r.text), 0
	if fixed {
		end = start + s.digits
	}
	negative := r.peek() == '-'
	r.at += fn.Count(negative || r.peek() == '+')
	first := r.at
	for ; r.at < end && isDigit(r.peek()); r.at++ {
		if n = 10*n + int(r.peek()-'0'); n > math.MaxInt32 {
			return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, s.name)
		}
	}
	if r.at == first || fixed && r.at < end {
		r.at = start
		return 0, r.invalid(s)
	}
	return n * (1 - 2*fn.Count(negative)), nil
}

func (r *reading) readWord(s *step) error {
	rest, found := r.text[r.at:], -1
	for i, word := range s.words {
		if len(rest) >= len(word) && bytes.EqualFold(rest[:len(word)], []byte(word)) && (found < 0 || len(word) > len(s.words[found])) {
			found = i
		}
	}
	if found < 0 {
		return r.invalid(s)
	}
	r.at += len(s.words[found])
	r.twelveHours = r.twelveHours || s.slot == meridiemSlot
	return r.set(s, s.slot, found+fn.Count(s.slot == monthSlot || s.slot == weekdaySlot))
}

// year returns the astronomical year, which is 1 BC if none was given.
func (r *reading) year() int {
	sign := 1 - 2*r.slots[eraSlot]
	y, c := r.slots[yearSlot], sign*r.slots[centurySlot]
	switch {
	case c == 0 || y != 0 && r.yearDigits > 2:
		return sign*y + fn.Count(sign*y < 0)
	case y == 0:
		return 100*(c-fn.Count(c > 0)) + 1
	case c > 0:
		return 100*(c-1) + cmp.Or(y%100, 100)
	}
	return 100*(c+1) - cmp.Or(y%100, 100) + 1
}

func (r *reading) day() (int32, error) {
	y, m, d, ordinal := r.year(), 1, 1, r.slots[dayOfYearSlot]
	if j := r.slots[julianSlot]; j != 0 {
		y, m, d = datetime.Civil(int64(j) + datetime.MinDate)
	}
	if w := r.slots[weekSlot]; w != 0 {
		ordinal = 7*(w-1) + 1 + (r.slots[weekdaySlot]+5)%7*fn.Count(r.calendars == isoWeeks && r.slots[weekdaySlot] != 0)
	}
	if w := r.slots[weekOfMonthSlot]; w != 0 {
		r.slots[daySlot] = 7*(w-1) + 1
	}
	m, d = cmp.Or(r.slots[monthSlot], m), cmp.Or(r.slots[daySlot], d)
	switch {
	case ordinal == 0 || m > 1 && d > 1:
		return dateOf(y, m, d)
	case y == 0 && r.slots[eraSlot] == 0:
		return 0, errNoYear
	case r.calendars == isoWeeks:
		fourth := civilOf(datetime.Days(y, 1, 4))
		return datetime.AddDays(0, fourth.days-fourth.field(isoDayOfWeek)+int64(ordinal))
	}
	c := civilOf(datetime.Days(y, 1, 1) + int64(ordinal) - 1)
	if c.year != y {
		return 0, errDateField
	}
	if m <= 1 {
		m = c.month
	}
	if d <= 1 {
		d = c.day
	}
	return dateOf(y, m, d)
}

func (r *reading) clock() (int64, error) {
	total, fraction := r.slots[secondOfDaySlot], r.slots[fractionSlot]
	h, m, s := cmp.Or(r.slots[hourSlot], total/3600), cmp.Or(r.slots[minuteSlot], total/60%60), cmp.Or(r.slots[secondSlot], total%60)
	if r.twelveHours {
		if h < 1 || h > 12 {
			return 0, errClockHour
		}
		h = h%12 + 12*r.slots[meridiemSlot]
	}
	if min(h, m, s, fraction) < 0 || h > 23 || m > 59 || s > 59 || fraction >= datetime.Second {
		return 0, errTimeField
	}
	return datetime.Round(int64((h*60+m)*60+s)*datetime.Second+int64(fraction), cmp.Or(r.precision, 6)), nil
}

func (r *reading) date() (int32, error) {
	if _, err := r.clock(); err != nil {
		return 0, err
	}
	return r.day()
}

func (r *reading) instant(zone datetime.Zone) (int64, error) {
	micros, err := r.clock()
	if err != nil {
		return 0, err
	}
	date, err := r.day()
	if err != nil {
		return 0, err
	}
	if h, m := int64(r.slots[zoneHourSlot]), int64(r.slots[zoneMinuteSlot]); r.zoneSign != 0 || m != 0 {
		zone, err = datetime.FixedZone(int64(cmp.Or(r.zoneSign, 1)) * (60*h + m) * datetime.Minute)
		if err != nil || h < 0 || m < 0 || m > 59 {
			return 0, errOffsetField
		}
	}
	local, err := datetime.Join(int64(date), micros)
	if err != nil {
		return 0, err
	}
	return zone.Instant(local)
}
