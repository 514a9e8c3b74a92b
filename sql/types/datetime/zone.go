package datetime

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zone names must work on a machine that has no zone files.

	"github.com/weirdb/weir/sql/sqlerr"
)

// maxOffsetHours bounds the hours of a numeric offset, as in PostgreSQL.
const maxOffsetHours = 15

// Zone is a time zone. The zero Zone is UTC.
type Zone struct {
	rules  *time.Location
	offset int64 // east of UTC, where there are no rules
	// abbreviation is what a zone without rules was called, if anything.
	abbreviation string
}

// abbreviations has the hours east of UTC that PostgreSQL gives the common ones.
var abbreviations = map[string]int64{
	"z": 0, "zulu": 0, "ut": 0, "utc": 0, "uct": 0, "gmt": 0, "wet": 0,
	"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "sast": 2,
	"hkt": 8, "awst": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
	"ast": -4, "adt": -3, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
	"pst": -8, "pdt": -7, "akst": -9, "akdt": -8, "hst": -10,
}

// LoadRules finds a zone's rules, which may read the machine's zone files. Nothing else in SQL's
// front reads a file, so a program that must not can replace it before it uses the package.
var LoadRules = time.LoadLocation

// loaded holds the zones found so far by their names in lower case, so the
// zone database bounds its size.
var loaded = struct {
	sync.RWMutex
	zones map[string]*time.Location
}{zones: map[string]*time.Location{}}

var (
	zoneName = regexp.MustCompile(`^[A-Za-z][\w+-]*(/[\w+-]+)*$`)
	zoneWord = regexp.MustCompile(`[A-Za-z]+`)
)

// FindZone returns the zone that has an IANA name or a common abbreviation.
func FindZone(name []byte) (Zone, error) {
	if hours, ok := lookUp(abbreviations, name); ok {
		return Zone{offset: hours * Hour}, nil
	}
	return findRules(name)
}

func findRules(name []byte) (Zone, error) {
	loaded.RLock()
	rules, ok := lookUp(loaded.zones, name)
	loaded.RUnlock()
	if !ok {
		if rules = loadZone(string(name)); rules == nil {
			return Zone{}, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%.200s" not recognized`, string(name))
		}
	}
	return Zone{rules: rules}, nil
}

func loadZone(name string) *time.Location {
	lower := strings.ToLower(name)
	// "Local" and "localtime" would make a result depend on the machine.
	if len(name) > maxWord || strings.HasPrefix(lower, "local") || !zoneName.MatchString(name) {
		return nil
	}
	titled := zoneWord.ReplaceAllStringFunc(lower, func(word string) string {
		if word == "us" || word == "utc" || word == "gmt" {
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		if rules, err := LoadRules(spelling); err == nil {
			loaded.Lock()
			loaded.zones[lower] = rules
			loaded.Unlock()
			return rules
		}
	}
	return nil
}

// Offset returns how far east of UTC the zone's clocks are at an instant.
func (z Zone) Offset(ts int64) int64 {
	_, offset := z.At(ts)
	return offset
}

// LocalOffset returns the offset at a finite wall-clock time. A time that a
// change of offset skips has the earlier offset, and one that it repeats has
// the later.
func (z Zone) LocalOffset(local int64) int64 {
	if later := z.Offset(local + Day); z.Offset(local-later) == later {
		return later
	}
	return z.Offset(local - Day)
}
