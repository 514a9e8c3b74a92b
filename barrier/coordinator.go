package barrier

import "time"

const (
	// MaxUncommitted is how many epochs may have ended without having committed.
	// Two let one commit while the next is sealed; more would only hold memory.
	MaxUncommitted = 2
	// RelaxedInterval is the length of an epoch under load. Longer epochs write
	// fewer keys, since changes to one key merge within an epoch.
	RelaxedInterval = time.Second
)

// Demand is what the coordinator's caller knows of the load.
type Demand struct {
	// Awaited is set if a statement waits for the next barrier.
	Awaited bool
	// Loaded is set while sources catch up or the store compacts a backlog.
	Loaded bool
	// Idle is set if the last epoch changed nothing, and nothing is known to have happened since.
	Idle bool
}

// Action is what the coordinator wants done.
type Action int

const (
	// Wait until the returned duration has passed or something has happened.
	Wait Action = iota
	// Inject a barrier now.
	Inject
	// Throttle the sources: a barrier is overdue, but commits have fallen behind.
	Throttle
	// Tick the clock instead of injecting a barrier, which would wake every actor for
	// nothing. One is still sent after RelaxedInterval, for whatever Idle has overlooked.
	Tick
)

// Coordinator decides when each epoch ends. Times must be from a monotonic clock.
type Coordinator struct {
	interval  time.Duration
	committed Epoch
	injected  Epoch
	last      time.Time // of the last barrier
	ticked    time.Time // of that, or of a tick since
}

// NewCoordinator starts after a committed epoch. Its first barrier is due at once.
func NewCoordinator(committed Epoch, interval time.Duration) *Coordinator {
	return &Coordinator{interval: interval, committed: committed, injected: committed}
}

// Next returns what to do now, which it takes for done if that is Tick, and unless that is Inject, when to ask again.
func (c *Coordinator) Next(now time.Time, d Demand) (Action, time.Duration) {
	length := c.interval
	if d.Loaded {
		length = max(length, RelaxedInterval)
	}
	left := c.last.Add(length).Sub(now)
	switch room := c.injected-c.committed < MaxUncommitted; {
	case d.Idle && !d.Awaited && c.injected == c.committed && left <= 0 && now.Sub(c.last) < RelaxedInterval:
		if wait := c.ticked.Add(c.interval).Sub(now); wait > 0 {
			return Wait, wait
		}
		c.ticked = now
		return Tick, c.interval
	case room && (d.Awaited || left <= 0):
		return Inject, 0
	case left <= 0:
		return Throttle, c.interval
	}
	// The load may end at any time, so look again after each plain interval.
	return Wait, min(left, c.interval)
}

// Inject records a barrier, and returns the epoch that it ends.
func (c *Coordinator) Inject(now time.Time) Epoch {
	c.injected, c.last, c.ticked = c.injected+1, now, now
	return c.injected
}

// Commit records that the oldest epoch has committed.
func (c *Coordinator) Commit() { c.committed++ }
