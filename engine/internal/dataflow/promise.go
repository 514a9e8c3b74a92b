package dataflow

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// promise is the watermarks of one node's output on one actor, as of the last barrier.
// It is nil for a node that has none. Nothing here is stored: after a recovery the
// sources and the tables repeat their committed watermarks at the first barrier.
type promise struct {
	node   *plan.Node
	values operators.Watermarks
	// An Exchange or a Scan takes the least of what its edges brought.
	edges []*edge
	// Any other node has a rule for each of its watermarks.
	rules []eventtime.Rule
}

// promises returns the promise of n on each of a fragment's actors.
func (b *builder) promises(n *plan.Node, actors int) []*promise {
	if b.promised[n] == nil {
		b.promised[n] = make([]*promise, actors)
		for i := 0; i < actors && len(n.Watermarks) > 0; i++ {
			b.promised[n][i] = &promise{node: n, values: make(operators.Watermarks, len(n.Columns))}
		}
	}
	return b.promised[n]
}

// follow has the stage of n, on the i-th of a fragment's actors, keep n's promise.
func (b *builder) follow(s *stage, n *plan.Node, i, actors int) error {
	s.promise = b.promises(n, actors)[i]
	if !slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return len(in.Watermarks) > 0 }) {
		return nil
	}
	for _, in := range n.Inputs {
		s.inputs = append(s.inputs, b.promises(in, actors)[i].current())
	}
	for _, w := range n.Watermarks {
		rule, err := eventtime.NewRule(n, w.From)
		if err != nil {
			return err
		}
		s.promise.rules = append(s.promise.rules, rule)
	}
	return nil
}

// current returns the values, which change in place.
func (p *promise) current() operators.Watermarks {
	if p == nil {
		return nil
	}
	return p.values
}

func (p *promise) listen(e *edge) {
	if p != nil {
		p.edges = append(p.edges, e)
	}
}

// advance follows the Flush of the node's operator, if it has one. A watermark never
// goes back, though a sender may promise less than before, or nothing.
func (p *promise) advance(inputs []operators.Watermarks) {
	for i, w := range p.node.Watermarks {
		least := operators.Exhausted
		for _, e := range p.edges {
			least = min(least, e.watermarks.Of(w.Column))
		}
		if p.rules != nil {
			least = p.rules[i].Apply(inputs)
		}
		p.values[w.Column] = max(p.values[w.Column], least)
	}
}

// guard wraps the node's output, in builds with the invariants tag, to assert the promise.
func (p *promise) guard(out operators.Output) operators.Output {
	if !invariants || p == nil {
		return out
	}
	return operators.OutputFunc(func(b *batch.Batch) error {
		for _, w := range p.node.Watermarks {
			c := b.Columns[w.Column]
			for row := range b.Ops {
				if promised := p.values[w.Column]; !c.IsNull(row) && operators.WatermarkOf(c, row) < promised {
					panic(fmt.Sprintf("dataflow: %T emitted %s in column %d, below its watermark %s", p.node.Op, c.Value(row), w.Column, promised.Value(c.Type())))
				}
			}
		}
		return out.Emit(b)
	})
}

// watermarksFor returns what the actor promises along an output, in a slice that the
// receivers may keep.
func (a *actor) watermarksFor(o *output) operators.Watermarks {
	if !o.watermarked {
		return nil
	}
	values := make(operators.Watermarks, len(o.types))
	switch {
	case a.source != nil:
		values[slices.Index(o.reader.Columns, a.relation.EventTime.Column)] = a.source.Watermark(o.reader.Reader)
	case a.entrance != nil && a.entrance.gate != nil:
		values[a.relation.EventTime.Column] = a.entrance.gate.Watermark
	case a.entrance != nil: // a table that takes its event time from a connector takes no writes
		values[a.relation.EventTime.Column] = operators.Exhausted
	case o.columns != nil:
		for i, c := range o.columns {
			values[i] = a.root.current().Of(c)
		}
	default:
		copy(values, a.root.current())
	}
	return values
}
