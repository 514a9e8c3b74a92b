package session

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// units reads and prints the settings of one dimension as PostgreSQL does.
type units struct {
	// scale ascends. A bare number counts the first.
	scale []unit
	// least is the lowest bare number. It means that there is no limit.
	least float64
}

type unit struct {
	name string
	size int64
}

var (
	durations = units{scale: []unit{{"ms", int64(time.Millisecond)}, {"s", int64(time.Second)}, {"min", int64(time.Minute)}, {"h", int64(time.Hour)}, {"d", int64(24 * time.Hour)}}}
	sizes     = units{scale: []unit{{"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", 1 << 40}}, least: -1}
)

// parse returns nanoseconds or bytes, rounded to a whole number of the first unit.
func (u units) parse(text string) (int64, bool) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	for i, unit := range u.scale {
		if name := text[len(digits):]; strings.EqualFold(name, unit.name) || name == "" && i == 0 {
			n = math.Round(n * float64(unit.size/u.scale[0].size))
			return int64(n) * u.scale[0].size, err == nil && n >= u.least && n <= math.MaxInt32
		}
	}
	return 0, false
}

// accept returns a value in the largest unit that divides it.
func (u units) accept(text string) (string, bool) {
	n, ok := u.parse(text)
	text = strconv.FormatInt(n/u.scale[0].size, 10)
	for _, unit := range u.scale {
		if n > 0 && n%unit.size == 0 {
			text = strconv.FormatInt(n/unit.size, 10) + unit.name
		}
	}
	return text, ok
}

func (s *session) amount(setting string, u units) int64 {
	n, _ := u.parse(s.values[setting]) // it was accepted
	return n
}
