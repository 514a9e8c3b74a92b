package barrier

import (
	"testing"
	"time"
)

func TestInputIsHeldUntilAllHaveTheBarrier(t *testing.T) {
	a := NewAligner(3)
	for e := Epoch(4); e < 6; e++ {
		if a.Arrive(2, e) || a.Arrive(0, e) || a.Open(2) || a.Open(0) || !a.Open(1) || !a.Waiting() {
			t.Fatalf("epoch %d: inputs 0 and 2 should wait for input 1", e)
		}
		if !a.Arrive(1, e) || !a.Open(0) || !a.Open(2) || a.Waiting() {
			t.Fatalf("epoch %d: the last barrier should open every input", e)
		}
	}
}

func TestBarrierOutOfTurnIsABug(t *testing.T) {
	a := NewAligner(2)
	a.Arrive(0, 1)
	defer func() {
		if recover() == nil {
			t.Error("epoch 2 was aligned with epoch 1")
		}
	}()
	a.Arrive(1, 2)
}

func TestCoordinatorPacesEpochs(t *testing.T) {
	const ms = time.Millisecond
	start := time.Unix(1000, 0)
	c, next := NewCoordinator(7, 100*ms), Epoch(8)
	for i, step := range []struct {
		why     string
		at      time.Duration
		commits int
		demand  Demand
		want    Action
		wait    time.Duration
	}{
		{why: "the first barrier is due at once", want: Inject},
		{why: "the next after an interval", at: 30 * ms, commits: 1, want: Wait, wait: 70 * ms},
		{why: "or when a statement waits", at: 31 * ms, demand: Demand{Awaited: true}, want: Inject},
		{why: "load lengthens the epoch", at: 500 * ms, demand: Demand{Loaded: true}, want: Wait, wait: 100 * ms},
		{why: "up to a second", at: 1031 * ms, demand: Demand{Loaded: true}, want: Inject},
		{why: "two epochs are uncommitted", at: 1040 * ms, demand: Demand{Awaited: true}, want: Wait, wait: 91 * ms},
		{why: "so sources stop when the next is due", at: 1131 * ms, want: Throttle, wait: 100 * ms},
		{why: "until one commits", at: 1140 * ms, commits: 1, want: Inject},
		{why: "an idle graph is spared its barrier", at: 1240 * ms, commits: 2, demand: Demand{Idle: true}, want: Tick, wait: 100 * ms},
		{why: "at the same pace", at: 1270 * ms, demand: Demand{Idle: true}, want: Wait, wait: 70 * ms},
		{why: "and gets one as soon as it stirs", at: 1340 * ms, want: Inject},
		{why: "or after a second", at: 2340 * ms, commits: 1, demand: Demand{Idle: true}, want: Inject},
	} {
		for range step.commits {
			c.Commit()
		}
		action, wait := c.Next(start.Add(step.at), step.demand)
		if action != step.want || wait != step.wait {
			t.Fatalf("step %d (%s): got %v, %v", i, step.why, action, wait)
		}
		if action == Inject {
			if got := c.Inject(start.Add(step.at)); got != next {
				t.Fatalf("step %d: epoch %d; want %d", i, got, next)
			}
			next++
		}
	}
}
