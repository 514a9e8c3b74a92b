package waits

import (
	"context"
	"fmt"
	"time"
)

// Semaphore hands out a fixed number of permits, in order of arrival, and knows who has them.
type Semaphore struct {
	locks  *Locks[struct{}]
	object string
}

// NewSemaphore returns permits for some purpose, whose waits show in r.
func NewSemaphore(r *Registry, purpose string, permits int) *Semaphore {
	s := &Semaphore{NewLocks[struct{}](r), fmt.Sprintf("%s (%d permits)", purpose, permits)}
	s.locks.capacity = permits
	return s
}

// Acquire waits for a permit, for at most timeout unless that is 0.
func (s *Semaphore) Acquire(ctx context.Context, owner string, timeout time.Duration) (release func(), err error) {
	return s.locks.Acquire(ctx, struct{}{}, Claim{Owner: owner, Object: s.object, Mode: permit, Timeout: timeout})
}

// Usage returns the use of the permits.
func (s *Semaphore) Usage() Usage { return s.locks.Usage() }
