package aggregate

import (
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// A hot group of manyRows is compared with one of a hundredth of that.
var manyRows = 30_000

func TestReadsFollowTheChange(t *testing.T) {
	// The call of jsonb_object_agg has ten keys, so its result does not grow.
	const calls = "by=g min(v) count(!v) mode(v;v) percentile_cont(v,p;v) first_value(k;-v) jsonb_object_agg(k,v) var_pop(v) bit_or(k)"
	reads := func(rows int) (most int64) {
		row := func(i int) optest.Row {
			return append(ints(i, 0, i%10), types.ValueOf(types.Float64, float64(i/2)), types.ValueOf(types.Float64, 0.5))
		}
		h := start(t, optest.Warm, "id:int8 g:int8 k:int8 v:float8 p:float8", calls)
		h.PushRange(0, batch.Insert, 0, rows, row)
		h.Barrier()
		for _, op := range []batch.Op{batch.Delete, batch.Insert} {
			for _, i := range []int{0, 1, rows / 2, rows - 2, rows - 1} {
				h.Recover()
				most = max(most, h.Reads(func() {
					h.PushRange(0, op, i, i+1, row)
					h.Barrier()
				}))
			}
		}
		return most
	}
	few, many := reads(manyRows/100), reads(manyRows)
	if t.Logf("%d reads at %d rows, and %d at %d", few, manyRows/100, many, manyRows); few == 0 || many >= 3*few {
		t.Error("the reads grow with the group")
	}
}
