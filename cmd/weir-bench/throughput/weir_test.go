package throughput

import (
	"testing"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
)

func TestASinkMustAgreeWithTheView(t *testing.T) {
	view := report.Digest{Rows: 100, Checksum: 7}
	for _, c := range []struct {
		query string
		sink  report.Digest
		right bool
	}{
		{"q4", view, true},
		{"q4", report.Digest{Rows: 100, Checksum: 8}, false},
		{"q4", report.Digest{Rows: 101, Checksum: 7}, false},
		{"q12", report.Digest{Rows: 100}, true},
		{"q12", report.Digest{Rows: 300}, true},
		{"q12", report.Digest{Rows: 99}, false},
		{"q12", report.Digest{Rows: 301}, false},
	} {
		queries, err := nexmark.Queries(c.query)
		if err != nil {
			t.Fatal(err)
		}
		err = compareDigests(queries[0], report.Run{Usage: meter.Usage{Seconds: 15}, Digest: c.sink}, view)
		if (err == nil) != c.right {
			t.Errorf("%s with %+v: %v", c.query, c.sink, err)
		}
	}
}
