package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

const (
	alarmsTable = 200
	timeColumn  = 2
	gap         = 5
)

// bySession returns an aggregate whose sessions close a gap behind the watermark.
func bySession(t *testing.T) *plan.Node {
	in := optest.Input(t, "id:int8 p:int8 at:int8 v:int8 append-only")
	n := declare(t, in, "by=p,at,at count(*) sum(v) max(v)")
	closed, err := expr.Call("-", expr.Column(0, types.Int64), expr.Const(optest.Int(gap)))
	if err != nil {
		t.Fatal(err)
	}
	op := n.Op.(*plan.Aggregate)
	op.Alarms, op.Session = alarmsTable, &plan.Session{Gap: optest.Int(gap), Closed: []plan.Origin{{Column: timeColumn, Expr: closed}}}
	return n
}

// sessionTwin labels each row with the times of its session, and groups by those.
func sessionTwin(t *testing.T, rows []optest.Row) optest.Multiset {
	var labelled []optest.Row
	for _, partition := range optest.Partitions(rows, []int{1}, []plan.SortKey{{Column: timeColumn}}) {
		for len(partition) > 0 {
			n := 1
			for ; n < len(partition); n++ {
				a, b := partition[n-1][timeColumn], partition[n][timeColumn]
				if a.Null != b.Null || !a.Null && uint64(types.Load[int64](b.Raw)-types.Load[int64](a.Raw)) >= gap {
					break
				}
			}
			for _, row := range partition[:n] {
				labelled = append(labelled, append(slices.Clone(row), partition[0][timeColumn], partition[n-1][timeColumn]))
			}
			partition = partition[n:]
		}
	}
	in := optest.Input(t, "id:int8 p:int8 at:int8 v:int8 first:int8 last:int8")
	return twin(t, declare(t, in, "by=p,first,last count(*) sum(v) max(v)"), labelled)
}

func watermark(h *optest.Harness, time int) {
	h.Watermarks = []operators.Watermarks{{timeColumn: operators.WatermarkAt(int64(time))}}
}

func TestSessionsAgreeWithTheirTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed := range uint64(6) {
			random, n := rand.New(rand.NewPCG(seed, 0)), bySession(t)
			stream := optest.NewStream(random, n.Inputs[0], func() optest.Row {
				row := optest.Row{optest.Int(random.IntN(2)), optest.Int(random.IntN(50<<seed) - 40), optest.Int(random.IntN(9))}
				if i := random.IntN(40); i < len(row) {
					row[i] = types.Null(types.Int64)
				} else if i < len(row)+2 {
					row[1] = optest.Int([]int{math.MinInt64, math.MaxInt64}[i%2])
				}
				return row
			})
			h := optest.Start(t, mode, build(n))
			h.Watermarks = []operators.Watermarks{nil}
			h.Churn(random, 40, []*optest.Stream{stream}, func() optest.Multiset { return sessionTwin(t, stream.Rows) })
		}
	})
}

func TestClosedSessionsLeaveTheStateAndNotTheOutput(t *testing.T) {
	random, n := rand.New(rand.NewPCG(1, 0)), bySession(t)
	h, low := optest.Start(t, optest.Warm, build(n)), 0
	stream := optest.NewStream(random, n.Inputs[0], func() optest.Row {
		return optest.Row{optest.Int(random.IntN(3)), optest.Int(low + random.IntN(3*gap)), optest.Int(1)}
	})
	for range 60 {
		h.Push(0, stream.Next(3))
		low += random.IntN(gap)
		watermark(h, low)
		h.Barrier()
		if h.Expect(sessionTwin(t, stream.Rows)); random.IntN(5) == 0 {
			h.Recover()
		}
	}
	watermark(h, low+4*gap)
	if h.Barrier(); h.Keys(groupsTable) != 0 || h.Keys(alarmsTable) > storage.VnodeCount {
		t.Errorf("%d sessions outlast the watermark", h.Keys(groupsTable))
	}
}

func TestARowReadsOnlyTheSessionsThatItJoins(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		h := optest.Start(t, optest.Warm, build(bySession(t)))
		h.Watermarks = []operators.Watermarks{nil}
		at := func(time int) optest.Row {
			return optest.Row{optest.Int(time), optest.Int(0), optest.Int(time), optest.Int(1)}
		}
		h.Meter()
		h.PushRange(0, batch.Insert, 0, rows, func(i int) optest.Row { return at(i * gap) })
		h.Barrier()
		return h.Reads(func() {
			h.PushRange(0, batch.Insert, 0, 1, func(int) optest.Row { return at(rows/2*gap + 1) })
			h.Barrier()
		})
	})
}
