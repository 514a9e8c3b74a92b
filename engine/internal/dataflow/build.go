package dataflow

import (
	"fmt"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
)

// builder cuts one relation's plan into fragments at its exchanges, and makes
// each fragment's actors. It starts none of them.
type builder struct {
	graph *Graph
	job   *job
	// fresh is set if the relation is being created, rather than recovered.
	fresh bool
	// upstream holds the outputs to add to the actors that feed the relation.
	// Those may be running, so they take them from a barrier.
	upstream  map[*actor][]*output
	fragments int
	// shared holds the actors that run each Share's subplan.
	shared map[int][]*actor
	// promised holds each node's promise on each of its actors.
	promised map[*plan.Node][]*promise
}

// build returns a builder even when it fails, for its actors to be discarded.
func (g *Graph) build(r *catalog.Relation, fresh bool) (b *builder, err error) {
	b = &builder{graph: g, job: &job{relation: r}, fresh: fresh, upstream: map[*actor][]*output{}, shared: map[int][]*actor{}, promised: map[*plan.Node][]*promise{}}
	if r.Connector != nil {
		b.job.sources = b.newActors("source", g.Parallelism)
		for _, a := range b.job.sources {
			b.enter(a)
			a.meter.dial(nil)
			if a.source, err = g.NewSource(r, a.env()); err != nil {
				a.source = nil
				break
			}
		}
	}
	if r.Plan != nil && err == nil {
		b.job.roots, err = b.fragment(r.Plan)
	}
	if r.Into != nil && err == nil {
		b.deliverTo(g.jobs[r.Into.Table].writer)
	}
	return b, err
}

// attachNow connects a relation that exists already to upstream actors that have
// not started.
func (b *builder) attachNow() error {
	for a, outputs := range b.upstream {
		a.outputs = append(a.outputs, outputs...)
		for _, o := range outputs {
			if o.reader == nil {
				continue
			}
			if err := a.source.Attach(o.reader.Reader, o.reader.Columns, false, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) newActors(role string, count int) []*actor {
	g, r := b.graph, b.job.relation
	name := r.Name
	if r.Replaces != 0 {
		name += "/new"
	}
	actors := make([]*actor, count)
	for i := range actors {
		a := &actor{name: fmt.Sprintf("%s/%s/%d", name, role, i), graph: g, relation: r, processed: g.Progress.counter(r.ID), now: g.Now, epoch: g.Epoch, paused: g.Paused, shard: g.Store.NewShard(r.Name, vnodesOf(i, count))}
		a.meter = g.Progress.meter(a)
		a.own = a.shard.Account(budget.Caches)
		a.own.Set(actorBytes)
		a.inbox = &inbox{owner: a.name, registry: g.Waits, account: a.shard.Account(budget.Flight), arrived: make(chan struct{}, 1)}
		actors[i] = a
	}
	b.job.actors = append(b.job.actors, actors...)
	return actors
}

// enter has the coordinator send barriers to an actor that has no other input.
func (b *builder) enter(a *actor) {
	b.job.entries = append(b.job.entries, a.inbox.connect("coordinator", nil))
}

// fragment makes the actors that run root and all below it as far as exchanges.
func (b *builder) fragment(root *plan.Node) ([]*actor, error) {
	count := b.graph.Parallelism
	switch op := root.Op.(type) {
	case *plan.Share:
		var err error
		if len(root.Inputs) > 0 {
			b.shared[op.ID], err = b.fragment(root.Inputs[0])
		}
		return b.shared[op.ID], err
	case *plan.Writes:
		a := b.newActors("writes", 1)[0]
		b.job.writer = a
		b.enter(a)
		a.countFailuresAs(0)
		a.meter.dial(root)
		var err error
		a.entrance, err = newEntrance(a, b.graph.Epoch)
		return []*actor{a}, err
	case *plan.Values, *plan.Clock:
		count = 1
	}
	b.fragments++
	actors := b.newActors(fmt.Sprint(b.fragments), count)
	outs := make([]operators.Output, count)
	for i, a := range actors {
		outs[i], a.root = a, b.promises(root, count)[i]
		a.countFailuresAs(b.fragments)
	}
	return actors, b.place(root, actors, outs)
}

func (a *actor) countFailuresAs(fragment int) {
	a.failureTable = a.shard.Table(a.relation.Failures)
	a.failureKey = codec.AppendInt(storage.Key{}.Start(a.shard.Vnodes().First()), int64(fragment))
}

// place gives each actor of a fragment the operator of n, emitting to that
// actor's element of outs.
func (b *builder) place(n *plan.Node, actors []*actor, outs []operators.Output) error {
	promises := b.promises(n, len(actors))
	dials := make([]*dial, len(actors))
	for i, p := range promises {
		dials[i] = actors[i].meter.dial(n)
		outs[i] = dials[i].counting(p.guard(outs[i]))
	}
	if exchange, ok := n.Op.(*plan.Exchange); ok {
		return b.exchange(n.Inputs[0], exchange, actors, outs, promises)
	}
	var upstream *job
	stored := b.job.relation
	if scan, ok := n.Op.(*plan.Scan); ok {
		upstream = b.graph.jobs[scan.Relation]
		stored = upstream.relation
	}
	stages := make([]stage, len(actors))
	for i, a := range actors {
		op, err := NewOperator(a.env(), n, stored)
		if err != nil {
			return err
		}
		stages[i] = stage{operator: op, out: b.graph.interrupting(b.checked(n, outs[i])), backfill: upstream != nil, feeds: make(feeds, len(n.Inputs)), dial: dials[i]}
		err = b.follow(&stages[i], n, i, len(actors))
		if a.stages = append(a.stages, stages[i]); err != nil {
			return err
		}
	}
	for port, input := range n.Inputs {
		if err := b.placeInput(input, operators.Port(port), actors, stages); err != nil {
			return err
		}
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		// Both fragments deal out the vnodes alike, so each actor has one sender.
		for i, input := range into(stages, 0) {
			sender := upstream.roots[i]
			o := b.connect(sender, n, actors[i:i+1], []operators.Output{input}, promises[i:i+1])
			o.columns = op.Columns
			b.upstream[sender] = append(b.upstream[sender], o)
		}
	case *plan.Values, *plan.Clock:
		b.enter(actors[0])
	}
	return nil
}

// into returns the way into one port of each stage.
func into(stages []stage, port operators.Port) []operators.Output {
	inputs := make([]operators.Output, len(stages))
	for i, s := range stages {
		inputs[i] = operators.OutputFunc(func(b *batch.Batch) error { return s.dial.push(s.operator, port, b, s.out) })
	}
	return inputs
}

// exchange connects every actor that produces n to every one of receivers.
func (b *builder) exchange(n *plan.Node, op *plan.Exchange, receivers []*actor, inputs []operators.Output, promises []*promise) (err error) {
	var senders []*actor
	scan, fromSource := n.Op.(*plan.SourceScan)
	switch {
	case !fromSource:
		senders, err = b.fragment(n)
	case scan.Relation == b.job.relation.ID:
		senders = b.job.sources
	default:
		senders = b.graph.jobs[scan.Relation].sources
	}
	if err != nil {
		return err
	}
	for i, p := range promises {
		if p != nil {
			receivers[i].exchanges = append(receivers[i].exchanges, p)
		}
	}
	for _, sender := range senders {
		o := b.connect(sender, n, receivers, inputs, promises)
		if len(receivers) > 1 && !op.Broadcast {
			o.hasher = codec.NewHasher(op.Keys)
		}
		if op.Sweeps {
			o.sweeper = &op.Keys[0]
		}
		if o.reader = scan; fromSource {
			b.upstream[sender] = append(b.upstream[sender], o)
		} else {
			sender.outputs = append(sender.outputs, o)
		}
	}
	return nil
}

// connect makes an output with an edge to an input of each receiver.
func (b *builder) connect(sender *actor, n *plan.Node, receivers []*actor, inputs []operators.Output, promises []*promise) *output {
	o := &output{ctx: b.graph.ctx, consumer: b.job.relation.ID, types: n.Types(), watermarked: len(n.Watermarks) > 0}
	for i, a := range receivers {
		o.lanes = append(o.lanes, lane{edge: a.inbox.connect(sender.name, inputs[i])})
		o.lanes[i].edge.stall = stall{sender.meter, o.consumer}
		promises[i].listen(o.lanes[i].edge)
	}
	return o
}
