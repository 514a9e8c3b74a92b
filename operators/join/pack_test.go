package join

import (
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// someday is a time whose key has as many bytes as those of this century.
const someday = 1 << 50

func appendOnly(n *plan.Node, ports ...operators.Port) *plan.Node {
	for _, in := range ports {
		n.Inputs[in].AppendOnly = true
	}
	return n
}

func TestPackedSidesAgreeWithTheirTwin(t *testing.T) {
	shapes := []struct {
		of   types.Type
		text string
	}{
		{types.Int64, "on=lk:rk"},
		{types.Int64, "bands on=lk:rk if=x-9000<=y,x+9000>y"},
		{types.Int64, "bands if=r<=x,y*1>x"},
		{types.Timestamp, "bands on=lk:rk if=x>=y"},
		{types.Timestamp, "bands if=x<y"},
	}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range allKinds {
			for j, shape := range shapes {
				t.Run(kind+" "+shape.text, func(t *testing.T) {
					random := rand.New(rand.NewPCG(uint64(i), uint64(j)))
					n := appendOnly(timed(t, shape.of, kind+" "+shape.text), [][]operators.Port{{left}, {right}, {left, right}}[(i+j)%3]...)
					draw := func() optest.Row { // over a few grains
						row := optest.Row{optest.Int(random.IntN(20) / 19), types.ValueOf(shape.of, int64(someday+random.IntN(40)*5000))}
						if i := random.IntN(40); i < len(row) {
							row[i] = types.Null(row[i].Type)
						}
						return row
					}
					h := optest.Start(t, mode, build(n))
					streams := []*optest.Stream{optest.NewStream(random, n.Inputs[0], draw), optest.NewStream(random, n.Inputs[1], draw)}
					many := 0
					if !n.Inputs[0].AppendOnly || kind != "inner" && kind != "right" {
						many = 1
					}
					h.Push(operators.Port(many), streams[many].Next(largeGroupRows+30))
					h.Push(operators.Port(1-many), streams[1-many].Next(5))
					h.Barrier()
					h.Churn(random, 6, streams, func() optest.Multiset { return twin(n, streams[0].Rows, streams[1].Rows) })
				})
			}
		}
	})
}

func TestRowsOfAGroupShareAKey(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(appendOnly(timed(t, types.Int64, "inner on=lk:rk"), left)))
	h.PushRange(left, batch.Insert, 0, 10*(packRows+1), func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i % 10), optest.Int(i)} })
	if h.Barrier(); h.Keys(leftTable) != 20 {
		t.Errorf("10 groups of a pack and a row take %d keys", h.Keys(leftTable))
	}
}

func TestRowsThatAgeWithinTheirEpochAreNotWritten(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(appendOnly(interval(t, "inner"), left)))
	h.PushRange(left, batch.Insert, 0, 1000, func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(i)} })
	promise(h, [2]int{0, 2000})
	if h.Barrier(); h.Committed.Keys != 0 {
		t.Errorf("%d keys were written", h.Committed.Keys)
	}
}

func TestAProbeOfPacksReadsWhatIsNear(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		h := optest.Start(t, optest.Warm, build(appendOnly(timed(t, types.Timestamp, "inner bands if=x>=y,x<=y"), left, right)))
		row := func(i int) optest.Row {
			return optest.Row{optest.Int(i), optest.Int(0), types.ValueOf(types.Timestamp, int64(someday+i%(1<<20)*128))}
		}
		h.Meter()
		h.PushRange(left, batch.Insert, 0, rows, row)
		h.Barrier()
		return h.Reads(func() { h.PushRange(right, batch.Insert, 5000, 5001, row) })
	})
}
