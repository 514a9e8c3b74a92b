package aggregate

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// Fold computes one call over rows that it is given one by one, in memory. Where
// their order matters, it is the order in which they were added. Its owner
// charges Size to the budget.
type Fold struct {
	call
	row batch.Batch
	// ops and groups are as long as the longest batch so far. All rows are in group 0.
	ops    []batch.Op
	groups []int32
	rows   [1]int32
	chosen []int32
}

// NewFold returns the fold of a call over batches of the given types. It refuses
// the calls that need tables: those with DISTINCT or WITHIN GROUP, and lists
// with an ORDER BY.
func NewFold(of []types.Type, spec plan.AggregateCall) (*Fold, error) {
	f := spec.Function()
	if spec.Distinct || f.Distinct || f.State.WithinGroup() || len(spec.Order) > 0 && !f.State.Mergeable(true) {
		return nil, sqlerr.Unsupported("%s over a window with DISTINCT, ORDER BY or WITHIN GROUP", spec.Name)
	}
	c, err := newCall(&site{types: of, appendOnly: !f.State.Invertible()}, spec)
	if err != nil {
		return nil, err
	}
	c.grow()
	return &Fold{call: c}, nil
}

// Invertible reports whether Remove may be called.
func (f *Fold) Invertible() bool { return f.function.State.Invertible() }

// Add takes in a row of b, whatever its op, unless FILTER or a NULL leaves it out.
func (f *Fold) Add(b *batch.Batch, row int) error { return f.apply(batch.Insert, b, row) }

// Remove takes out a row that was added.
func (f *Fold) Remove(b *batch.Batch, row int) error { return f.apply(batch.Delete, b, row) }

func (f *Fold) apply(op batch.Op, b *batch.Batch, row int) error {
	if len(f.ops) <= row {
		f.ops, f.groups = make([]batch.Op, 2*row+1), make([]int32, 2*row+1)
	}
	f.ops[row], f.rows[0] = op, int32(row)
	f.row = batch.Batch{Ops: f.ops, Columns: b.Columns}
	err := f.update(&f.row, f.choose(&f.row, f.rows[:], &f.chosen), f.groups)
	f.row.Columns = nil
	return err
}

// Result appends the value so far to a column of the call's result type. If the
// value is out of range it appends nothing, and returns why.
func (f *Fold) Result(to *batch.Column) error { return f.result(0, to) }

// Reset forgets every row.
func (f *Fold) Reset() { f.reset() }

// Release is Reset that also frees the memory.
func (f *Fold) Release() {
	f.clear()
	f.grow()
}

// Save appends the state, for Merge to read.
func (f *Fold) Save(dst []byte) []byte { return f.save(dst, 0) }

// Merge adds the rows of a saved fold of the same call, as if after its own.
func (f *Fold) Merge(saved []byte) error {
	in := codec.NewReader(saved)
	f.load(0, &in)
	return in.Err()
}

// Size returns the bytes that the fold occupies.
func (f *Fold) Size() int { return f.size() + cap(f.ops) + 4*cap(f.groups) }
