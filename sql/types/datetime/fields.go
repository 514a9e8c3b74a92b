package datetime

import (
	"bytes"
	"strings"
	"time"
)

// kind is a sort of field. A text has at most one field of each.
type kind uint16

const (
	isClock kind = 1 << iota
	isZone
	isMonth
	isWeekday
	isMeridiem
	isEra
	isSpecial
	isRelative
	isFiller
)

type keyword struct {
	kind  kind
	value int64
}

var keywords = func() map[string]keyword {
	words := map[string]keyword{
		"am": {isMeridiem, 0}, "pm": {isMeridiem, 12}, "ad": {isEra, 0}, "bc": {isEra, 1},
		"epoch": {isSpecial, 0}, "infinity": {isSpecial, Infinity}, "allballs": {kind: isClock},
		"at": {kind: isFiller}, "on": {kind: isFiller}, "sept": {isMonth, 9},
	}
	for _, word := range []string{"now", "today", "tomorrow", "yesterday"} {
		words[word] = keyword{kind: isRelative}
	}
	for _, word := range []string{"tues", "weds", "thur", "thurs"} {
		words[word] = keyword{kind: isWeekday}
	}
	add := func(name string, k keyword) {
		name = strings.ToLower(name)
		words[name], words[name[:3]] = k, k
	}
	for month := time.January; month <= time.December; month++ {
		add(month.String(), keyword{isMonth, int64(month)})
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		add(day.String(), keyword{kind: isWeekday})
	}
	return words
}()

// numeral is a part of a date. Its length tells a year from a day.
type numeral struct{ value, digits int }

// fields collects the parts of a date or a time in whatever order they come.
type fields struct {
	cursor
	wantTime bool // a lone 040506 is a time

	seen     kind
	numerals [3]numeral
	count    int
	month    int   // if given by name
	micros   int64 // since midnight
	meridiem int64
	bc       bool
	zone     Zone
	special  int64
}

func (f *fields) has(k kind) bool { return f.seen&k != 0 }

func (f *fields) mark(k kind) error {
	if f.has(k) {
		return errSyntax
	}
	f.seen |= k
	return nil
}

// dated reports whether the date has all its parts.
func (f *fields) dated() bool { return f.count == 3 || f.count == 2 && f.has(isMonth) }

// readDated reads a text that must be a date or a special value.
func (f *fields) readDated() (days int64, err error) {
	if err := f.read(); err != nil || f.has(isSpecial) {
		return 0, err
	}
	return f.date()
}

func (f *fields) read() error {
	for f.skip() {
		err := errSyntax
		switch c := f.peek(0); {
		case isDigit(c):
			err = f.readNumber()
		case isLetter(c):
			err = f.readWord()
		case c == '+' || c == '-':
			err = f.readSigned()
		}
		if err != nil {
			return err
		}
	}
	if f.has(isSpecial) && (f.seen != isSpecial || f.count > 0) {
		return errSyntax
	}
	if f.has(isMeridiem) {
		if !f.has(isClock) {
			return errSyntax
		}
		if f.micros >= 13*Hour {
			return errField
		}
		f.micros = f.micros%(12*Hour) + f.meridiem*Hour
	}
	return nil
}

func (f *fields) readNumber() error {
	afterT := f.at > 0 && f.text[f.at-1]|0x20 == 't'
	value, digits := f.number()
	next := f.peek(0)
	switch {
	case next == ':':
		hours, micros, err := f.clock(value)
		if err != nil {
			return err
		}
		return f.setClock(hours, micros)
	case (digits == 4 || digits == 6) && (f.dated() || f.wantTime && f.count == 0 && (afterT || !f.dateFollows())):
		return f.readPackedClock(value, digits)
	case digits == 8 && f.count == 0 && !f.has(isMonth) && next != '-':
		f.numerals, f.count = [3]numeral{{int(value / 1e4), 4}, {int(value / 100 % 100), 2}, {int(value % 100), 2}}, 3
		return nil
	case f.dated():
		return errSyntax
	case digits > 8:
		return errField
	}
	f.numerals[f.count] = numeral{int(value), digits}
	f.count++
	f.skipDateSeparator()
	return nil
}

// dateFollows reports whether two separators like those of -MM-DD come next.
func (f *fields) dateFollows() bool {
	c := f.peek(0)
	return (c == '-' || c == '/' || c == '.') && (f.peek(2) == c || f.peek(3) == c || f.peek(4) == c)
}

func (f *fields) skipDateSeparator() {
	if c := f.peek(0); !f.dated() && (c == '-' || c == '/' || c == '.') {
		f.at++
	}
}

// readPackedClock finishes HHMM or HHMMSS[.fraction].
func (f *fields) readPackedClock(value int64, digits int) error {
	var micros int64
	if digits == 4 {
		value *= 100
	} else if f.take('.') {
		micros, f.at = scanMicros(f.text, f.at)
	}
	minutes, seconds := value/100%100, value%100
	if minutes > 59 || seconds > 60 {
		return errField
	}
	return f.setClock(value/1e4, minutes*Minute+seconds*Second+micros)
}

func (f *fields) setClock(hours, micros int64) error {
	if f.micros = hours*Hour + micros; hours > 24 || f.micros > Day {
		return errField
	}
	// ISO 8601 allows a decimal comma, which elsewhere separates fields.
	if f.peek(0) == ',' && isDigit(f.peek(1)) && f.dated() {
		if micros%Second != 0 || hours == 24 || bytes.Count(f.text[:f.at], []byte(":")) != 2 {
			return errSyntax
		}
		micros, f.at = scanMicros(f.text, f.at+1)
		f.micros += micros
	}
	return f.mark(isClock)
}

func (f *fields) readWord() error {
	start := f.at
	word := f.span(isLetter)
	if len(word) == 1 && word[0]|0x20 == 't' && isDigit(f.peek(0)) && (f.dated() || f.wantTime) {
		return nil
	}
	k, ok := lookUp(keywords, word)
	if !ok {
		return f.readZoneName(start)
	}
	switch k.kind {
	case isFiller:
		return nil
	case isRelative:
		return errRelative
	case isMeridiem:
		f.meridiem = k.value
	case isEra:
		f.bc = k.value == 1
	case isSpecial:
		f.special = k.value
	case isMonth:
		f.month = int(k.value)
	}
	err := f.mark(k.kind)
	if k.kind == isMonth {
		f.skipDateSeparator()
	}
	return err
}

// readZoneName is called after the first letters of the name.
func (f *fields) readZoneName(start int) error {
	hours, short := lookUp(abbreviations, f.text[start:f.at])
	if short && hours == 0 && (f.peek(0) == '+' || f.peek(0) == '-') {
		if err := f.readSigned(); err != nil || f.zone == (Zone{}) {
			return err
		}
		return errPOSIXZone
	}
	f.span(func(c byte) bool { return isLetter(c) || isDigit(c) || strings.IndexByte("/_+-", c) >= 0 })
	name := f.text[start:f.at]
	var err error
	if f.zone, err = FindZone(name); err == nil {
		return f.mark(isZone)
	}
	if bytes.IndexByte(name, '/') < 0 || !f.dated() {
		return errSyntax
	}
	return err
}

// readSigned reads a signed infinity or an offset: ±H[:M[:S]] or ±HHMM.
func (f *fields) readSigned() error {
	sign := f.sign()
	f.span(isSpace)
	if k, _ := lookUp(keywords, f.span(isLetter)); k.value == Infinity {
		if f.special = Infinity; sign < 0 {
			f.special = NegInfinity
		}
		return f.mark(isSpecial)
	} else if isLetter(f.text[f.at-1]) {
		return errSyntax
	}
	hours, digits := f.number()
	var minutes, seconds int64
	if digits > 0 && f.take(':') {
		if minutes, digits = f.number(); digits > 0 && f.take(':') {
			seconds, digits = f.number()
		}
	} else if digits > 2 {
		hours, minutes = hours/100, hours%100
	}
	switch {
	case digits == 0:
		return errSyntax
	case hours > maxOffsetHours || minutes > 59 || seconds > 59:
		return errOffset
	}
	f.zone = Zone{offset: sign * (hours*Hour + minutes*Minute + seconds*Second)}
	return f.mark(isZone)
}

// date decides which numeral is which part. Where PostgreSQL would let the
// DateStyle setting decide, it refuses.
func (f *fields) date() (int64, error) {
	a, b, c := f.numerals[0], f.numerals[1], f.numerals[2]
	var year numeral
	var month, day int
	switch named := f.has(isMonth); {
	case f.count == 2 && !named && a.digits > 2 && b.digits == 3:
		return f.ordinalDate(a.value, b.value)
	case !f.dated() || named && f.count == 3:
		return 0, errSyntax
	case named && a.digits > 2:
		year, month, day = a, f.month, b.value
	case named:
		year, month, day = b, f.month, a.value
	case a.digits > 2:
		year, month, day = a, b.value, c.value
	case c.digits <= 2:
		return 0, errShortYear
	case a.value != b.value && max(a.value, b.value) <= 12 && min(a.value, b.value) > 0:
		return 0, errDayOrMonth
	default:
		year, month, day = c, min(a.value, b.value), max(a.value, b.value)
	}
	y := year.value
	if year.digits <= 2 && !f.bc {
		y = 1970 + (y+30)%100
	}
	if y == 0 || month < 1 || month > 12 || day < 1 || day > DaysInMonth(f.astronomical(y), month) {
		return 0, errField
	}
	return Days(f.astronomical(y), month, day), nil
}

// offset returns the zone's offset at the time that was read, on a given date.
func (f *fields) offset(days int64) int64 {
	return f.zone.LocalOffset(min(max(days, MinDate), endDays)*Day + f.micros)
}

// ordinalDate resolves YYYY-DDD.
func (f *fields) ordinalDate(year, day int) (int64, error) {
	y := f.astronomical(year)
	if year == 0 || day < 1 || day > 337+DaysInMonth(y, 2) {
		return 0, errField
	}
	return Days(y, 1, day), nil
}

func (f *fields) astronomical(year int) int {
	if f.bc {
		return 1 - year
	}
	return year
}
