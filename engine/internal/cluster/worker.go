package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// orderRoom is how many orders may wait for a node. No more than two epochs are open, so
// nearly all would be ticks.
const orderRoom = 1024

// worker is this node's part in one term. One goroutine takes the leader's orders and never
// waits for the graph. Another prepares and applies one epoch after the other.
type worker struct {
	assignment
	node   *Node
	vnodes storage.Vnodes
	hand   *database.Hand
	tell   func(report) error

	// ctx ends the term, and over is closed once nothing of it runs on this node.
	ctx    context.Context
	cancel context.CancelCauseFunc
	over   chan struct{}
	graph  watched[*dataflow.Graph]

	// tasks is the work of the second goroutine, in order.
	tasks     chan func() error
	decisions chan order
	// applying is held while the disk and what is shown differ.
	applying sync.Mutex
}

// serveTerm is the worker of a leader on another node.
func (n *Node) serveTerm(a assignment, call *wire.Stream) error {
	ctx, cancel := context.WithCancelCause(call.Context())
	defer cancel(nil)
	orders := make(chan order, orderRoom)
	n.running.Go(func() { // the call's end interrupts it
		for {
			var o order
			_, err := call.Receive(&o)
			if err == nil {
				err = send(ctx, orders, o)
			}
			if err != nil {
				cancel(err)
				return
			}
		}
	})
	return n.work(ctx, a, orders, func(r report) error { return call.Send(r, nil) })
}

// work returns when the leader has ended the term, or a later one has begun.
//
// After a failure it keeps its lines open until then. Otherwise another node could tell the
// leader of a broken line first, and the relation that is to blame would never be suspended.
func (n *Node) work(ctx context.Context, a assignment, orders <-chan order, tell func(report) error) error {
	w := &worker{
		assignment: a, node: n, vnodes: a.Seats[a.Self].Vnodes, tell: tell,
		over: make(chan struct{}), tasks: make(chan func() error, orderRoom), decisions: make(chan order, orderRoom),
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	defer close(w.over)
	defer w.cancel(nil)
	if err := n.succeed(w); err != nil {
		return err
	}
	var running sync.WaitGroup
	fail := func(err error) {
		if w.ctx.Err() != nil {
			return
		}
		f := &failure{Err: sqlerr.From(err)}
		if blame, ok := errors.AsType[*dataflow.Failure](err); ok {
			f.Relation, f.Err = blame.Relation.ID, sqlerr.From(blame.Err)
		}
		_ = tell(report{Failed: f}) // if the leader is gone, ctx ends
	}
	if err := w.arrive(&running, fail); err != nil {
		fail(err)
	} else {
		running.Go(func() { fail(w.runTasks()) })
		fail(w.obey(orders))
	}
	<-w.ctx.Done()
	if running.Wait(); w.hand != nil {
		w.leave()
	}
	return context.Cause(w.ctx)
}

// succeed makes w the node's worker, once the last is over.
func (n *Node) succeed(w *worker) error {
	n.succession.Lock()
	defer n.succession.Unlock()
	if last := n.worker.load(); last != nil {
		if last.Term >= w.Term {
			return wire.Retry("node %q has gone on to a later term", n.config.Node)
		}
		last.cancel(wire.Retry("a later term has begun"))
		<-last.over
	}
	n.worker.set(w)
	return nil
}

// arrive brings the node's vnodes to the last commit, and opens its lines.
func (w *worker) arrive(running *sync.WaitGroup, fail func(error)) error {
	n := w.node
	if err := n.rebuild(w.ctx, w.vnodes, ^(w.vnodes | w.Expected)); err != nil {
		return err
	}
	n.shelf.put(position{w.Term, 0}, n.db.Store.SnapshotOf(w.vnodes))
	site := dataflow.Site{Self: w.Self, Nodes: make([]dataflow.Node, len(w.Seats))}
	var opening errgroup.Group
	for i, s := range w.Seats {
		site.Nodes[i] = dataflow.Node{Name: s.Name, Vnodes: s.Vnodes, Parallelism: s.Parallelism}
		if i == w.Self || s.Vnodes == 0 || w.vnodes == 0 {
			continue
		}
		opening.Go(func() error {
			line, err := lineMethod.Open(w.ctx, n.network, s.Peer, lineOpening{w.Term})
			if err == nil {
				site.Nodes[i].Line = line
				running.Go(func() {
					_, _, err := line.ReceiveFrame() // nothing comes back but the line's end
					fail(wire.Retry("the line from node %q to %q is broken: %v", n.config.Node, s.Name, err))
				})
			}
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	w.hand = n.db.NewHand(site)
	return w.tell(report{Ready: true, Holds: n.shelf.holding()})
}

// serveLine passes on what another node's actors send, once this node has a graph for it.
func (n *Node) serveLine(l lineOpening, call *wire.Stream) error {
	w, err := n.worker.await(call.Context(), func(w *worker) bool { return w != nil && w.Term >= l.Term })
	if err != nil || w.Term > l.Term {
		return err
	}
	graph, err := w.graph.await(call.Context(), func(g *dataflow.Graph) bool { return g != nil })
	for err == nil {
		var header, body []byte
		if header, body, err = call.ReceiveFrame(); err == nil {
			err = graph.Receive(call.Context(), header, body)
		}
	}
	return err
}

// obey returns only with an error.
func (w *worker) obey(orders <-chan order) error {
	var last metadata.State
	var told dataflow.Activity
	var failed <-chan struct{}
	pace := time.NewTicker(w.node.db.BarrierInterval())
	defer pace.Stop()
	for {
		var err error
		select {
		case o := <-orders:
			if last, err = w.take(o, last); failed == nil && w.hand.Graph != nil {
				failed = w.hand.Graph.Failed()
				w.graph.set(w.hand.Graph)
			}
		case <-pace.C:
			if g := w.hand.Graph; g != nil && g.Activity() != told {
				told = g.Activity()
				err = w.tell(report{Activity: new(told)})
			}
		case <-failed:
			err = w.hand.Graph.Err()
		case <-w.ctx.Done():
			err = context.Cause(w.ctx)
		}
		if err != nil {
			return err
		}
	}
}

// take carries an order out or queues it, and returns the state after the last that was injected.
func (w *worker) take(o order, last metadata.State) (_ metadata.State, err error) {
	switch {
	case o.Show != nil:
		if last, err = o.Show.unpack(catalog.New()); err == nil {
			err = w.begin(last, o.Keep)
		}
	case o.Inject != nil:
		return w.inject(o.Inject, last)
	case o.Apply != nil:
		err = send(w.ctx, w.decisions, o)
	case o.Tick != nil:
		err = send(w.ctx, w.tasks, func() error {
			w.hand.Tick(*o.Tick)
			w.advance(func(at *shown) { at.Now = *o.Tick })
			return nil
		})
	case o.Throttle && w.hand.Graph != nil:
		w.hand.Graph.Throttle()
	}
	return last, err
}

// begin shows the commit that the term starts from.
func (w *worker) begin(from metadata.State, keep holding) error {
	n, at := w.node, position{w.Term, 0}
	if err := n.db.Connectors().OpenAll(from.Catalog); err != nil {
		return err
	}
	w.hand.Begin(from, n.whole(at, w.Seats, w.Self))
	n.shelf.keep(keep.has)
	n.shown.set(shown{at, from.Record})
	return nil
}

func (w *worker) inject(packed *step, before metadata.State) (metadata.State, error) {
	connectors := w.node.db.Connectors()
	s, err := w.node.unpackStep(packed, before)
	// A node needs the connectors for its sessions even if it has no actors.
	if err == nil && w.hand.Graph == nil {
		err = connectors.OpenAll(s.After.Catalog)
	} else if err == nil && s.Barrier.Change.Create != nil {
		err = connectors.OpenAll(catalog.New(s.Barrier.Change.Create))
	}
	if err == nil {
		err = w.hand.Inject(s)
	}
	if err != nil {
		return before, err
	}
	injected := time.Now()
	return s.After, send(w.ctx, w.tasks, func() error { return w.settle(s, injected) })
}

func (w *worker) runTasks() error {
	for {
		task, err := receive(w.ctx, w.tasks)
		if err == nil {
			err = task()
		}
		if err != nil {
			return err
		}
	}
}

// advance moves on the position of what is shown.
func (w *worker) advance(change func(*shown)) {
	at := w.node.shown.load()
	change(&at)
	at.Step++
	w.node.shown.set(at)
}

// leave follows the end of the worker's goroutines.
func (w *worker) leave() {
	w.hand.Stop()
	v := w.node.db.Pin()
	defer v.Release()
	w.hand.Close(v.State)
	for _, r := range v.Catalog.All() {
		if c, ok := w.node.db.Connector(r); ok {
			c.Interrupt()
		}
	}
}
