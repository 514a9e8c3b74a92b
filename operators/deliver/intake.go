package deliver

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Intake is the table's end of a sink. It makes whole rows of the requests, by the table's
// columns as they are now: with defaults, generated columns, the clock and a row id. It
// leaves out the inserts that break a constraint.
type Intake struct {
	*operators.Project
	// admits is nil if there is no such constraint.
	admits *operators.Expression

	now func() int64
	// reserve returns the first of so many new row ids.
	reserve    func(n int) types.ID
	clock, ids *batch.Column
	wide       batch.Batch
}

// NewIntake returns the operator that takes the output of a sink's Deliver.
func NewIntake(env operators.Env, into *catalog.Into, table *catalog.Relation, reserve func(n int) types.ID) (*Intake, error) {
	in := &Intake{now: env.Now, reserve: reserve, clock: batch.NewColumn(types.Timestamptz), ids: batch.NewColumn(types.RowID)}
	fail := env.Fail
	env.Fail = func(op batch.Op, err error) error {
		if op.Retracts() { // of which only the key counts
			return nil
		}
		return fail(op, err)
	}
	var err error
	if admits := into.Admits(table); admits != nil {
		if in.admits, err = env.Compile(admits); err != nil {
			return nil, err
		}
	}
	in.Project, err = operators.NewProject(env, &plan.Project{Exprs: into.Row(table)})
	return in, err
}

// Push implements operators.Operator.
func (in *Intake) Push(port operators.Port, b *batch.Batch, out operators.Output) error {
	clock, ids := batch.Resize[int64](in.clock, b.Len()), batch.Resize[types.ID](in.ids, b.Len())
	now, id := in.now(), in.reserve(b.Len())
	for row := range b.Ops {
		clock[row], ids[row] = now, id
		id.Sequence++
	}
	in.wide.Ops, in.wide.Columns = b.Ops, append(append(in.wide.Columns[:0], b.Columns...), in.clock, in.ids)
	defer clear(in.wide.Columns) // they were lent
	if in.admits == nil {
		return in.Project.Push(port, &in.wide, out)
	}
	return in.Project.Push(port, &in.wide, operators.OutputFunc(func(rows *batch.Batch) error { return in.screen(rows, out) }))
}

// screen emits the runs of rows between those that are refused.
func (in *Intake) screen(rows *batch.Batch, out operators.Output) error {
	return in.admits.Each(rows, func(b *batch.Batch, verdicts []*batch.Column) error {
		for from, to := 0, 0; from < b.Len(); from = to + 1 {
			for to = from; to < b.Len() && (b.Ops[to].Retracts() || !verdicts[0].IsNull(to)); {
				to++
			}
			if to-from == b.Len() {
				return out.Emit(b)
			}
			if to > from {
				if err := out.Emit(b.Part(from, to)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
