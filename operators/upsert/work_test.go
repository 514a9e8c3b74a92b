package upsert

import (
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
)

func TestReadsFollowTheChange(t *testing.T) {
	for _, definition := range []string{"(k bigint PRIMARY KEY, v bigint, gone bool)", expiring} {
		t.Run(definition, func(t *testing.T) {
			optest.ExpectFlatReads(t, func(rows int) (reads int64) {
				h := optest.Start(t, optest.Warm, build(declare(t, definition)))
				h.Meter()
				for first := 0; first < rows; first += batch.MaxRows {
					h.Push(0, keys(first, min(batch.MaxRows, rows-first), 1, false))
				}
				h.Barrier()
				h.Recover()
				for version, key := range []int{0, 0, 0, rows / 2, rows - 1, rows} {
					reads += h.Reads(func() {
						h.Push(0, keys(key, 1, int64(2+version), version == 1))
						h.Barrier()
					})
				}
				return reads
			})
		})
	}
}
