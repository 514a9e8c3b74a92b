package deliver

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Intake is the table's end of a sink. It makes whole rows of the requests, by the table's
// columns as they are now: with defaults, generated columns, the clock and a row id.
type Intake struct {
	*operators.Project
	now func() int64
	// reserve returns the first of so many new row ids.
	reserve    func(n int) types.ID
	clock, ids *batch.Column
	wide       batch.Batch
}

// NewIntake returns the operator that takes the output of a sink's Deliver.
func NewIntake(env operators.Env, into *catalog.Into, table *catalog.Relation, reserve func(n int) types.ID) (*Intake, error) {
	project, err := operators.NewProject(env, &plan.Project{Exprs: into.Row(table)})
	return &Intake{Project: project, now: env.Now, reserve: reserve, clock: batch.NewColumn(types.Timestamptz), ids: batch.NewColumn(types.RowID)}, err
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
	return in.Project.Push(port, &in.wide, out)
}
