package join

import (
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

func TestRightRowsInOrderMatchEachLeftRowOnce(t *testing.T) {
	const rows = 5000
	h := optest.Start(t, optest.Warm, build(timed(t, types.Int64, "left-asof if=x>=y")))
	row, m := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(i)} }, h.Meter()
	h.PushRange(left, batch.Insert, 0, rows, row)
	h.Barrier()
	for _, op := range []batch.Op{batch.Insert, batch.Delete} {
		m.Changes = 0
		reads := h.Reads(func() {
			h.PushRange(right, op, 0, rows, row)
			h.Barrier()
		})
		if m.Changes != 2*rows || reads > 4*rows {
			t.Errorf("%s: %d changes took %d reads", op, m.Changes, reads)
		}
	}
}
