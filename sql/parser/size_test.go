package parser

import (
	"runtime"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/heaptest"
)

func TestSizeBoundsTheTree(t *testing.T) {
	const terms, copies = 200, 10
	for _, c := range [][2]string{
		{"select 1", ",1"}, {"select a", ",a"}, {"select *", ",*"}, {"select a", "+a"}, {"select a", "::char"},
		{"select 1", ",f()"}, {"select", " union select"}, {"table t", " union table t"}, {"values (1)", ",($1)"},
		{"select 1 order by a", ",a"}, {"select 1", ",array[]"}, {"select 1", ",a like a escape a"},
		{"select 1", ",'" + strings.Repeat("long", 300) + "'"},
	} {
		sql := c[0] + strings.Repeat(c[1], terms)
		var kept []*Statement
		before := heaptest.Live()
		for range copies {
			statements, err := Parse(sql)
			if err != nil {
				t.Fatalf("%.30s: %v", sql, err)
			}
			kept = append(kept, statements...)
		}
		if each := (heaptest.Live() - before) / copies; each > kept[0].Size() {
			t.Errorf("%.30s holds %d bytes, and its size is %d", sql, each, kept[0].Size())
		}
		runtime.KeepAlive(kept)
	}
}
