package kafka

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/storage/budget"
)

// framingBytes is what an answer may have around the largest record batch.
const framingBytes = 64 << 10

// intake bounds the memory of all the sources that share a budget. Fetching less
// cannot do that alone, since a broker sends a whole batch whatever was asked.
// So sources take turns, at two gates:
//
//	answers    a third of the Flight pool: fetched bytes, before they leave the socket
//	workspace  about half: an inflated batch, the decoder's copy of a record, and rows
//
// Neither can deadlock. A workspace is given up before a larger one is asked for,
// and its holder needs no other answer to finish. Only requests wait at a gate,
// never an actor, so barriers pass.
type intake struct {
	answers, workspaces gate
	// batchBytes bounds a record batch, as sent and as inflated.
	batchBytes int
	// heldBytes bounds held, the bad records that all actors hold back.
	heldBytes int
	held      atomic.Int64

	spare      sync.Pool // of *[]byte
	connectors int       // guarded by intakes
}

var intakes = struct {
	sync.Mutex
	of map[*budget.Budget]*intake
}{of: map[*budget.Budget]*intake{}}

// joinIntake returns the budget's intake, which lasts until all have left it.
func joinIntake(b *budget.Budget) (in *intake, leave func()) {
	intakes.Lock()
	defer intakes.Unlock()
	if in = intakes.of[b]; in == nil {
		pool := int(b.Limit(budget.Flight))
		in = &intake{batchBytes: min(pool/6, client.MaxBatchBytes), heldBytes: pool / 8}
		in.answers.size, in.workspaces.size = pool/3, workspaceBytes(pool/6)
		intakes.of[b] = in
	}
	in.connectors++
	return in, sync.OnceFunc(func() {
		intakes.Lock()
		defer intakes.Unlock()
		if in.connectors--; in.connectors == 0 {
			delete(intakes.of, b)
		}
	})
}

// buffer waits for its turn, and returns memory for an answer. Sizes are rounded
// up by a quarter at most, so that one full answer's buffer fits the next.
func (in *intake) buffer(ctx context.Context, size int) ([]byte, *claim, error) {
	step := 1 << max(bits.Len(uint(size))-3, 0)
	size = (size + step - 1) / step * step
	granted := make(chan struct{})
	c := in.answers.ask(size, func() { close(granted) })
	select {
	case <-granted:
	case <-ctx.Done():
		c.release()
		return nil, nil, ctx.Err()
	}
	if spare, ok := in.spare.Get().(*[]byte); ok && len(*spare) == size {
		return *spare, c, nil
	}
	return make([]byte, size), c, nil
}

// gate grants bytes in the order in which they were asked for, so a large claim
// is not starved by small ones. A claim larger than the gate passes alone.
type gate struct {
	size int

	mu      sync.Mutex
	used    int
	waiting []*claim
}

type claim struct {
	gate    *gate
	bytes   int
	wake    func()
	granted atomic.Bool
}

// ask queues a claim. wake, which must not block, is called once it is granted.
func (g *gate) ask(bytes int, wake func()) *claim {
	c := &claim{gate: g, bytes: bytes, wake: wake}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, c)
	g.admit()
	return c
}

func (g *gate) admit() {
	for len(g.waiting) > 0 && (g.used == 0 || g.used+g.waiting[0].bytes <= g.size) {
		c := g.waiting[0]
		g.waiting = slices.Delete(g.waiting, 0, 1)
		g.used += c.bytes
		c.granted.Store(true)
		c.wake()
	}
}

// release returns a claim's bytes, or gives up its place in the queue.
func (c *claim) release() {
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

// pressure reports whether anyone waits, and whether someone soon may.
func (g *gate) pressure() (contended, crowded bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting) > 0, len(g.waiting) > 0 || g.used > g.size/2
}
