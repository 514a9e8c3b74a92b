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
	edges     uint32
	// shared holds the team that runs each Share's subplan.
	shared map[int]team
	// promised holds each node's promise on each of its actors.
	promised map[*plan.Node][]*promise
}

// build returns a builder even when it fails, for its actors to be discarded.
func (g *Graph) build(r *catalog.Relation, fresh bool) (b *builder, err error) {
	b = &builder{graph: g, job: &job{relation: r, timed: followsClock(r)}, fresh: fresh, upstream: map[*actor][]*output{}, shared: map[int]team{}, promised: map[*plan.Node][]*promise{}}
	if r.Connector != nil {
		b.job.sources = b.newTeam("source", g.Site.seats(r.Parallelism))
		for _, a := range b.job.sources.actors {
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
		b.deliverTo(g.jobs[r.Into.Table].writers)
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

// newTeam makes the actors of the seats that are on this node.
func (b *builder) newTeam(role string, seats []seat) team {
	g, r := b.graph, b.job.relation
	name := r.Name
	if r.Replaces != 0 {
		name += "/new"
	}
	t := team{seats: seats}
	for i := range seats {
		s := &seats[i]
		if s.name, s.local = g.Site.actorName(name+"/"+role, i, *s), elsewhere; s.node != g.Site.Self {
			continue
		}
		a := &actor{name: s.name, graph: g, relation: r, processed: g.Progress.counter(r.ID), now: g.Now, epoch: g.Epoch, paused: g.Paused, shard: g.Store.NewShard(r.Name, s.vnodes)}
		a.meter = g.Progress.meter(a)
		a.own = a.shard.Account(budget.Caches)
		a.own.Set(actorBytes)
		a.inbox = &inbox{owner: a.name, registry: g.Waits, account: a.shard.Account(budget.Flight), arrived: make(chan struct{}, 1)}
		s.local, t.actors = len(t.actors), append(t.actors, a)
	}
	b.job.actors = append(b.job.actors, t.actors...)
	return t
}

// enter has the coordinator send barriers to an actor that has no other input.
func (b *builder) enter(a *actor) {
	b.job.entries = append(b.job.entries, a.inbox.connect("coordinator", nil))
}

// fragment makes the actors that run root and all below it as far as exchanges.
func (b *builder) fragment(root *plan.Node) (t team, err error) {
	site := b.graph.Site
	seats := site.seats(b.job.relation.Parallelism)
	switch op := root.Op.(type) {
	case *plan.Share:
		if len(root.Inputs) > 0 {
			b.shared[op.ID], err = b.fragment(root.Inputs[0])
		}
		return b.shared[op.ID], err
	case *plan.Writes:
		b.job.writers = b.newTeam("writes", site.single())
		for _, a := range b.job.writers.actors {
			b.enter(a)
			a.countFailuresAs(0)
			a.meter.dial(root)
			a.entrance, err = newEntrance(a, b.graph.Epoch)
		}
		return b.job.writers, err
	case *plan.Values, *plan.Clock:
		seats = site.single()
	}
	b.fragments++
	t = b.newTeam(fmt.Sprint(b.fragments), seats)
	t.stateless = stateless(root)
	outs := make([]operators.Output, len(t.actors))
	for i, a := range t.actors {
		outs[i], a.root = a, b.promises(root, len(outs))[i]
		a.countFailuresAs(b.fragments)
	}
	return t, b.place(root, t, outs)
}

func (a *actor) countFailuresAs(fragment int) {
	a.failureTable = a.shard.Table(a.relation.Failures)
	a.failureKey = codec.AppendInt(storage.Key{}.Start(a.shard.Vnodes().First()), int64(fragment))
}

// place gives each actor of a fragment the operator of n, emitting to that
// actor's element of outs.
func (b *builder) place(n *plan.Node, t team, outs []operators.Output) error {
	actors := t.actors
	promises := b.promises(n, len(actors))
	dials := make([]*dial, len(actors))
	for i, p := range promises {
		dials[i] = actors[i].meter.dial(n)
		outs[i] = dials[i].counting(p.guard(outs[i]))
	}
	if exchange, ok := n.Op.(*plan.Exchange); ok {
		return b.exchange(n.Inputs[0], exchange, t, outs, promises)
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
		if err := b.placeInput(input, operators.Port(port), t, stages); err != nil {
			return err
		}
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		b.scan(n, op, t, stages, promises)
	case *plan.Values, *plan.Clock:
		for _, a := range actors {
			b.enter(a)
		}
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
