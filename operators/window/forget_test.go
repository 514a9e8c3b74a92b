package window

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

const (
	timedInput = "id:int8 p:int8 o:int8 v:float8 padding:text"
	timeColumn = 2
	alarmTable = 2
)

// forgetful declares a Window that forgets what its calls cannot see, and partitions after a gap unless that is 0.
func forgetful(t *testing.T, declaration string, gap int) *plan.Node {
	n := declare(t, optest.Input(t, timedInput), declaration)
	op := n.Op.(*plan.Window)
	op.Forget, op.Alarms = &plan.Forget{Sight: plan.SightOf(op.Calls)}, alarmTable
	if gap > 0 {
		earlier, err := expr.Call("-", expr.Column(0, types.Int64), expr.Const(optest.Int(gap)))
		if err != nil {
			t.Fatal(err)
		}
		op.Forget.Closed = []plan.Origin{{Column: timeColumn, Expr: earlier}}
	}
	return n
}

func promise(h *optest.Harness, at int) {
	h.Watermarks = []operators.Watermarks{{timeColumn: operators.WatermarkAt(int64(at))}}
}

func timedRow(id, partition, time int) optest.Row {
	return optest.Row{optest.Int(id), optest.Int(partition), optest.Int(time), types.ValueOf(types.Float64, float64(id%7)), types.TextValue("")}
}

func storedBytes(h *optest.Harness, table plan.TableID) (n int) {
	for _, e := range h.Stored(table) {
		n += len(e.Value)
	}
	return n
}

func TestForgettingChangesNoOutput(t *testing.T) {
	const padding = 600
	for _, calls := range []string{
		"pick(v)@-1:rows,*,-1", "pick(v)@-3:rows,*,-4", "pick(v)@-2!:rows,*,-1 sum(v):rows,-4,.", "pick(v)@-1!:range,*,.",
		"avg(v):rows,-20,-1,ties max(v):rows,.,.", "pick(v)@1:rows,-3,. count(v):rows,-1,-4",
	} {
		t.Run(calls, func(t *testing.T) {
			optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
				n, random := forgetful(t, "per=p by=o "+calls, 0), rand.New(rand.NewPCG(1, 2))
				h, ids, behind := optest.Start(t, mode, build(n)), 0, 0
				var rows []optest.Row
				for watermark := -30; watermark < 30; {
					b := batch.New(n.Inputs[0].Types())
					for range random.IntN(30) {
						if i := len(rows) - 1 - random.IntN(40); i >= 0 && types.Load[int64](rows[i][timeColumn].Raw) >= int64(watermark) {
							b.AppendValues(batch.Delete, rows[i]...)
							rows = slices.Delete(rows, i, i+1)
						}
						ids++
						row := timedRow(ids, random.IntN(2), watermark+random.IntN(8))
						if row[4] = types.TextValue(strings.Repeat("x", padding)); random.IntN(3) == 0 {
							row[3] = types.Null(types.Float64)
						}
						b.AppendValues(batch.Insert, row...)
						rows = append(rows, row)
					}
					h.Push(0, b)
					watermark += random.IntN(4)
					promise(h, watermark-behind)
					h.Barrier()
					if behind = 0; random.IntN(5) == 0 {
						h.Recover()
						behind = random.IntN(9) // a watermark may start lower than it was
					}
					h.Expect(expected(n.Op.(*plan.Window), rows))
				}
				promise(h, 100)
				h.Barrier()
				if kept := storedBytes(h, stateTable) / padding; kept > 50 || len(rows) < 200 || storedBytes(h, alarmTable) > 0 {
					t.Errorf("%d of %d rows are kept, and %d bytes of alarms", kept, len(rows), storedBytes(h, alarmTable))
				}
			})
		})
	}
}

func TestAPartitionGoesOnceTheGapHasPassed(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(forgetful(t, "per=p by=o count(v):rows,*,*", 5)))
	step := func(watermark, partitions int, rows ...optest.Row) {
		t.Helper()
		if len(rows) > 0 {
			h.Push(0, optest.Batch(batch.Insert, 0, len(rows), func(i int) optest.Row { return rows[i] }))
		}
		promise(h, watermark)
		h.Barrier()
		if h.Recover(); h.Keys(stateTable) != partitions {
			t.Fatalf("at %d there are %d partitions, not %d", watermark, h.Keys(stateTable), partitions)
		}
	}
	step(10, 2, timedRow(1, 1, 10), timedRow(2, 2, 10))
	step(15, 2, timedRow(3, 2, 14))
	step(16, 1)
	step(19, 1)
	step(20, 0)
	step(90, 0, timedRow(4, 3, 20))
	if len(h.Rows) != 4 || storedBytes(h, alarmTable) > 0 {
		t.Errorf("the output is %v, and alarms take %d bytes", h.Rows, storedBytes(h, alarmTable))
	}
}

// The window is that of a GAP_FILL, and the rows are all in one series or each in its own.
func TestForgettingReadsOnlyWhatIsPassed(t *testing.T) {
	for name, spread := range map[string]int{"one partition": 0, "many partitions": 1} {
		t.Run(name, func(t *testing.T) {
			optest.ExpectFlatReads(t, func(rows int) int64 {
				h := optest.Start(t, optest.Warm, build(forgetful(t, "per=p by=o pick(o)@-1:rows,*,-1", 0)))
				row := func(i int) optest.Row { return timedRow(i, i*spread, i) }
				h.Meter()
				h.PushRange(0, batch.Insert, 0, rows, row)
				promise(h, 0)
				h.Barrier()
				return h.Reads(func() {
					h.Push(0, optest.Batch(batch.Delete, rows/2, rows/2+1, row))
					promise(h, 10)
					h.Barrier()
				})
			})
		})
	}
}
