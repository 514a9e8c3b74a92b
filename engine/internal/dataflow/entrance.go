package dataflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/deliver"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// entrance is what the actor of a Writes node runs. All that is written to a table passes
// it: in each epoch the rows of its sinks, and then those of statements. So the table's plan
// is the same whatever sinks it has. They are edges into this actor, which come and go at barriers.
type entrance struct {
	table *catalog.Relation
	out   operators.Output
	// gate is set, and is out, if the table has a watermark.
	gate    *eventtime.Gate
	intakes map[plan.RelationID]*deliver.Intake
	// next is the id of the next new row.
	next types.ID
}

func newEntrance(a *actor, epoch barrier.Epoch) (e *entrance, err error) {
	r := a.relation
	e = &entrance{table: r, out: a, intakes: map[plan.RelationID]*deliver.Intake{}, next: types.WrittenID(uint64(epoch), 0)}
	if r.EventTime != nil && r.Connector == nil {
		e.gate, err = eventtime.NewGate(a.env(), r, a)
		e.out = e.gate
	}
	return e, err
}

func (e *entrance) reserve(ids int) types.ID {
	first := e.next
	e.next.Sequence += uint64(ids)
	return first
}

// inlet returns where the actor puts a sink's rows. The first of them makes the intake, so that
// only the actor's own goroutine touches what it runs.
func (e *entrance) inlet(a *actor, sink *catalog.Relation) operators.Output {
	return operators.OutputFunc(func(b *batch.Batch) error {
		if e.intakes[sink.ID] == nil {
			intake, err := deliver.NewIntake(a.env(), sink.Into, e.table, e.reserve)
			if err != nil {
				return err
			}
			e.intakes[sink.ID] = intake
		}
		return e.intakes[sink.ID].Push(0, b, e.out)
	})
}

// flush emits a barrier's writes. For the gate, all that the sinks have sent is one more, before them.
func (e *entrance) flush(ctx context.Context, b *Barrier) error {
	for id, intake := range e.intakes {
		if err := intake.Flush(operators.Epoch{}, e.out); err != nil {
			return err
		}
		if b.Drops(id) {
			intake.Close()
			delete(e.intakes, id)
		}
	}
	err := e.endWrite()
	if slices.ContainsFunc(b.Writes, e.takes) && err == nil {
		err = e.replay(ctx, b.Writes)
	}
	e.next = types.WrittenID(uint64(b.Epoch+1), 0)
	return err
}

func (e *entrance) takes(w Staged) bool { return w.Target().ID == e.table.ID }

func (e *entrance) replay(ctx context.Context, writes []Staged) error {
	rows := batch.New(e.table.Types())
	for _, w := range writes {
		if !e.takes(w) {
			continue
		}
		err := w.Replay(ctx, e.reserve(int(w.Len())), rows, e.out)
		if err == nil && e.gate != nil {
			err = cmp.Or(operators.Drain(rows, e.out), e.endWrite())
		}
		if err != nil {
			return err
		}
	}
	return operators.Drain(rows, e.out)
}

func (e *entrance) endWrite() error {
	if e.gate == nil {
		return nil
	}
	return e.gate.EndWrite()
}

func (e *entrance) close() {
	for _, intake := range e.intakes {
		intake.Close()
	}
}
