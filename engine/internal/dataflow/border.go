package dataflow

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Line carries frames to another node, in order. It copies them, and waits only while that
// node is not receiving.
type Line interface {
	SendFrame(header, body []byte) error
}

// edgeID names an edge on both its nodes: the relation whose creation made it, and a count.
type edgeID struct {
	relation plan.RelationID
	number   uint32
}

// frame is the header of what crosses between nodes. All edges share a Line, which the
// credits keep free: its reader always has somewhere to put what comes.
type frame struct {
	edge edgeID
	kind frameKind
	// flag and number are as the kind says.
	flag   bool
	number uint64
}

type frameKind byte

const (
	dataFrame    frameKind = iota // the body is a batch
	barrierFrame                  // of epoch number; the flag is owes, and the body the watermarks
	creditFrame                   // goes back, for so many bytes; the flag says that memory is not short
)

const frameBytes = 18

func (f frame) send(to Line, body []byte) error {
	header := append(make([]byte, 0, frameBytes), byte(f.kind), 0)
	if f.flag {
		header[1] = 1
	}
	header = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(header, uint32(f.edge.relation)), f.edge.number)
	return to.SendFrame(binary.LittleEndian.AppendUint64(header, f.number), body)
}

func parseFrame(header []byte) (frame, error) {
	if len(header) != frameBytes {
		return frame{}, errors.New("a frame from another node has no proper header")
	}
	id := edgeID{plan.RelationID(binary.LittleEndian.Uint32(header[2:])), binary.LittleEndian.Uint32(header[6:])}
	return frame{id, frameKind(header[0]), header[1] != 0, binary.LittleEndian.Uint64(header[10:])}, nil
}

// border is a graph's ends of the edges that cross to other nodes. It is safe for concurrent use.
type border struct {
	site Site

	mu       sync.Mutex
	inlets   map[edgeID]*edge
	conduits map[edgeID]*conduit
	// barriers has those that this node may not have sealed yet.
	barriers map[barrier.Epoch]*Barrier
	// injected is closed, and replaced, after each.
	injected chan struct{}
}

// afar is what an edge knows of a sender on another node.
type afar struct {
	id    edgeID
	line  Line
	types []types.Type
}

func newBorder(site Site) *border {
	return &border{site: site, inlets: map[edgeID]*edge{}, conduits: map[edgeID]*conduit{}, barriers: map[barrier.Epoch]*Barrier{}, injected: make(chan struct{})}
}

// admit has an edge filled from another node.
func (r *border) admit(id edgeID, e *edge, from int, of []types.Type) {
	e.afar = &afar{id, r.site.Nodes[from].Line, of}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inlets[id] = e
}

// dig returns the way from an actor to one on another node.
func (r *border) dig(id edgeID, from *actor, to seat, consumer plan.RelationID) *conduit {
	c := &conduit{id: id, line: r.site.Nodes[to.node].Line, from: from, to: to.name, stall: stall{from.meter, consumer}, credited: make(chan struct{}, 1)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conduits[id] = c
	return c
}

// expect lets in a barrier, and the data of a relation that it creates. It forgets the
// barriers that have been sealed, and the edges that ended with them.
func (r *border) expect(b *Barrier) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for e, old := range r.barriers {
		if old.unsealed.Load() > 0 {
			continue
		}
		if delete(r.barriers, e); len(old.Change.Drop) > 0 {
			maps.DeleteFunc(r.inlets, func(id edgeID, _ *edge) bool { return old.Drops(id.relation) })
			maps.DeleteFunc(r.conduits, func(id edgeID, _ *conduit) bool { return old.Drops(id.relation) })
		}
	}
	r.barriers[b.Epoch] = b
	close(r.injected)
	r.injected = make(chan struct{})
}

// await returns the edge of a frame, and its barrier if it is one. The sender's node may have
// heard of either before this one has.
func (r *border) await(ctx context.Context, f frame) (*edge, *Barrier, error) {
	for {
		r.mu.Lock()
		e, b, injected := r.inlets[f.edge], r.barriers[barrier.Epoch(f.number)], r.injected
		r.mu.Unlock()
		if e != nil && (b != nil || f.kind != barrierFrame) {
			return e, b, nil
		}
		select {
		case <-injected:
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
}

// Receive takes a frame that another node has sent on its Line to this one. Any goroutine
// may call it, one for each node.
func (g *Graph) Receive(ctx context.Context, header, body []byte) error {
	f, err := parseFrame(header)
	if err != nil {
		return err
	}
	if f.kind == creditFrame {
		g.border.mu.Lock()
		defer g.border.mu.Unlock()
		if c := g.border.conduits[f.edge]; c != nil {
			c.credit(int(f.number), f.flag)
		}
		return nil
	}
	e, b, err := g.border.await(ctx, f)
	if err != nil {
		return err
	} else if f.kind == dataFrame {
		return e.fill(body)
	}
	m := message{barrier: b, owes: f.flag}
	for ; len(body) >= 8; body = body[8:] {
		m.watermarks = append(m.watermarks, operators.Watermark(binary.LittleEndian.Uint64(body)))
	}
	if !e.filled {
		e.shrink()
	}
	e.filled = false
	return e.sendBarrier(m)
}

// fill queues a batch from afar, for which its sender had credit.
func (e *edge) fill(body []byte) error {
	p := e.spare()
	if p == nil {
		p = &parcel{Batch: batch.New(e.afar.types)}
	}
	if err := p.SetBuffers(body); err != nil {
		return err
	}
	p.sent, e.filled = len(body), true
	e.charge(p)
	e.offer(p, unlimited)
	return nil
}
