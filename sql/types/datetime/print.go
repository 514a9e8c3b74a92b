package datetime

import "strconv"

// AppendDate prints a date.
func AppendDate(dst []byte, date int32) []byte {
	if !FiniteDate(date) {
		return appendInfinity(dst, date < 0)
	}
	return appendEra(appendCivil(dst, int64(date)), int64(date))
}

// AppendTime prints a time of day.
func AppendTime(dst []byte, micros int64) []byte { return appendClock(dst, uint64(micros)) }

// AppendTimestamp prints a timestamp without time zone.
func AppendTimestamp(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, "") }

// AppendTimestamptz prints a timestamp with time zone, in UTC.
func AppendTimestamptz(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, "+00") }

func appendTimestamp(dst []byte, ts int64, zone string) []byte {
	if !Finite(ts) {
		return appendInfinity(dst, ts < 0)
	}
	days, micros := Split(ts)
	dst = append(appendCivil(dst, days), ' ')
	return appendEra(append(AppendTime(dst, micros), zone...), days)
}

// AppendSpan prints an interval.
func AppendSpan(dst []byte, s Span) []byte {
	start, afterNegative := len(dst), false
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && !negative {
			dst = append(dst, '+')
		}
		afterNegative = negative
	}
	for _, part := range [...]struct {
		n    int32
		unit string
	}{{s.Months / 12, " year"}, {s.Months % 12, " mon"}, {s.Days, " day"}} {
		if part.n == 0 {
			continue
		}
		begin(part.n < 0)
		dst = append(strconv.AppendInt(dst, int64(part.n), 10), part.unit...)
		if part.n != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros == 0 && len(dst) > start {
		return dst
	}
	begin(s.Micros < 0)
	if s.Micros < 0 {
		return appendClock(append(dst, '-'), -uint64(s.Micros))
	}
	return appendClock(dst, uint64(s.Micros))
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendCivil(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year <= 0 {
		year = 1 - year
	}
	dst = appendPadded(appendPadded(dst, uint64(year/100)), uint64(year%100))
	dst = appendPadded(append(dst, '-'), uint64(month))
	return appendPadded(append(dst, '-'), uint64(day))
}

func appendEra(dst []byte, days int64) []byte {
	if days < Days(1, 1, 1) {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	dst = append(appendPadded(dst, micros/Hour), ':')
	dst = append(appendPadded(dst, micros/Minute%60), ':')
	dst = appendPadded(dst, micros/Second%60)
	if micros %= Second; micros != 0 {
		dst = append(dst, '.')
	}
	for ; micros != 0; micros = micros * 10 % Second {
		dst = append(dst, byte('0'+micros/(Second/10)))
	}
	return dst
}

// appendPadded prints at least two digits.
func appendPadded(dst []byte, n uint64) []byte {
	if n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	return strconv.AppendUint(dst, n, 10)
}
