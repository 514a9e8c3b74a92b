package kafka

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// maxSightings bounds what is remembered of a partition's growth.
const maxSightings = 32

// sighting says that a partition ended at an offset at some time, so that a reader who
// has reached the offset lacks nothing from before then.
type sighting struct {
	end int64
	at  time.Time
	// first is when that end was first seen. add sets it.
	first time.Time
}

// sightings ascend in both end and time. They are not stored.
type sightings []sighting

// add keeps the recent past finely and the distant past coarsely: when there are too
// many, it drops the one that leaves the least gap for its age.
func (s sightings) add(seen sighting) sightings {
	seen.first = seen.at
	switch last := len(s) - 1; {
	case last >= 0 && (seen.end < s[last].end || seen.at.Before(s[last].at)):
		s[last].end = max(s[last].end, seen.end)
		return s
	case last >= 0 && seen.end == s[last].end:
		s[last].at = seen.at
		return s
	case len(s) < maxSightings:
		return append(s, seen)
	}
	loss := func(i int) float64 { return float64(s[i+1].at.Sub(s[i-1].at)) / float64(seen.at.Sub(s[i-1].at)+1) }
	least := 1
	for i := 2; i < len(s)-1; i++ {
		if loss(i) < loss(least) {
			least = i
		}
	}
	return append(slices.Delete(s, least, least+1), seen)
}

// through returns the time before which a cursor lacks nothing, by a clock that now
// shows now. That is the last sighting that it has reached, or else the time of its
// last record, if later. A record dated after a sighting that the cursor has yet to
// reach was dated wrongly, and proves nothing.
func (s sightings) through(at *place, now time.Time) (through time.Time) {
	limit := now
	for _, seen := range s {
		when := now.Add(-time.Since(seen.at))
		if at.Offset < seen.end {
			limit = when
			break
		}
		through = when
	}
	if dated := time.UnixMilli(at.Time); at.Time > 0 && dated.After(through) && dated.Before(limit) {
		return dated
	}
	return through
}

// Freshness is how far some readers have come.
type Freshness struct {
	// Through is a time before which they lack no record. It is zero if none is known.
	Through time.Time
	// Lag sums, over the partitions, the offsets ahead of the last reader. It may be Unknown.
	Lag     int64
	Laggard Laggard
}

// Laggard is the partition whose unread records have been known of for longest.
type Laggard struct {
	Partition int32
	Lag       int64
	// Waited is 0 if no record is unread.
	Waited time.Duration
}

// Head stands, as a reader, for the one that has come furthest.
const Head plan.TableID = 0

// waited returns for how long there have been sightings beyond an offset.
func (s sightings) waited(offset int64, now time.Time) time.Duration {
	if i := slices.IndexFunc(s, func(seen sighting) bool { return seen.end > offset }); i >= 0 {
		return now.Sub(s[i].first)
	}
	return 0
}

// AddLag adds lags, either of which may be Unknown.
func AddLag(a, b int64) int64 {
	if a == Unknown || b == Unknown {
		return Unknown
	}
	return a + b
}

// Freshness joins the committed state to what was last heard from the brokers.
func (c *Connector) Freshness(snapshot *storage.Snapshot, now time.Time, readers ...plan.TableID) (Freshness, error) {
	seen, count := map[int32]sightings{}, 0
	c.locked(func() {
		for id, s := range c.sightings {
			seen[id], count = slices.Clone(s), max(count, int(id)+1)
		}
	})
	st, err := c.committed(snapshot, count)
	if err != nil {
		return Freshness{}, err
	}
	if why := st.firstStop(); why != nil && (why.Cause == recreated || why.Cause == truncated) {
		seen = nil // they are of another log than the offsets
	}
	f, asked := Freshness{Through: now}, time.Now()
	for id := range int32(max(st.topic.Partitions, count)) {
		p, s, lag := st.partitions[id], seen[id], int64(0)
		for _, reader := range readers {
			at := p.placeOf(reader)
			if len(s) > 0 {
				one := Laggard{Partition: id, Lag: s[len(s)-1].end - at.Offset, Waited: s.waited(at.Offset, asked)}
				if lag = max(lag, one.Lag); cmp.Or(cmp.Compare(one.Waited, f.Laggard.Waited), cmp.Compare(one.Lag, f.Laggard.Lag)) > 0 {
					f.Laggard = one
				}
			}
			if at.Leg < len(p.Jumps) {
				at = &place{Offset: -1, Time: at.Time} // its offsets may be of another log too
			}
			if through := s.through(at, now); through.Before(f.Through) {
				f.Through = through
			}
		}
		if len(s) == 0 {
			lag = Unknown
		}
		f.Lag = AddLag(f.Lag, lag)
	}
	return f, nil
}
