package intake

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Gate grants bytes in the order in which they were asked for, so a large claim
// is not starved by small ones. A claim larger than the gate passes alone.
type Gate struct {
	size int

	mu      sync.Mutex
	used    int
	waiting []*Claim
}

// Claim is some bytes of a gate, or a place in its queue.
type Claim struct {
	gate    *Gate
	bytes   int
	wake    func()
	granted atomic.Bool
}

// Size returns the bytes that the gate has to grant.
func (g *Gate) Size() int { return g.size }

// Ask queues a claim. wake, which must not block, is called once it is granted.
func (g *Gate) Ask(bytes int, wake func()) *Claim {
	c := &Claim{gate: g, bytes: bytes, wake: wake}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, c)
	g.admit()
	return c
}

func (g *Gate) admit() {
	for len(g.waiting) > 0 && (g.used == 0 || g.used+g.waiting[0].bytes <= g.size) {
		c := g.waiting[0]
		g.waiting = slices.Delete(g.waiting, 0, 1)
		g.used += c.bytes
		c.granted.Store(true)
		c.wake()
	}
}

// Granted reports whether the claim has its bytes.
func (c *Claim) Granted() bool { return c.granted.Load() }

// Release returns a claim's bytes, or gives up its place in the queue.
func (c *Claim) Release() {
	g := c.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.granted.Swap(false) {
		g.used -= c.bytes
	} else if i := slices.Index(g.waiting, c); i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	g.admit()
}

// Pressure reports whether anyone waits, and whether someone soon may.
func (g *Gate) Pressure() (contended, crowded bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting) > 0, len(g.waiting) > 0 || g.used > g.size/2
}
