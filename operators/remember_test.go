package operators_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

func startRemember(t *testing.T, mode optest.Mode) (*plan.Node, *optest.Harness) {
	random, err := expr.Call("random")
	if err != nil {
		t.Fatal(err)
	}
	in, op := optest.Input(t, "id:int8 v:int8"), &plan.Remember{Exprs: []*expr.Expr{random}, Distribution: []int{0}, State: 1}
	n := plan.Over(in, op)
	n.Columns = append(n.Columns, types.Field{Type: random.Type})
	return in, optest.Start(t, mode, func(env operators.Env) (operators.Operator, error) { return operators.NewRemember(env, n, op) })
}

// The harness refuses the retraction of a row that was not emitted.
func TestRememberRetractsWhatItEmitted(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		random := rand.New(rand.NewPCG(1, 2))
		in, h := startRemember(t, mode)
		stream := optest.NewStream(random, in, func() optest.Row { return optest.Row{optest.Int(random.IntN(5))} })
		for range 40 {
			h.Push(0, stream.Next(1+random.IntN(40)))
			if h.Barrier(); random.IntN(4) == 0 {
				h.Recover()
			}
		}
		values := map[string]bool{}
		for row := range h.Rows {
			values[strings.Fields(row)[2]] = true
		}
		if len(values) != len(stream.Rows) {
			t.Errorf("%d rows have %d values", len(stream.Rows), len(values))
		}
		h.Push(0, stream.Clear())
		h.Barrier()
		if h.Expect(optest.Multiset{}); h.Keys(1) > 0 {
			t.Errorf("%d keys are left", h.Keys(1))
		}
	})
}

func TestRememberReadsOnlyTheRowThatChanges(t *testing.T) {
	row := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0)} }
	optest.ExpectFlatReads(t, func(rows int) int64 {
		_, h := startRemember(t, optest.Warm)
		h.Meter()
		h.PushRange(0, batch.Insert, 0, rows, row)
		h.Barrier()
		return h.Reads(func() { h.Push(0, optest.Batch(batch.Delete, 5, 6, row)); h.Barrier() })
	})
	_, h := startRemember(t, optest.Warm)
	h.ExpectNoAllocationPerRow(0, optest.Batch(batch.Insert, 0, batch.MaxRows, row))
}
