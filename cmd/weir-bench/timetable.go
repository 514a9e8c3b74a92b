package main

import (
	"fmt"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// A timetable fixes when each event is due, and measures its delay from then
// instead of from when it was sent. So a stall anywhere, the producer's
// included, counts against every event that it held up. Times are since the
// start of the run.
type timetable struct {
	rate          int64
	warmUp, total int64 // in events

	visible [topic.Partitions]int64
	delays  []time.Duration
}

func newTimetable(rate int64, warmUp, duration time.Duration) *timetable {
	t := &timetable{rate: rate, warmUp: int64(warmUp.Seconds() * float64(rate))}
	measured := int64(duration.Seconds() * float64(rate))
	t.total, t.delays = t.warmUp+measured, make([]time.Duration, 0, measured)
	return t
}

func (t *timetable) dueAt(n int64) time.Duration {
	return time.Duration(n * int64(time.Second) / t.rate)
}

// dueBy returns how many events are due by now.
func (t *timetable) dueBy(now time.Duration) int64 {
	return min(int64(now)*t.rate/int64(time.Second)+1, t.total)
}

// observe records how many events of each partition a query has just shown.
func (t *timetable) observe(now time.Duration, counts [topic.Partitions]int64) error {
	for partition, due := range topic.EndOffsets(t.dueBy(now)) {
		count, seen := counts[partition], t.visible[partition]
		if count < seen || count > due {
			return fmt.Errorf("wrong result: partition %d counts %d events, after %d, with at most %d sent", partition, count, seen, due)
		}
		for offset := seen; offset < count; offset++ {
			if n := offset*topic.Partitions + int64(partition); n >= t.warmUp {
				t.delays = append(t.delays, now-t.dueAt(n))
			}
		}
		t.visible[partition] = count
	}
	return nil
}

// complete reports whether every event has been seen.
func (t *timetable) complete() bool {
	return t.visible == [topic.Partitions]int64(topic.EndOffsets(t.total))
}
