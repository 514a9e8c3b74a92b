package dataflow

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
)

// feed is the stages and the edges of one actor that lie behind a stream.
type feed struct {
	stages []stage
	edges  []*edge
}

// owes reports whether the stream lacks rows as of the barrier that its stages have flushed.
// A table is whole at any time, whatever a sink has yet to write to it.
func (f feed) owes() bool {
	return slices.ContainsFunc(f.edges, func(e *edge) bool { return e.owes && e.sink == 0 }) ||
		slices.ContainsFunc(f.stages, func(s stage) bool {
			w, may := s.operator.(operators.Withholder)
			return may && w.Withholds()
		})
}

// feeds has the feed of each input of a stage.
type feeds []feed

func (f feeds) owes(in operators.Port) bool { return f[in].owes() }

// placeInput places an input of the given stages, one on each actor, and notes its feeds.
func (b *builder) placeInput(n *plan.Node, port operators.Port, t team, stages []stage) error {
	before := make([]feed, len(t.actors))
	for i, a := range t.actors {
		before[i] = feed{a.stages, a.inbox.edges}
	}
	err := b.place(n, t, into(stages, port))
	for i, a := range t.actors {
		stages[i].feeds[port] = feed{a.stages[len(before[i].stages):], a.inbox.edges[len(before[i].edges):]}
	}
	return err
}
