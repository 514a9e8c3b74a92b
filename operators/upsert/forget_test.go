package upsert

import (
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
)

const forgetful = "(k bigint PRIMARY KEY, at bigint, v bigint, WATERMARK FOR at AS at WITH TTL)"

func promise(h *optest.Harness, at int) {
	h.Watermarks = []operators.Watermarks{{1: operators.WatermarkAt(int64(at))}}
}

func TestAWatermarkDeletesRowsAndRetractsNone(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		r, random := declare(t, forgetful), rand.New(rand.NewPCG(1, 2))
		h := optest.Start(t, mode, build(r))
		live, times, forgotten := map[int]optest.Row{}, map[int]int{}, optest.Multiset{}
		for watermark := -40; watermark < 40; {
			b := batch.New(r.Types())
			for range random.IntN(30) {
				k, at := random.IntN(60), watermark+random.IntN(6)
				row := optest.Row{optest.Int(k), optest.Int(at), optest.Int(random.IntN(2))}
				if live[k], times[k] = row, at; random.IntN(4) > 0 {
					b.AppendValues(batch.Insert, row...)
				} else {
					b.AppendValues(batch.Delete, row...)
					delete(live, k)
				}
			}
			h.Push(0, b)
			watermark += random.IntN(3)
			promise(h, watermark)
			h.Barrier()
			want := forgotten.Clone()
			for k, row := range live {
				if want.Add(row); times[k] < watermark {
					forgotten.Add(row)
					delete(live, k)
				}
			}
			if h.Expect(want); h.Keys(rowsTable) != len(live) {
				t.Fatalf("at %d the table has %d rows, not %d", watermark, h.Keys(rowsTable), len(live))
			}
			if random.IntN(5) == 0 {
				h.Recover()
			}
		}
		promise(h, 100)
		h.Barrier()
		expectNoState(t, h)
	})
}

func TestAWatermarkReadsOnlyTheRowsThatItPasses(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		h := optest.Start(t, optest.Warm, build(declare(t, forgetful)))
		h.Meter()
		h.PushRange(0, batch.Insert, 0, rows, func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i), optest.Int(0)} })
		promise(h, 0)
		h.Barrier()
		promise(h, 10)
		return h.Reads(h.Barrier)
	})
}
