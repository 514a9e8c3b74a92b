package datetime

import (
	"cmp"
	"math/bits"
)

// Span is the value of an interval. Its parts are independent, because months
// and days vary in length.
type Span struct {
	Months, Days int32
	Micros       int64
}

// Total returns the span's length in microseconds as a signed 128-bit integer,
// with a month as 30 days and a day as 24 hours. Spans compare by it.
func (s Span) Total() (hi int64, lo uint64) {
	days := int64(s.Months)*30 + int64(s.Days)
	high, lo := bits.Mul64(uint64(days), Day)
	lo, carry := bits.Add64(lo, uint64(s.Micros), 0)
	// The last two terms extend the signs of days and Micros.
	return int64(high+carry) - days>>63&Day + s.Micros>>63, lo
}

// Compare orders spans by their Total.
func (s Span) Compare(other Span) int {
	hi, lo := s.Total()
	otherHi, otherLo := other.Total()
	return cmp.Or(cmp.Compare(hi, otherHi), cmp.Compare(lo, otherLo))
}
