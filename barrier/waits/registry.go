// Package waits records who waits for whom, so that no wait in the server is
// unexplained. It is not part of weir's public API.
package waits

import (
	"slices"
	"sync"
	"time"
)

// Wait is one party that is blocked.
type Wait struct {
	Waiter string
	// Kind is the sort of wait, and Object the thing waited for.
	Kind, Object string
	// Holders names who must act for the wait to end. It is called when the
	// registry is read, since the answer changes, and from any goroutine.
	Holders func() []string
	Since   time.Time
}

// Registry is the set of current waits. The zero Registry is ready to use.
type Registry struct {
	mu    sync.Mutex
	waits map[*Wait]struct{}
	// breaking lets one waiter at a time look for a cycle, so that a cycle has one victim.
	breaking sync.Mutex
}

// Begin records a wait, which lasts until End. Call it only once blocking is
// certain, so that the path that does not block pays nothing.
func (r *Registry) Begin(w Wait) *Wait {
	w.Since = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waits == nil {
		r.waits = map[*Wait]struct{}{}
	}
	r.waits[&w] = struct{}{}
	return &w
}

// End removes a wait that Begin returned.
func (r *Registry) End(w *Wait) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.waits, w)
}

// List returns the current waits, the oldest first.
func (r *Registry) List() []Wait {
	r.mu.Lock()
	list := make([]Wait, 0, len(r.waits))
	for w := range r.waits {
		list = append(list, *w)
	}
	r.mu.Unlock()
	slices.SortFunc(list, func(a, b Wait) int { return a.Since.Compare(b.Since) })
	return list
}

// Fixed is the Holders of a wait whose holders do not change.
func Fixed(holders ...string) func() []string { return func() []string { return holders } }
