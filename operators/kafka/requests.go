package kafka

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// The pause after a failure doubles from the first, which is about what a
	// change of leader takes to be known, to the longest.
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// requests runs a Source's calls to brokers, and wakes its actor.
type requests struct {
	ready chan struct{}
	alarm *time.Timer
	// alarmAt is when the alarm is set for. Once past, it means nothing.
	alarmAt time.Time

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	answered []func()
}

func (r *requests) open() {
	r.ready = make(chan struct{}, 1)
	r.alarm = time.AfterFunc(time.Hour, r.signal)
	r.alarm.Stop()
	r.ctx, r.cancel = context.WithCancel(context.Background())
}

func (r *requests) close() {
	r.alarm.Stop()
	r.cancel()
	r.running.Wait()
}

// signal asks for a Poll. Any goroutine may call it.
func (r *requests) signal() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// due reports whether t has come, and otherwise asks for a Poll no later than t.
func (r *requests) due(t, now time.Time) bool {
	if !t.After(now) {
		return true
	}
	if !r.alarmAt.After(now) || t.Before(r.alarmAt) {
		r.alarmAt = t
		r.alarm.Reset(t.Sub(now))
	}
	return false
}

// start runs ask on a new goroutine, and then answer within a Poll. A request
// that is cancelled is answered too, and soon.
func (r *requests) start(ask func(context.Context), answer func()) context.CancelFunc {
	ctx, cancel := context.WithCancel(r.ctx)
	r.running.Go(func() {
		defer cancel()
		ask(ctx)
		r.mu.Lock()
		r.answered = append(r.answered, answer)
		r.mu.Unlock()
		r.signal()
	})
	return cancel
}

// collect takes in the answers that have come.
func (r *requests) collect() {
	r.mu.Lock()
	answered := r.answered
	r.answered = nil
	r.mu.Unlock()
	for _, answer := range answered {
		answer()
	}
}

// backoff paces the attempts at something that fails. The zero backoff has not failed.
type backoff struct {
	failures int
	until    time.Time
}

func (b *backoff) failing() bool { return b.failures > 0 }

func (b *backoff) fail() {
	pause := min(firstPause<<min(b.failures, 10), longestPause)
	b.failures++
	b.until = time.Now().Add(pause/2 + rand.N(pause/2))
}
