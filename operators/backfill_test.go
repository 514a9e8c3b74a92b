package operators_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// pipeline is a stored relation, and a backfill that reads it. As in the
// dataflow, upstream has sealed an epoch, and not committed it, when the backfill
// sees its barrier.
type pipeline struct {
	shard    *storage.Shard
	upstream operators.Operator
	*operators.Backfill
}

func (p pipeline) Push(in operators.Port, b *batch.Batch, out operators.Output) error {
	return p.upstream.Push(in, b, operators.OutputFunc(func(b *batch.Batch) error { return p.Backfill.Push(in, b, out) }))
}

func (p pipeline) Flush(e operators.Epoch, out operators.Output) error {
	p.shard.Seal(e.ID)
	return p.Backfill.Flush(e, out)
}

func (p pipeline) Close() {
	p.Backfill.Close()
	p.upstream.Close()
	p.shard.Close()
}

var (
	upstream = &catalog.Relation{
		Columns: []catalog.Column{{ID: 0, Type: types.Int64}, {ID: 1, Type: types.Text}},
		Key:     []int{0}, Distribution: []int{0}, Rows: 2,
	}
	scan = &plan.Scan{Columns: []int{0, 1}, Progress: table}
)

// startBackfill starts a backfill of a relation that holds the given rows.
func startBackfill(t *testing.T, mode optest.Mode, rows *batch.Batch) (h *optest.Harness) {
	h = optest.Start(t, mode, func(env operators.Env) (operators.Operator, error) {
		if h == nil {
			return operators.NewMaterialize(env, upstream), nil
		}
		shard := h.Store.NewShard("upstream", storage.AllVnodes)
		backfill, err := operators.NewBackfill(env, upstream, scan)
		return pipeline{shard, operators.NewMaterialize(operators.Env{State: shard}, upstream), backfill}, err
	})
	out := h.Output
	h.Output = operators.OutputFunc(func(*batch.Batch) error { return nil })
	h.Push(0, rows)
	h.Barrier()
	h.Output = out
	h.Recover()
	return h
}

func backfillProgress(t *testing.T, h *optest.Harness) (rows int64, done bool) {
	t.Helper()
	snapshot := h.Store.Snapshot()
	defer snapshot.Release()
	rows, done, err := operators.BackfillProgress(snapshot, &plan.Node{Op: scan})
	if err != nil {
		t.Fatal(err)
	}
	return rows, done
}

// wide makes a batch of about 30 rows.
var wide = strings.Repeat(".", batch.MaxBytes/30)

func TestBackfillOfAChangingRelationEndsUpExact(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed := range uint64(2) {
			random, in := rand.New(rand.NewPCG(seed, 0)), optest.Input(t, "id:int8 v:text append-only")
			s := optest.NewStream(random, in, func() optest.Row { return optest.Row{types.TextValue(optest.Int(random.Int()).String() + wide)} })
			h := startBackfill(t, mode, s.Next(200))
			in.AppendOnly, h.Overdue = false, true
			var partial, whole int
			h.Churn(random, 14, []*optest.Stream{s}, func() optest.Multiset {
				// Until it is done the view may lack rows, but holds none that upstream does not.
				_, done := backfillProgress(t, h)
				want := optest.Multiset{}
				for _, row := range s.Rows {
					if done || h.Rows[row.String()] > 0 {
						want.Add(row)
					}
				}
				if done {
					whole++
				} else {
					partial++
				}
				return want
			})
			if partial < 3 || whole < 3 {
				t.Errorf("the backfill took %d epochs, and %d followed", partial, whole)
			}
		}
	})
}

func TestBackfillReadsOneBatchWhenOverdueAndResumes(t *testing.T) {
	const rows = 3 * batch.MaxRows
	h := startBackfill(t, optest.Warm, optest.Batch(batch.Insert, 0, rows, func(i int) optest.Row { return optest.Row{optest.Int(i), types.TextValue("")} }))
	for _, step := range []struct {
		overdue bool
		rows    int
	}{{true, batch.MaxRows}, {false, rows}, {false, rows}} {
		h.Overdue = step.overdue
		h.Barrier()
		if read, done := backfillProgress(t, h); read != int64(step.rows) || len(h.Rows) != step.rows || done != (step.rows == rows) {
			t.Fatalf("%d rows are read and %d emitted, done is %t; want %d", read, len(h.Rows), done, step.rows)
		}
		h.Recover()
	}
	for row, count := range h.Rows {
		if count != 1 {
			t.Fatalf("%s was emitted %d times", row, count)
		}
	}
}
