package datetime

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
)

// MaxOffset is more than any zone's distance from UTC.
const MaxOffset = (maxOffsetHours + 1) * Hour

var (
	posixZone = regexp.MustCompile(`^(?:([A-Za-z]{0,16})|<([\w:+-]{0,16})>)([+-]?)(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)?$`)

	errZoneRange = sqlerr.New(sqlerr.InvalidParameterValue, "time zone is %d hours or more from UTC", maxOffsetHours+1)
)

// SettingZone returns the zone of a TimeZone setting: an IANA name, or an offset
// as POSIX writes it, which counts westward. The empty name is UTC.
func SettingZone(name string) (Zone, error) {
	for _, utc := range [...]string{"", "UTC", "Etc/UTC", "GMT", "Etc/GMT"} {
		if strings.EqualFold(name, utc) {
			return Zone{abbreviation: utc}, nil
		}
	}
	zone, err := findRules([]byte(name))
	if err == nil {
		return zone, nil
	}
	parts := posixZone.FindStringSubmatch(name)
	if parts == nil {
		return Zone{}, err
	}
	var west int64
	for _, part := range parts[4:] {
		n, _ := strconv.ParseInt(cmp.Or(part, "0"), 10, 64) // it is one or two digits
		west = west*60 + n
	}
	if parts[3] == "-" {
		west = -west
	}
	zone, err = FixedZone(-west * Second)
	zone.abbreviation = strings.ToUpper(parts[1] + parts[2])
	return zone, err
}

// ArgumentZone is SettingZone for a function, which first tries abbreviations.
func ArgumentZone(name []byte) (Zone, error) {
	zone, err := FindZone(name)
	if err != nil && len(name) > 0 {
		return SettingZone(string(name))
	}
	return zone, err
}

// FixedZone returns the zone that is always so far east of UTC, in whole seconds.
func FixedZone(offset int64) (Zone, error) {
	if offset <= -MaxOffset || offset >= MaxOffset {
		return Zone{}, errZoneRange
	}
	return Zone{offset: offset - offset%Second}, nil
}

// String returns a name from which SettingZone makes a zone with the same clocks.
func (z Zone) String() string {
	switch {
	case z.rules != nil:
		return z.rules.String()
	case z.IsUTC() && strings.HasSuffix(z.abbreviation, "GMT"):
		return "GMT"
	case z.IsUTC():
		return "UTC"
	}
	name := cmp.Or(z.abbreviation, string(AppendOffset(nil, z.offset)))
	return "<" + name + ">" + string(AppendOffset(nil, -z.offset))
}

// IsUTC reports whether z is UTC, under any name.
func (z Zone) IsUTC() bool { return z.rules == nil && z.offset == 0 }

// At returns what the zone is called at an instant, and its Offset.
func (z Zone) At(ts int64) (abbreviation string, offset int64) {
	switch {
	case z.IsUTC():
		return "UTC", 0
	case z.rules == nil:
		return z.abbreviation, z.offset
	}
	abbreviation, seconds := time.UnixMicro(ts).In(z.rules).Zone()
	return abbreviation, int64(seconds) * Second
}

// Local returns what the zone's clocks show at an instant.
func (z Zone) Local(ts int64) (int64, error) {
	if !Finite(ts) {
		return ts, nil
	}
	return Add(ts, Span{Micros: z.Offset(ts)})
}

// Instant returns when the zone's clocks show a time.
func (z Zone) Instant(local int64) (int64, error) {
	if !Finite(local) {
		return local, nil
	}
	return Add(local, Span{Micros: -z.LocalOffset(local)})
}

// Add moves an instant by months and days on the zone's calendar, and then by
// elapsed time.
func (z Zone) Add(ts int64, s Span) (_ int64, err error) {
	for _, step := range [...]Span{{Months: s.Months}, {Days: s.Days}} {
		if step == (Span{}) {
			continue
		}
		if ts, err = z.Local(ts); err != nil {
			return 0, err
		}
		if ts, err = Add(ts, step); err != nil {
			return 0, err
		}
		if ts, err = z.Instant(ts); err != nil {
			return 0, err
		}
	}
	return Add(ts, Span{Micros: s.Micros})
}

// AppendTimestamptz prints an instant as the zone's clocks show it.
func (z Zone) AppendTimestamptz(dst []byte, ts int64) []byte {
	if !Finite(ts) {
		return appendInfinity(dst, ts < 0)
	}
	offset := z.Offset(ts)
	days, micros := Split(ts + offset)
	dst = AppendTime(append(appendCivil(dst, days), ' '), micros)
	return appendEra(AppendOffset(dst, offset), days)
}

// ParseTimestamptz reads an instant. A text without a zone is in z.
func (z Zone) ParseTimestamptz(text []byte) (int64, error) {
	ts, err := parseTimestamp(text, &z)
	return ts, explain(err, "timestamp with time zone", text)
}

// AppendOffset prints ±HH[:MM[:SS]].
func AppendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPadded(append(dst, sign), uint64(offset/Hour))
	if offset%Hour != 0 {
		dst = appendPadded(append(dst, ':'), uint64(offset/Minute%60))
	}
	if offset%Minute != 0 {
		dst = appendPadded(append(dst, ':'), uint64(offset/Second%60))
	}
	return dst
}
