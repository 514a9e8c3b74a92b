package cluster

import (
	"context"
	"sync"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// A transaction's rows stay on the node that staged them. The barrier only names them, and
// the actor that takes the table's writes pulls them from there, as the bodies of the answers.
const pullMethod wire.Method[pull, struct{}] = "pull"

type pull struct {
	ID    int64
	First types.ID
}

// offered names a write that some node holds. Its table is an outline.
type offered struct {
	At    wire.Peer
	ID    int64
	Table *catalog.Relation
	Rows  int64
}

// outline is as much of a table as names it, and tells whether staged rows fit it.
func outline(r *catalog.Relation) *catalog.Relation {
	o := &catalog.Relation{ID: r.ID, Schema: r.Schema, Name: r.Name, Kind: r.Kind, Key: r.Key}
	for _, c := range r.Columns {
		o.Columns = append(o.Columns, catalog.Column{ID: c.ID, Type: c.Type, NotNull: c.NotNull})
	}
	return o
}

// offers are the writes that this node holds for a barrier.
type offers struct {
	mu   sync.Mutex
	last int64
	open map[int64]*offer
}

type offer struct {
	// reading is held by the one reader that a write can have. Write is nil once it is withdrawn.
	reading sync.Mutex
	write   dataflow.Staged
}

// offer lets a write be pulled until withdraw is called, which waits for a pull that is under way.
func (n *Node) offer(w dataflow.Staged) (_ offered, withdraw func()) {
	all, o := &n.offers, &offer{write: w}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.last++
	id := all.last
	all.open[id] = o
	return offered{n.member.Load().Peer, id, outline(w.Target()), w.Len()}, func() {
		all.mu.Lock()
		delete(all.open, id)
		all.mu.Unlock()
		o.reading.Lock()
		defer o.reading.Unlock()
		o.write = nil
	}
}

// lend gives read a write that is on offer.
func (n *Node) lend(id int64, read func(dataflow.Staged) error) error {
	n.offers.mu.Lock()
	o := n.offers.open[id]
	if n.offers.mu.Unlock(); o != nil {
		o.reading.Lock()
		defer o.reading.Unlock()
	}
	if o == nil || o.write == nil {
		return wire.Retry("node %q no longer has the rows of a transaction", n.config.Node)
	}
	return read(o.write)
}

func (n *Node) servePull(p pull, call *wire.Stream) error {
	return n.lend(p.ID, func(w dataflow.Staged) error {
		var body []byte
		rows, out := batch.New(w.Target().Types()), operators.OutputFunc(func(b *batch.Batch) error {
			body = b.AppendBuffers(body[:0])
			return call.Send(struct{}{}, body)
		})
		if err := w.Replay(call.Context(), p.First, rows, out); err != nil {
			return err
		}
		return operators.Drain(rows, out)
	})
}

// farWrite implements dataflow.Staged.
type farWrite struct {
	node *Node
	offered
}

func (w farWrite) Target() *catalog.Relation { return w.Table }
func (w farWrite) Len() int64                { return w.Rows }

func (w farWrite) Replay(ctx context.Context, first types.ID, rows *batch.Batch, out operators.Output) error {
	if n := w.node; w.At.Incarnation == n.member.Load().Incarnation {
		return n.lend(w.ID, func(near dataflow.Staged) error { return near.Replay(ctx, first, rows, out) })
	}
	if err := operators.Drain(rows, out); err != nil {
		return err
	}
	return pullMethod.Each(ctx, w.node.network, w.At, pull{w.ID, first}, func(_ struct{}, body []byte) error {
		if err := rows.SetBuffers(body); err != nil {
			return err
		}
		return operators.Drain(rows, out)
	})
}
