package waits

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// Gate admits maintenance. It is the only way to a relation's lock or to a permit,
// and so fixes their order: the locks by ascending key, then a permit. Whoever
// holds a permit waits for nothing that the gate hands out, so there is no cycle.
type Gate[K cmp.Ordered] struct {
	locks   *Locks[K]
	permits *Semaphore
}

// NewGate returns a gate with the given number of permits, whose waits show in r.
func NewGate[K cmp.Ordered](r *Registry, permits int) *Gate[K] {
	return &Gate[K]{locks: NewLocks[K](r), permits: NewSemaphore(r, "maintenance", permits)}
}

// Entry is what a job asks of the gate.
type Entry[K cmp.Ordered] struct {
	Owner string
	// Locks maps each key to the name of its object.
	Locks map[K]string
	// Timeout, if not 0, bounds each wait, for a lock or for a permit.
	Timeout time.Duration
	// Evicted, if set, is called when another job demands a lock that this one
	// holds or waits for. It must not block, and the job must then leave soon.
	Evicted func(by string)
	// Evict is that demand.
	Evict bool
}

// Pass is a job's locks, and its right to ask for permits.
type Pass struct {
	owner    string
	timeout  time.Duration
	permits  *Semaphore
	releases []func()
}

// Enter takes the locks of e.
func (g *Gate[K]) Enter(ctx context.Context, e Entry[K]) (*Pass, error) {
	p := &Pass{owner: e.Owner, timeout: e.Timeout, permits: g.permits}
	for _, key := range slices.Sorted(maps.Keys(e.Locks)) {
		release, err := g.locks.Acquire(ctx, key, Claim{
			Owner: e.Owner, Object: e.Locks[key], Mode: Exclusive, Timeout: e.Timeout, evicted: e.Evicted, evicts: e.Evict,
		})
		if err != nil {
			p.Leave()
			return nil, err
		}
		p.releases = append(p.releases, release)
	}
	return p, nil
}

// Do runs one step of a job's I/O under a permit. Steps should be short, since
// the jobs take turns by them, and must not use the gate.
func (p *Pass) Do(ctx context.Context, step func() error) error {
	release, err := p.permits.Acquire(ctx, p.owner, p.timeout)
	if err != nil {
		return err
	}
	defer release()
	return step()
}

// Leave releases the locks.
func (p *Pass) Leave() {
	for _, release := range slices.Backward(p.releases) {
		release()
	}
	p.releases = nil
}

// Permits returns the use of the permits.
func (g *Gate[K]) Permits() Usage { return g.permits.Usage() }
