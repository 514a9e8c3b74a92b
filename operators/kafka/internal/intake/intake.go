// Package intake shares the memory for fetching and decoding among the Kafka sources.
package intake

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage/budget"
)

// Intake bounds the memory of all the sources that share a budget. Fetching less
// cannot do that alone, since a broker sends a whole batch whatever was asked.
// So sources take turns, at two gates:
//
//	answers    a third of the Flight pool: fetched bytes, before they leave the socket
//	workspace  about half: an inflated batch, the decoder's copy of a record, and rows
//
// Neither can deadlock. A workspace is given up before a larger one is asked for,
// and its holder needs no other answer to finish. Only requests wait at a gate,
// never an actor, so barriers pass.
type Intake struct {
	Answers, Workspaces Gate
	// BatchBytes bounds a record batch, as sent and as inflated.
	BatchBytes int
	// HeldBytes bounds Held, the bad records that all actors hold back.
	HeldBytes int
	Held      atomic.Int64

	spare      sync.Pool // of *[]byte
	connectors int       // guarded by intakes
}

var intakes = struct {
	sync.Mutex
	of map[*budget.Budget]*Intake
}{of: map[*budget.Budget]*Intake{}}

// Join returns the budget's intake, which lasts until all have left it.
func Join(b *budget.Budget) (in *Intake, leave func()) {
	intakes.Lock()
	defer intakes.Unlock()
	if in = intakes.of[b]; in == nil {
		pool := int(b.Limit(budget.Flight))
		in = &Intake{BatchBytes: min(pool/6, client.MaxBatchBytes), HeldBytes: pool / 8}
		in.Answers.size, in.Workspaces.size = pool/3, WorkspaceBytes(pool/6)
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

// WorkspaceBytes covers a batch that is one record, inflated, copied by the
// decoder and made a row, and ordinary rows in buffers that grew by doubling.
func WorkspaceBytes(room int) int { return 3*room + 2*batch.MaxBytes }

// Buffer waits for its turn, and returns memory for an answer. Sizes are rounded
// up by a quarter at most, so that one full answer's buffer fits the next.
func (in *Intake) Buffer(ctx context.Context, size int) ([]byte, *Claim, error) {
	step := 1 << max(bits.Len(uint(size))-3, 0)
	size = (size + step - 1) / step * step
	granted := make(chan struct{})
	c := in.Answers.Ask(size, func() { close(granted) })
	select {
	case <-granted:
	case <-ctx.Done():
		c.Release()
		return nil, nil, ctx.Err()
	}
	if spare, ok := in.spare.Get().(*[]byte); ok && len(*spare) == size {
		return *spare, c, nil
	}
	return make([]byte, size), c, nil
}

// Recycle takes back what Buffer returned.
func (in *Intake) Recycle(buffer []byte, c *Claim) {
	in.spare.Put(&buffer)
	c.Release()
}
