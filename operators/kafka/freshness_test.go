package kafka

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestSightingsNeverOverstateHowFarACursorHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The partition gains a record each second for a day.
		const records = 24 * 60 * 60
		var s sightings
		start := time.Now()
		for end := range int64(records + 1) {
			s = s.add(sighting{end: end, at: start.Add(time.Duration(end) * time.Second)})
		}
		time.Sleep(records * time.Second)
		now := time.Now()
		if len(s) > maxSightings {
			t.Errorf("%d sightings are kept", len(s))
		}
		for behind := int64(0); behind <= records; behind = behind*3/2 + 1 {
			truth := time.Duration(behind) * time.Second
			if age := now.Sub(s.through(&place{Offset: records - behind}, now)); age < truth || age > 3*truth {
				t.Errorf("a cursor that is %v behind is said to be %v behind", truth, age)
			}
		}

		onlyNow := sightings{{end: 100, at: now}}
		for dated, want := range map[time.Time]time.Time{start: start, now.Add(time.Hour): {}} {
			if got := onlyNow.through(&place{Offset: 50, Time: dated.UnixMilli()}, now); !got.Equal(want) {
				t.Errorf("after a record of %v got %v; want %v", dated, got, want)
			}
		}
	})
}
