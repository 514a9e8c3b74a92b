package session

import (
	"math"
	"strconv"

	"github.com/weirdb/weir/sql/types/datetime"
)

// timeZone takes a zone's name, or a number of hours east of UTC.
func timeZone(v string) (string, bool) {
	zone, err := datetime.SettingZone(v)
	if hours, notNumber := strconv.ParseFloat(v, 64); notNumber == nil && math.Abs(hours) < datetime.MaxOffset/datetime.Hour {
		zone, err = datetime.FixedZone(int64(hours * datetime.Hour))
	}
	return zone.String(), err == nil && v != ""
}

// Zone implements pgwire.Session.
func (s *session) Zone() datetime.Zone {
	zone, _ := datetime.SettingZone(s.values["timezone"]) // timeZone has checked it
	return zone
}
