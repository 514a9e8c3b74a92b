package join

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

const timeColumn = 2

// interval joins the rows whose times are close, and ages both sides.
func interval(t testing.TB, kind string) *plan.Node {
	n := timed(t, types.Int64, kind+" bands on=lk:rk if=x-3<=y,x+2>y")
	op := n.Op.(*plan.Join)
	for side, band := range op.Bands {
		low := band.Limits[slices.IndexFunc(band.Limits, func(l plan.BandLimit) bool { return l.Operator[0] == '>' })]
		from := plan.Origin{Input: 1 - side, Column: timeColumn, Expr: low.Bound.Shift(-timeColumn)}
		op.Aging[side] = plan.Aging{Value: band.Value, From: []plan.Origin{from}, Index: leftIndex + plan.TableID(side)}
	}
	return n
}

func promise(h *optest.Harness, times [2]int) {
	h.Watermarks = nil
	for _, time := range times {
		h.Watermarks = append(h.Watermarks, operators.Watermarks{timeColumn: operators.WatermarkAt(int64(time))})
	}
}

// Each input's watermark moves at its own pace, so rows come, and are retracted, that
// the other's has passed.
func TestAgingChangesNoOutput(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed, kind := range slices.Concat(allKinds, allKinds) {
			t.Run(kind, func(t *testing.T) {
				random, n := rand.New(rand.NewPCG(uint64(seed), 0)), interval(t, kind)
				if seed >= len(allKinds) {
					appendOnly(n, left, right)
				}
				h := optest.Start(t, mode, build(n))
				var rows [2][]optest.Row
				var low [2]int
				for id := 0; id < 600; id++ {
					in, b := random.IntN(2), batch.New(n.Inputs[0].Types())
					open := slices.IndexFunc(rows[in], func(r optest.Row) bool {
						return r[timeColumn].Null || types.Load[int64](r[timeColumn].Raw) >= int64(low[in])
					})
					if random.IntN(4) == 0 && open >= 0 && !n.Inputs[in].AppendOnly {
						b.AppendValues(batch.Delete, rows[in][open]...)
						rows[in] = slices.Delete(rows[in], open, open+1)
					} else {
						row := optest.Row{optest.Int(id), optest.Int(random.IntN(2)), optest.Int(low[in] + random.IntN(12))}
						if random.IntN(20) == 0 {
							row[timeColumn] = types.Null(types.Int64)
						}
						b.AppendValues(batch.Insert, row...)
						rows[in] = append(rows[in], row)
					}
					if h.Push(operators.Port(in), b); id%15 != 0 {
						continue
					}
					low[in] += random.IntN(12)
					promise(h, low)
					h.Barrier()
					if h.Expect(twin(n, rows[0], rows[1])); random.IntN(4) == 0 {
						h.Recover()
					}
				}
				promise(h, [2]int{1000, 1000})
				if h.Barrier(); h.Keys(leftTable)+h.Keys(rightTable) != 0 || h.Keys(leftIndex) > storage.VnodeCount {
					t.Errorf("%d and %d rows outlast the watermarks", h.Keys(leftTable), h.Keys(rightTable))
				}
			})
		}
	})
}

func TestKeysOfOneTimeShareEntriesOfTheIndex(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(appendOnly(interval(t, "inner"), left)))
	h.PushRange(left, batch.Insert, 0, 10_000, func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i), optest.Int(10 * (i / 5000))} })
	promise(h, [2]int{0, 0})
	if h.Barrier(); h.Keys(leftTable) != 10_000 || h.Keys(leftIndex) > 1000 {
		t.Errorf("%d rows have %d entries", h.Keys(leftTable), h.Keys(leftIndex))
	}
	promise(h, [2]int{0, 10})
	if h.Barrier(); h.Keys(leftTable) != 5000 {
		t.Errorf("%d rows are kept", h.Keys(leftTable))
	}
}

func TestAgingKeepsJustWhatCanMatch(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(interval(t, "inner")))
	row := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(i)} }
	h.Meter()
	h.PushRange(left, batch.Insert, 0, 1000, row)
	h.PushRange(right, batch.Insert, 0, 1000, row)
	promise(h, [2]int{900, 800})
	if h.Barrier(); h.Keys(leftTable) != 1000-(800-2) || h.Keys(rightTable) != 1000-(900-3) {
		t.Errorf("%d and %d rows are kept", h.Keys(leftTable), h.Keys(rightTable))
	}
}

func TestAgingReadsOnlyWhatItDeletes(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		h := optest.Start(t, optest.Warm, build(interval(t, "left")))
		row := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i % 2 * i), optest.Int(i)} }
		h.Meter()
		h.PushRange(left, batch.Insert, 0, rows, row)
		flush := func(at int) {
			promise(h, [2]int{at, at})
			if err := h.Operator.Flush(h.Epoch(), h.Output); err != nil {
				t.Fatal(err)
			}
		}
		flush(rows / 2) // its deletions stay uncommitted, where reading over them counts
		return h.Reads(func() {
			h.PushRange(right, batch.Insert, rows/2, rows/2+1, row)
			flush(rows/2 + 10)
		})
	})
}
