package optest

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/plan"
)

// Order reads an ordering of the columns of n, as in a,-b. A minus is DESC.
func Order(t testing.TB, n *plan.Node, terms string) []plan.SortKey {
	t.Helper()
	var order []plan.SortKey
	for term := range strings.FieldsFuncSeq(terms, func(r rune) bool { return r == ',' }) {
		name, descending := strings.CutPrefix(term, "-")
		order = append(order, plan.SortKey{Column: Columns(t, n, name)[0], Descending: descending, NullsFirst: descending})
	}
	return order
}

// Compare orders two rows by their values, for a twin.
func Compare(a, b Row, order []plan.SortKey) int {
	for _, k := range order {
		x, y, c := a[k.Column], b[k.Column], 0
		switch {
		case x.Null && y.Null:
		case x.Null || y.Null:
			if c = 1; x.Null == k.NullsFirst {
				c = -1
			}
		default:
			if c = x.Type.Compare(x.Raw, y.Raw); k.Descending {
				c = -c
			}
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// Partitions returns the rows of a Stream by partition, each in order and then by stream key.
func Partitions(rows []Row, partition []int, order []plan.SortKey) (partitions [][]Row) {
	var by []plan.SortKey
	for _, c := range partition {
		by = append(by, plan.SortKey{Column: c})
	}
	whole := slices.Concat(by, order, []plan.SortKey{{Column: 0}})
	rows = slices.SortedFunc(slices.Values(rows), func(a, b Row) int { return Compare(a, b, whole) })
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || Compare(rows[start], rows[end], by) != 0 {
			partitions, start = append(partitions, rows[start:end]), end
		}
	}
	return partitions
}
