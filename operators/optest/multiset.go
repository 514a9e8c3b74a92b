package optest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/batch"
)

// Multiset counts rows by their text, as Row.String writes it.
type Multiset map[string]int

// Add adds one row.
func (m Multiset) Add(row Row) { m[row.String()]++ }

// Apply adds the changes of b in order, and refuses to retract an absent row.
func (m Multiset) Apply(b *batch.Batch) error {
	for i, op := range b.Ops {
		row := RowOf(b, i).String()
		if op.Retracts() && m[row] == 0 {
			return fmt.Errorf("%s %s retracts a row that is not there", op, row)
		}
		if m[row] += int(op.Sign()); m[row] == 0 {
			delete(m, row)
		}
	}
	return nil
}

// Clone returns a copy.
func (m Multiset) Clone() Multiset { return maps.Clone(m) }

// Diff describes the first few rows whose count is not the wanted one. It is
// empty if there are none.
func (m Multiset) Diff(want Multiset) string {
	const shown = 20
	all := Multiset{}
	maps.Copy(all, m)
	maps.Copy(all, want)
	var lines []string
	for row := range all {
		if m[row] != want[row] {
			lines = append(lines, fmt.Sprintf("%s: have %d, want %d", row, m[row], want[row]))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines[:min(len(lines), shown)], "\n")
}

// checkShape checks what every batch must satisfy, whatever its rows.
func checkShape(b *batch.Batch) error {
	if b.Len() == 0 {
		return errors.New("an empty batch was emitted")
	}
	for i, c := range b.Columns {
		if c.Len() != b.Len() {
			return fmt.Errorf("column %d has %d rows in a batch of %d", i, c.Len(), b.Len())
		}
	}
	for i, op := range b.Ops {
		if op == batch.UpdateDelete && (i+1 == b.Len() || b.Ops[i+1] != batch.UpdateInsert) ||
			op == batch.UpdateInsert && (i == 0 || b.Ops[i-1] != batch.UpdateDelete) {
			return fmt.Errorf("%s %s lacks the other half of its update", op, RowOf(b, i))
		}
	}
	return nil
}
