package dataflow

import "time"

// Recent is the span of time that a Load describes. It covers two epochs under a backlog, so
// that one's work at its barrier does not come and go.
const Recent = 2 * time.Second

// stopwatch sums spans of time, and knows how much of the recent past they filled. It keeps the
// sums of two periods of length Recent, and takes the earlier to have been filled evenly.
// So it needs no timer, and costs nothing while nothing is added.
type stopwatch struct {
	total      time.Duration
	period     time.Duration // when this one began
	this, last time.Duration
}

func (w *stopwatch) advance(now time.Duration) {
	if now-w.period < Recent {
		return
	}
	period := now - now%Recent
	if w.last = 0; period-w.period == Recent {
		w.last = w.this
	}
	w.period, w.this = period, 0
}

// add takes a span that begins no sooner than the last one ended.
func (w *stopwatch) add(from, to time.Duration) {
	w.advance(to)
	w.total += to - from
	w.this += to - max(from, w.period)
	w.last += max(w.period-max(from, w.period-Recent), 0)
}

// share is from 0 to 1.
func (w *stopwatch) share(now time.Duration) float64 {
	w.advance(now)
	overlap := 1 - float64(now-w.period)/float64(Recent)
	return min((float64(w.this)+float64(w.last)*overlap)/float64(Recent), 1)
}
