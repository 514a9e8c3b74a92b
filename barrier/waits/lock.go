package waits

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Mode is how a lock is held.
type Mode string

// Shared holders admit each other. An exclusive one admits nobody.
const (
	Shared    Mode = "shared lock"
	Exclusive Mode = "exclusive lock"
	// permit is shared by as many as the lock's capacity.
	permit Mode = "permit"
)

// Locks is a family of locks by key. Unlike a mutex, each knows its holders,
// serves in order of arrival, and can be given up on. A lock that nobody holds
// takes no memory.
type Locks[K comparable] struct {
	registry *Registry
	capacity int

	mu sync.Mutex
	// queues holds each lock's holders, and then its waiters.
	queues map[K][]*ticket
	usage  Usage
}

// Claim is a request for a lock.
type Claim struct {
	// Owner and Object name the claimant and the locked thing, for people.
	Owner, Object string
	Mode          Mode
	// Timeout, if not 0, bounds the wait.
	Timeout time.Duration
	// DeadlockCheck, if not 0, is how often the wait looks for a cycle that it is part of.
	DeadlockCheck time.Duration

	evicted func(by string)
	evicts  bool
}

type ticket struct {
	Claim
	granted chan struct{}
	since   time.Time // of the grant
}

func (t *ticket) held() bool { return !t.since.IsZero() }

// TimeoutError ends a wait that has outlasted its Claim's Timeout.
type TimeoutError struct {
	Claim
	Holders []string
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("no %s on %s within %v: held by %s", e.Mode, e.Object, e.Timeout, strings.Join(e.Holders, ", "))
}

// Usage describes a family of locks.
type Usage struct {
	Held, Queued int
	// Released counts the holds that have ended, and HoldTime sums their lengths.
	Released int64
	HoldTime time.Duration
	// QueueTime sums the waits that have ended, in whatever way.
	QueueTime time.Duration
}

// NewLocks returns locks whose waits show in r.
func NewLocks[K comparable](r *Registry) *Locks[K] {
	return &Locks[K]{registry: r, queues: map[K][]*ticket{}}
}

// Acquire waits for the lock of key. Any goroutine may call release, once.
func (l *Locks[K]) Acquire(ctx context.Context, key K, c Claim) (release func(), err error) {
	t := &ticket{Claim: c, granted: make(chan struct{})}
	l.change(key, func(queue []*ticket) []*ticket {
		for _, other := range queue {
			if c.evicts && other.evicted != nil {
				other.evicted(c.Owner)
			}
		}
		l.usage.Queued++
		return append(queue, t)
	})
	release = func() { l.change(key, func(queue []*ticket) []*ticket { return l.remove(queue, t) }) }
	select {
	case <-t.granted:
		return release, nil
	default:
	}
	wait := l.registry.Begin(Wait{Waiter: c.Owner, Kind: string(c.Mode), Object: c.Object, Holders: func() []string { return l.holders(key, t) }})
	defer l.endWait(wait)
	var expired <-chan time.Time
	if c.Timeout > 0 {
		expired = time.After(c.Timeout)
	}
	for check := time.Tick(c.DeadlockCheck); err == nil; {
		select {
		case <-t.granted:
			return release, nil
		case <-expired:
			err = &TimeoutError{c, l.holders(key, t)}
		case <-check:
			err = l.registry.breakCycle(wait)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	release()
	return nil, err
}

func (l *Locks[K]) endWait(w *Wait) {
	l.registry.End(w)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.usage.QueueTime += time.Since(w.Since)
}

func (l *Locks[K]) remove(queue []*ticket, t *ticket) []*ticket {
	if t.held() {
		l.usage.Held--
		l.usage.Released++
		l.usage.HoldTime += time.Since(t.since)
	} else {
		l.usage.Queued--
	}
	at := slices.Index(queue, t)
	return slices.Delete(queue, at, at+1)
}

// change edits a queue, and grants the claims at its head that agree.
func (l *Locks[K]) change(key K, edit func([]*ticket) []*ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := edit(l.queues[key])
	if l.queues[key] = queue; len(queue) == 0 {
		delete(l.queues, key)
	}
	for i, t := range queue {
		if i > 0 && (t.Mode == Exclusive || queue[0].Mode == Exclusive || i == l.capacity) {
			return
		}
		if !t.held() {
			t.since = time.Now()
			l.usage.Queued--
			l.usage.Held++
			close(t.granted)
		}
	}
}

// holders names those whom a ticket waits for: nobody, once it has been granted.
func (l *Locks[K]) holders(key K, waiting *ticket) (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.queues[key] {
		if t.held() && !waiting.held() {
			names = append(names, t.Owner)
		}
	}
	return names
}

// Usage returns the present use of all the locks, and their past use.
func (l *Locks[K]) Usage() Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.usage
}
