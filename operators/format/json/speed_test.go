package json

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
)

// A topic that mixes three shapes, each with a third of the columns.
const mixedSchema = `kind int4, order_id int8, customer int8, amount int8, channel text, url text, placed_at timestamp, note text,
	item_id int8, title text, description text, list_price numeric, stock int4, listed_at timestamp, expires timestamptz, weight float8, remark text,
	user_id int8, name text, email_address text, phone text, city text, active bool, joined_at timestamp, bio text`

func mixedRecords() [][]byte {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(n int) string { return strings.Repeat("lorem ipsum ", 20)[:n/2+random.IntN(n)] }
	records := make([][]byte, batch.MaxRows)
	for i := range records {
		id, at := random.IntN(1e7), fmt.Sprintf("2025-03-%02d 12:%02d:07.%03d", 1+i%28, i%60, i%1000)
		switch random.IntN(3) {
		case 0:
			records[i] = fmt.Appendf(nil, `{"kind":0,"order_id":%d,"customer":%d,"amount":%d,"channel":%q,"url":%q,"placed_at":%q,"note":%q}`,
				id, id/7, id%9999, text(8), text(50), at, text(60))
		case 1:
			records[i] = fmt.Appendf(nil, `{"kind":1,"item_id":%d,"title":%q,"description":%q,"list_price":%d.99,"stock":%d,"listed_at":%q,"expires":"%sZ","weight":1.25,"remark":%q}`,
				id, text(12), text(30), id%500, i, at, at, text(16))
		default:
			records[i] = fmt.Appendf(nil, `{"kind":2,"user_id":%d,"name":%q,"email_address":%q,"phone":%q,"city":%q,"active":true,"joined_at":%q,"bio":%q}`,
				id, text(12), text(20), text(12), text(10), at, text(50))
		}
	}
	return records
}

func (h *harness) decodeBatch(records [][]byte) {
	for _, c := range h.columns {
		if c != nil {
			c.Reset()
		}
	}
	for _, record := range records {
		if err := h.decoder.Decode(record, h.columns); err != nil {
			h.t.Fatal(err)
		}
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	check := func(h *harness, records ...[]byte) {
		h.decodeBatch(records)
		if n := testing.AllocsPerRun(5, func() { h.decodeBatch(records) }); n > 0 {
			t.Errorf("%v allocations for a batch that starts with %s", n, records[0])
		}
	}
	check(newHarness(t, mixedSchema, ""), mixedRecords()...)
	for _, c := range acceptedValues {
		record := fmt.Appendf(nil, `{ "extra": [1, {"a": "\n"}], "V": %s }`, c.json)
		check(newHarness(t, "v "+c.column, ""), record)
		check(newHarness(t, "v "+c.column, "").unused(), record)
	}
}

func BenchmarkMixedShapes(b *testing.B) {
	records, size := mixedRecords(), 0
	for _, record := range records {
		size += len(record)
	}
	for _, used := range []int{25, 4} {
		b.Run(fmt.Sprint(used, " columns used"), func(b *testing.B) {
			h := newHarness(b, mixedSchema, "")
			clear(h.columns[used:])
			for b.Loop() {
				h.decodeBatch(records)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/record")
			b.ReportMetric(float64(size/len(records)), "bytes/record")
		})
	}
}
