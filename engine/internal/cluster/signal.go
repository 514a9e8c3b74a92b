package cluster

import (
	"context"
	"sync"
	"time"
)

// watched is a value whose changes can be waited for. It is safe for concurrent use.
type watched[T any] struct {
	mu      sync.Mutex
	value   T
	changed chan struct{}
}

// get also returns a channel that the next set closes.
func (w *watched[T]) get() (T, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return w.value, w.changed
}

func (w *watched[T]) load() T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.value
}

func (w *watched[T]) set(value T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.value = value; w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// await returns the first value that passes a test.
func (w *watched[T]) await(ctx context.Context, test func(T) bool) (T, error) {
	for {
		value, changed := w.get()
		if test(value) {
			return value, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

// rest waits for a time, or less if sooner is closed. It reports false if ctx has ended.
func rest(ctx context.Context, d time.Duration, sooner <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-sooner:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// send and receive are those of a channel, until ctx ends.
func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}
