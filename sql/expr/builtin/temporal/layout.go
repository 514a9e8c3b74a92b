package temporal

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/expr/builtin/picture"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types/datetime"
)

// layout is a compiled format.
type layout []step

// step is a keyword or, if it has none, one literal character.
type step struct {
	*keyword
	unpadded bool
	ordinal  byte // the first letter of TH or th
	literal  rune
	quoted   bool
}

// compiling returns a compiler that remembers its last format.
func compiling() func(format []byte) (layout, error) {
	var l layout
	return fn.Remembering(func(format []byte) (layout, error) {
		format, err := picture.Limit(format)
		l = appendLayout(l[:0], format)
		return l, err
	})
}

func appendLayout(l layout, format []byte) layout {
	cut := func(spellings ...string) bool {
		found := slices.ContainsFunc(spellings, func(s string) bool { return picture.HasPrefix(format, s) })
		format = format[len(spellings[0])*fn.Count(found):]
		return found
	}
	for len(format) > 0 {
		unpadded := cut("FM", "fm")
		translated := !unpadded && cut("TM", "tm")
		if at := slices.IndexFunc(keywords, func(k keyword) bool { return picture.HasPrefix(format, k.name) }); at >= 0 {
			s := step{keyword: &keywords[at], unpadded: unpadded || translated && keywords[at].words != nil}
			format = format[len(s.name):]
			if suffix := format; cut("TH", "th") {
				s.ordinal = suffix[0]
			} else {
				cut("SP")
			}
			l = append(l, s)
		} else if len(format) > 0 {
			format = picture.CutLiteral(format, func(c rune, quoted bool) { l = append(l, step{literal: c, quoted: quoted}) })
		}
	}
	return l
}

// keyword is one of PostgreSQL's patterns.
type keyword struct {
	name  string
	print printFunc
	grain int64 // the text changes only at multiples of so many microseconds
	// needsDate is set if an interval cannot be printed by it.
	needsDate bool

	// slot takes what is read: a number of so many digits, or the position of one of words.
	slot     slot
	digits   int
	words    []string
	calendar calendar
}

// calendar is one of the two ways to name a day, which a format cannot mix.
type calendar uint8

const (
	gregorian calendar = 1 << iota
	isoWeeks
)

type printFunc func(dst []byte, m *moment, unpadded bool) []byte

// keywordList collects keywords, which take after like.
type keywordList struct {
	all  []keyword
	like keyword
}

func (l *keywordList) add(name string, into slot, digits int, print printFunc) {
	k := l.like
	k.slot, k.digits, k.print = into, digits, print
	for _, k.name = range []string{name, strings.ToLower(name)} {
		l.all = append(l.all, k)
	}
}

// numeral pads to digits, besides any minus sign.
func (l *keywordList) numeral(name string, into slot, digits int, value func(m *moment) int64) {
	l.add(name, into, digits, func(dst []byte, m *moment, unpadded bool) []byte {
		v := value(m)
		return appendNumeral(dst, v, (digits+fn.Count(v < 0))*fn.Count(!unpadded))
	})
}

// narrow counts a minus sign among its digits.
func (l *keywordList) narrow(name string, into slot, digits int, value func(m *moment) int64) {
	l.add(name, into, digits, func(dst []byte, m *moment, unpadded bool) []byte {
		return appendNumeral(dst, value(m), digits*fn.Count(!unpadded))
	})
}

// word prints one of words, or nothing for -1, in the case in which its pattern is written.
func (l *keywordList) word(name string, into slot, width int, words string, index func(m *moment) int) {
	for _, spell := range []func(string) string{fn.Identity[string], strings.ToUpper, strings.ToLower} {
		k, list := l.like, strings.Fields(spell(words))
		k.name, k.slot, k.words = spell(name), into, list
		k.print = func(dst []byte, m *moment, unpadded bool) []byte {
			at := index(m)
			if at < 0 {
				return dst
			}
			dst = append(dst, list[at]...)
			for n := len(list[at]); n < width && !unpadded; n++ {
				dst = append(dst, ' ')
			}
			return dst
		}
		l.all = append(l.all, k)
	}
}

// keywords has the longest first, so that the first to match is the right one.
var keywords = func() []keyword {
	l := &keywordList{}
	l.addYears()
	l.addDays()
	l.addNames()
	l.addTimes()
	slices.SortStableFunc(l.all, func(a, b keyword) int { return cmp.Or(len(b.name)-len(a.name), strings.Compare(a.name, b.name)) })
	return slices.CompactFunc(l.all, func(a, b keyword) bool { return a.name == b.name })
}()

// ofEra numbers an astronomical year as people do, unless m is an interval.
func (m *moment) ofEra(y int) int64 {
	if m.isSpan {
		return int64(y)
	}
	return int64(max(y, 1-y))
}

func (l *keywordList) addYears() {
	for i, modulus := range []int64{10, 100, 1000, math.MaxInt64} {
		l.like = keyword{grain: datetime.Day, calendar: gregorian}
		l.numeral("YYYY"[:i+1], yearSlot, i+1, func(m *moment) int64 { return m.ofEra(m.year) % modulus })
		l.like.calendar = isoWeeks
		l.add("IYYY"[:i+1], yearSlot, i+1, func(dst []byte, m *moment, unpadded bool) []byte {
			// As in PostgreSQL, it is the calendar's year that makes room for a minus sign.
			digits := i + 1 + fn.Count(i > 0 && m.ofEra(m.year) < 0)
			return appendNumeral(dst, m.ofEra(m.thursday().year)%modulus, digits*fn.Count(!unpadded))
		})
	}
	l.like.calendar = gregorian
	l.add("Y,YYY", groupedYearSlot, 1, func(dst []byte, m *moment, _ bool) []byte {
		y := m.ofEra(m.year)
		return appendNumeral(append(appendNumeral(dst, y/1000, 0), ','), y%1000, 3)
	})
	l.like.calendar = 0
	l.numeral("CC", centurySlot, 2, func(m *moment) int64 {
		if m.isSpan {
			return int64(m.year / 100)
		}
		return m.field(century)
	})
}

func (l *keywordList) addDays() {
	field := func(u unit) func(*moment) int64 { return func(m *moment) int64 { return m.field(u) } }
	ordinalDay := func(m *moment) int64 {
		if m.isSpan {
			return int64((12*m.year+m.month)*daysPerMonth + m.day)
		}
		return m.field(dayOfYear)
	}
	l.like = keyword{grain: datetime.Day}
	l.add("FX", exactSlot, 0, func(dst []byte, _ *moment, _ bool) []byte { return dst })
	l.narrow("J", julianSlot, 1, field(julian))
	l.add("Q", ignoredSlot, 1, func(dst []byte, m *moment, _ bool) []byte {
		if m.month == 0 {
			return dst
		}
		return appendNumeral(dst, int64(m.month-1)/3+1, 0)
	})
	l.like.calendar = gregorian
	l.numeral("MM", monthSlot, 2, func(m *moment) int64 { return int64(m.month) })
	l.narrow("WW", weekSlot, 2, func(m *moment) int64 { return (ordinalDay(m)-1)/7 + 1 })
	l.narrow("W", weekOfMonthSlot, 1, func(m *moment) int64 { return int64(m.day-1)/7 + 1 })
	l.narrow("DDD", dayOfYearSlot, 3, ordinalDay)
	l.narrow("DD", daySlot, 2, func(m *moment) int64 { return int64(m.day) })
	l.word("RM", monthSlot, 4, "I II III IV V VI VII VIII IX X XI XII", func(m *moment) int {
		if m.month == 0 && m.year == 0 {
			return -1
		}
		return (m.month + 11 + fn.Count(m.month < 0 || m.year < 0 && m.month == 0)) % 12
	})
	l.like.calendar = isoWeeks
	l.narrow("IW", weekSlot, 2, field(week))
	l.narrow("IDDD", dayOfYearSlot, 3, func(m *moment) int64 { return 7*(m.field(week)-1) + m.field(isoDayOfWeek) })
	l.like.needsDate = true
	l.narrow("ID", isoWeekdaySlot, 1, field(isoDayOfWeek))
	l.like.calendar = gregorian
	l.narrow("D", weekdaySlot, 1, func(m *moment) int64 { return m.field(dayOfWeek) + 1 })
}

func (l *keywordList) addNames() {
	l.like = keyword{grain: datetime.Day, needsDate: true, calendar: gregorian}
	monthIndex := func(m *moment) int { return m.month - 1 }
	l.word("Month", monthSlot, 9, "January February March April May June July August September October November December", monthIndex)
	l.word("Mon", monthSlot, 0, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", monthIndex)
	l.like.calendar = 0
	weekday := func(m *moment) int { return datetime.Weekday(m.days) }
	l.word("Day", weekdaySlot, 9, "Sunday Monday Tuesday Wednesday Thursday Friday Saturday", weekday)
	l.word("Dy", weekdaySlot, 0, "Sun Mon Tue Wed Thu Fri Sat", weekday)
	for _, words := range []string{"AD BC", "A.D. B.C."} {
		for name := range strings.FieldsSeq(words) {
			l.word(name, eraSlot, 0, words, func(m *moment) int { return fn.Count(m.year <= 0) })
		}
	}
	l.add("TZ", unreadableSlot, 0, func(dst []byte, m *moment, _ bool) []byte { return append(dst, m.zone...) })
	l.all[len(l.all)-1].print = func(dst []byte, m *moment, _ bool) []byte { return append(dst, strings.ToLower(m.zone)...) }
	hours := func(dst []byte, m *moment, unpadded bool) []byte {
		return appendNumeral(append(dst, "+-"[fn.Count(m.offset < 0)]), max(m.offset, -m.offset)/datetime.Hour, 2*fn.Count(!unpadded))
	}
	minutes := func(dst []byte, m *moment, _ bool) []byte {
		return appendNumeral(dst, max(m.offset, -m.offset)/datetime.Minute%60, 2)
	}
	l.add("TZH", zoneHourSlot, 2, func(dst []byte, m *moment, _ bool) []byte { return hours(dst, m, false) })
	l.add("TZM", zoneMinuteSlot, 2, minutes)
	l.add("OF", unreadableSlot, 0, func(dst []byte, m *moment, unpadded bool) []byte {
		if dst = hours(dst, m, unpadded); m.offset%datetime.Hour == 0 {
			return dst
		}
		return minutes(append(dst, ':'), m, false)
	})
}

func (l *keywordList) addTimes() {
	l.like = keyword{grain: datetime.Hour}
	for _, words := range []string{"AM PM", "A.M. P.M."} {
		for name := range strings.FieldsSeq(words) {
			l.word(name, meridiemSlot, 0, words, func(m *moment) int { return fn.Count(m.micros%datetime.Day >= 12*datetime.Hour) })
		}
	}
	l.numeral("HH24", hourSlot, 2, func(m *moment) int64 { return m.micros / datetime.Hour })
	for _, name := range []string{"HH12", "HH"} {
		l.add(name, clockHourSlot, 2, func(dst []byte, m *moment, unpadded bool) []byte {
			hours := m.micros / datetime.Hour
			return appendNumeral(dst, cmp.Or(hours%12, 12), (2+fn.Count(hours < 0))*fn.Count(!unpadded))
		})
	}
	l.like.grain = datetime.Minute
	l.numeral("MI", minuteSlot, 2, func(m *moment) int64 { return m.micros / datetime.Minute % 60 })
	l.like.grain = datetime.Second
	l.numeral("SS", secondSlot, 2, func(m *moment) int64 { return m.micros / datetime.Second % 60 })
	for _, name := range []string{"SSSS", "SSSSS"} {
		l.add(name, secondOfDaySlot, 4, func(dst []byte, m *moment, _ bool) []byte { return appendNumeral(dst, m.micros/datetime.Second, 0) })
	}
	for name, digits := range map[string]int{"MS": 3, "US": 6, "FF1": 1, "FF2": 2, "FF3": 3, "FF4": 4, "FF5": 5, "FF6": 6} {
		grain := int64(math.Pow10(6 - digits))
		l.like.grain = grain
		l.add(name, fractionSlot, digits, func(dst []byte, m *moment, _ bool) []byte {
			return appendNumeral(dst, m.micros%datetime.Second/grain, digits)
		})
	}
}

// appendNumeral prints a number with zeros up to width, which a sign counts towards.
func appendNumeral(dst []byte, v int64, width int) []byte {
	if v < 0 {
		dst, v, width = append(dst, '-'), -v, width-1
	}
	switch {
	case width == 2 && v < 100:
		return append(dst, '0'+byte(v/10), '0'+byte(v%10))
	case width == 4 && v < 10000:
		return append(dst, '0'+byte(v/1000), '0'+byte(v/100%10), '0'+byte(v/10%10), '0'+byte(v%10))
	}
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if v < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, v, 10)
}
