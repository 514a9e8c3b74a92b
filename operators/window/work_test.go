package window

import (
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

const sparseInput = "id:int8 day:int8 v:int8 rare:int8"

// sparse has three days, values that repeat, and a column that only its first row has.
func sparse(rows int) func(i int) optest.Row {
	return func(i int) optest.Row {
		row := optest.Row{optest.Int(i), optest.Int(3 * i / rows), optest.Int(i % 100), types.Null(types.Int64)}
		if i == 0 {
			row[3] = optest.Int(1)
		}
		return row
	}
}

// Each case takes a row out and puts it back, at a place where few others depend on it.
func TestReadsFollowTheChange(t *testing.T) {
	const first, middle, last = 0, 1, 2
	for _, c := range []struct {
		declaration string
		places      []int
	}{
		{"by=id row_number() sum(v):rows,*,. avg(v):range,*,. count(v):range,-9999999,.", []int{last}},
		{"by=day rank() dense_rank() max(v):range,*,.", []int{last}},
		{"by=id min(v):rows,.,* pick(rare)@-1!:rows,*,. pick(v)@-2:rows,*,-1 pick(v)@2:rows,1,* sum(v):groups,-3,3,current", []int{middle, last}},
		{"by=id max(v):rows,*,* sum(v):rows,*,. ntile()@2", []int{middle}},
		{"by=-id sum(v):rows,*,. rank()", []int{first}},
	} {
		t.Run(c.declaration, func(t *testing.T) {
			optest.ExpectFlatReads(t, func(rows int) (reads int64) {
				h := start(t, optest.Warm, sparseInput, c.declaration)
				meter := h.Meter()
				h.PushRange(0, batch.Insert, 0, rows, sparse(rows))
				h.Barrier()
				h.Recover()
				for _, place := range c.places {
					i := [...]int{0, rows / 2, rows - 1}[place]
					for _, op := range []batch.Op{batch.Delete, batch.Insert} {
						reads += h.Reads(func() { h.Push(0, optest.Batch(op, i, i+1, sparse(rows))); h.Barrier() })
					}
				}
				if meter.Net != rows || meter.Changes > rows+200 {
					t.Errorf("%d changes leave %d of %d rows", meter.Changes, meter.Net, rows)
				}
				return reads
			})
		})
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	const rows = 20 * batch.MaxRows
	for _, declaration := range []string{"per=v by=id rank() sum(v):rows,*,. max(v):range,-500,. pick(v)@-1:rows,*,-1", "per=id row_number()"} {
		start(t, optest.Warm, sparseInput, declaration).ExpectNoAllocationInEpoch(rows, sparse(rows))
	}
}

func TestHugePartitionStaysInTheBudget(t *testing.T) {
	const rows = 80_000
	h := start(t, optest.Mode{Memory: 32 << 20}, sparseInput, "by=v row_number() sum(id):rows,*,*")
	meter := h.Meter()
	h.PushRange(0, batch.Insert, 1, rows, sparse(rows))
	h.Barrier()
	h.PushRange(0, batch.Insert, 0, 1, sparse(rows))
	h.Barrier()
	if meter.Net != rows || meter.Changes != 3*rows-2 || h.Held() > 3<<20 {
		t.Errorf("%d changes leave %d rows, and the operator holds %d bytes", meter.Changes, meter.Net, h.Held())
	}
	h.ExpectAccounted()
}
