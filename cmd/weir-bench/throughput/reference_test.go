package throughput

import (
	"strings"
	"testing"
)

func TestOnlyTheSameRowsCompareEqual(t *testing.T) {
	for _, c := range []struct{ got, want, message string }{
		{"a b b", "a b b", ""},
		{"a b", "a b b", "weir has 2 rows and PostgreSQL 3"},
		{"a b c", "a b", "PostgreSQL: (no more rows)"},
		{"a a b", "a b b", "PostgreSQL: b"},
		{"", "", "proves nothing"},
	} {
		err := compareRows(strings.Fields(c.got), strings.Fields(c.want))
		if (err == nil) != (c.message == "") || err != nil && !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q against %q: got %v, want %q", c.got, c.want, err, c.message)
		}
	}
}
