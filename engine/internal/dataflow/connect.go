package dataflow

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/codec"
)

// route describes the edges from one team to another.
type route struct {
	from, to team
	// output is what those of all senders have in common.
	output output
	// keys pick a row's vnode, unless every receiver gets every row.
	keys      []int
	broadcast bool
	// aligned is set if a sender has rows only for its own vnodes.
	aligned bool
	// nearby is set if any receiver may have any row, which then stays on its node.
	nearby bool
	// accept adds an edge to the i-th receiver on this node.
	accept func(i int, sender string) *edge
}

// connect makes this node's ends of a route's edges, and returns the output of each sender here.
// Every node numbers the edges alike.
func (b *builder) connect(r route) []*output {
	var outputs []*output
	for _, from := range r.from.seats {
		o := new(r.output)
		o.ctx = b.graph.ctx
		for _, to := range r.to.seats {
			if r.aligned && from.vnodes&to.vnodes == 0 || r.nearby && from.node != to.node {
				continue
			}
			b.edges++
			id := edgeID{b.job.relation.ID, b.edges}
			var l link
			switch {
			case to.local != elsewhere:
				e := r.accept(to.local, from.name)
				if l = e; from.local == elsewhere {
					b.graph.border.admit(id, e, from.node, o.types)
					continue
				}
				e.stall = stall{r.from.actors[from.local].meter, o.consumer}
			case from.local != elsewhere:
				l = b.graph.border.dig(id, r.from.actors[from.local], to, o.consumer)
			default:
				continue
			}
			for v := range to.vnodes.All() {
				o.laneOf[v] = uint8(len(o.lanes))
			}
			o.lanes = append(o.lanes, lane{link: l})
		}
		if from.local == elsewhere {
			continue
		}
		for v := 0; r.nearby && v < len(o.laneOf); v++ {
			o.laneOf[v] = uint8(v % len(o.lanes))
		}
		if len(o.lanes) > 1 && !r.broadcast {
			o.hasher = codec.NewHasher(r.keys)
		}
		outputs = append(outputs, o)
	}
	return outputs
}

// routeInto returns a route that brings the rows of n to an input of each receiver.
func (b *builder) routeInto(from, to team, n *plan.Node, inputs []operators.Output, promises []*promise) route {
	return route{
		from: from, to: to, output: output{consumer: b.job.relation.ID, types: n.Types(), watermarked: len(n.Watermarks) > 0},
		accept: func(i int, sender string) *edge {
			e := to.actors[i].inbox.connect(sender, inputs[i])
			promises[i].listen(e)
			return e
		},
	}
}

// exchange connects every actor that produces n to every one of receivers.
func (b *builder) exchange(n *plan.Node, op *plan.Exchange, receivers team, inputs []operators.Output, promises []*promise) (err error) {
	var senders team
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
			receivers.actors[i].exchanges = append(receivers.actors[i].exchanges, p)
		}
	}
	r := b.routeInto(senders, receivers, n, inputs, promises)
	// The rows of a source are only inserted, so no later change has to follow one.
	r.nearby = fromSource && n.AppendOnly && receivers.stateless && !op.Broadcast
	if r.keys, r.broadcast, r.output.reader = op.Keys, op.Broadcast, scan; op.Sweeps {
		r.output.sweeper = &op.Keys[0]
	}
	for i, o := range b.connect(r) {
		if sender := senders.actors[i]; fromSource {
			b.upstream[sender] = append(b.upstream[sender], o)
		} else {
			sender.outputs = append(sender.outputs, o)
		}
	}
	return nil
}

// stateless reports whether the fragment at a root keeps nothing by vnode.
func stateless(root *plan.Node) bool {
	switch root.Op.(type) {
	case *plan.Exchange:
		return true
	case *plan.Filter, *plan.Project, *plan.Unnest, *plan.Expand, *plan.Union, *plan.PartialAggregate, *plan.Blackhole:
		return !slices.ContainsFunc(root.Inputs, func(n *plan.Node) bool { return !stateless(n) })
	}
	return false
}

// scan connects the roots of a relation to the stages that scan it. A row stays in its vnode,
// and so on its node. At equal parallelism each stage has one sender.
func (b *builder) scan(n *plan.Node, op *plan.Scan, receivers team, stages []stage, promises []*promise) {
	upstream := b.graph.jobs[op.Relation]
	r := b.routeInto(upstream.roots, receivers, n, into(stages, 0), promises)
	r.keys, r.aligned, r.output.columns = upstream.relation.Distribution, true, op.Columns
	for i, o := range b.connect(r) {
		sender := upstream.roots.actors[i]
		b.upstream[sender] = append(b.upstream[sender], o)
	}
}

// deliverTo connects the roots of a sink to the entrance of its table, from the graph's next barrier on.
func (b *builder) deliverTo(writers team) {
	sink := b.job.relation
	outputs := b.connect(route{
		from: b.job.roots, to: writers, output: output{consumer: sink.Into.Table, types: sink.Plan.Types()},
		accept: func(i int, sender string) *edge {
			writer := writers.actors[i]
			return writer.inbox.invite(sender, writer.meter.root().timing(writer.entrance.inlet(writer, sink)), sink.ID, b.graph.Epoch)
		},
	})
	for i, sender := range b.job.roots.actors {
		sender.outputs = append(sender.outputs, outputs[i])
	}
}
