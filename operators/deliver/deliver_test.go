package deliver

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// The table's key is the second column, and the stream key the first.
const declaration = "id:int8 key:int8 value:int8"

func start(t *testing.T, mode optest.Mode, op *plan.Deliver) (*plan.Node, *optest.Harness) {
	in := optest.Input(t, declaration)
	op.Totals = 1
	n := &plan.Node{Op: op, Inputs: []*plan.Node{in}, Columns: in.Columns, AppendOnly: op.Forced}
	return in, optest.Start(t, mode, func(env operators.Env) (operators.Operator, error) { return New(env, n, op), nil })
}

// requests has a harness list its output, which is no stream of changes.
func requests(h *optest.Harness) *[]string {
	var lines []string
	h.Output = operators.OutputFunc(func(b *batch.Batch) error {
		lines = slices.AppendSeq(lines, optest.Lines(b))
		return nil
	})
	return &lines
}

// expected compares the input before and after an epoch. Of a delete only the key counts.
func expected(before, after []optest.Row) optest.Multiset {
	had, has := optest.Multiset{}, optest.Multiset{}
	for _, row := range before {
		had.Add(row)
	}
	for _, row := range after {
		has.Add(row)
	}
	lacks := func(rows optest.Multiset, row optest.Row) bool { return !row[1].Null && rows[row.String()] == 0 }
	want, written := optest.Multiset{}, map[string]bool{}
	for _, row := range after {
		if lacks(had, row) {
			want["+ "+row.String()], written[row[1].String()] = 1, true
		}
	}
	for _, row := range before {
		if lacks(has, row) && !written[row[1].String()] {
			want["- "+row[1].String()] = 1
		}
	}
	return want
}

func TestAgreesWithItsTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		random := rand.New(rand.NewPCG(1, 2))
		in, h := start(t, mode, &plan.Deliver{Target: []int{1}, NotNull: []int{1}})
		stream := optest.NewStream(random, in, func() optest.Row {
			if random.IntN(10) == 0 {
				return optest.Row{types.Null(types.Int64), optest.Int(0)}
			}
			return optest.Row{optest.Int(random.IntN(12)), optest.Int(random.IntN(2))}
		})
		for range 80 {
			before, lines := slices.Clone(stream.Rows), requests(h)
			b := stream.Next(1 + random.IntN(60))
			if h.Push(0, b); random.IntN(5) == 0 {
				h.Recover() // and the same changes come again
				h.Push(0, b)
			}
			h.Barrier()
			got := optest.Multiset{}
			for _, line := range *lines {
				if words := strings.Fields(line); words[0] == "-" {
					line = "- " + words[2]
				}
				got[line]++
			}
			if diff := got.Diff(expected(before, stream.Rows)); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestForcedInsertsAreAllKeptAndInOrder(t *testing.T) {
	for _, c := range []struct {
		target []int
		want   []string
	}{
		{nil, []string{"+ 2 7 1", "+ 1 7 2", "+ 1 7 3"}},
		{[]int{1}, []string{"+ 1 7 2", "+ 1 7 3", "+ 2 7 1"}},
	} {
		in, h := start(t, optest.Warm, &plan.Deliver{Target: c.target, Forced: true})
		lines := requests(h)
		h.Push(0, optest.Parse(t, in.Types(), "+ 2 7 1", "+ 1 7 2", "U- 1 7 2", "U+ 1 7 3", "- 2 7 1"))
		if h.Barrier(); !slices.Equal(*lines, c.want) {
			t.Errorf("with key %v: %q", c.target, *lines)
		}
	}
}

func hotKey(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(i)} }

func TestReadsFollowTheChange(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		_, h := start(t, optest.Mode{Memory: 32 << 20}, &plan.Deliver{Target: []int{1}})
		meter := h.Meter()
		h.PushRange(0, batch.Insert, 0, rows, hotKey)
		h.Barrier()
		reads := h.Reads(func() { h.Push(0, optest.Batch(batch.Delete, 0, 1, hotKey)); h.Barrier() })
		if meter.Changes != rows+1 {
			t.Errorf("%d rows and a delete make %d requests", rows, meter.Changes)
		}
		return reads
	})
}

func TestNoAllocationPerRow(t *testing.T) {
	_, h := start(t, optest.Warm, &plan.Deliver{Target: []int{2}, NotNull: []int{2}})
	h.ExpectNoAllocationInEpoch(20*batch.MaxRows, hotKey)
}
