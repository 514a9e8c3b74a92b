package dataflow

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/sql/batch"
)

// conduit is the sending end of an edge whose receiver is on another node. It has an edge's
// credit for as long as the receiver says that it has the memory, and otherwise that of one
// batch. It starts with the latter, also after an epoch without data.
type conduit struct {
	id       edgeID
	line     Line
	from     *actor
	to       string
	stall    stall
	credited chan struct{}
	// kept is the sender's parcel, between two batches.
	kept *parcel

	mu    sync.Mutex
	inUse int
	roomy bool
}

// bodies lends the memory in which a batch is laid out for its frame.
var bodies = sync.Pool{New: func() any { return new([]byte) }}

func (c *conduit) charge(p *parcel) bool { return p.chargeTo(c.from.inbox.account) }

func (c *conduit) send(ctx context.Context, p *parcel) error {
	if err := c.awaitCredit(ctx, p.Size()); err != nil {
		return err
	}
	body := bodies.Get().(*[]byte)
	*body = p.AppendBuffers((*body)[:0])
	c.mu.Lock()
	c.inUse += len(*body)
	c.mu.Unlock()
	err := frame{edge: c.id, kind: dataFrame}.send(c.line, *body)
	if cap(*body) <= 2*batch.MaxBytes {
		bodies.Put(body)
	}
	p.Reset()
	if c.kept = p; !c.charge(p) || p.charged > edgeCredit {
		c.release()
	}
	return err
}

func (c *conduit) awaitCredit(ctx context.Context, size int) error {
	admits := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.inUse == 0 || c.roomy && c.inUse+size <= edgeCredit
	}
	if admits() {
		return nil
	}
	return awaitCredit(ctx, c.from.inbox.registry, waits.Wait{Waiter: c.from.name, Holders: waits.Fixed(c.to)}, c.stall, c.credited, admits)
}

func (c *conduit) credit(bytes int, roomy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inUse, c.roomy = c.inUse-bytes, roomy
	signal(c.credited)
}

func (c *conduit) sendBarrier(m message) error {
	var body []byte
	for _, w := range m.watermarks {
		body = binary.LittleEndian.AppendUint64(body, uint64(w))
	}
	return frame{edge: c.id, kind: barrierFrame, flag: m.owes, number: uint64(m.barrier.Epoch)}.send(c.line, body)
}

func (c *conduit) spare() (p *parcel) {
	p, c.kept = c.kept, nil
	return p
}

func (c *conduit) release() {
	if p := c.spare(); p != nil {
		c.from.inbox.account.Add(-int64(p.charged))
	}
}

func (c *conduit) shrink() {
	c.release()
	c.credit(0, false)
}
