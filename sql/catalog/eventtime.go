package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// EventTime is the WATERMARK clause of a source or a table.
type EventTime struct {
	// Column holds each row's time.
	Column int
	// Watermark is the value that a row raises the watermark to. It reads no Computed column.
	Watermark *expr.Expr
	// TTL is set for a table that deletes its rows as the watermark passes them. Its
	// dependants are not told, and keep what they have made of those.
	TTL bool `json:",omitempty"`
	// State, without a connector, holds the watermark and the rows that came late.
	State plan.TableID `json:",omitempty"`
}

// Forgets reports whether r is a table whose watermark is WITH TTL.
func (r *Relation) Forgets() bool { return r.EventTime != nil && r.EventTime.TTL }

// StreamKey returns the columns that identify a row to r's dependants. A key that a table
// has forgotten can come again, but only with a later time.
func (r *Relation) StreamKey() []int {
	key := slices.Clone(r.Key)
	if r.Forgets() && r.Keyed() && !slices.Contains(key, r.EventTime.Column) {
		key = append(key, r.EventTime.Column)
	}
	return key
}

// brokenPromise says why the dependants of a view cannot follow it to new contents that
// have the given columns, or is empty. The difference lies below any watermark.
func (c *Catalog) brokenPromise(old *Relation, columns []Column) string {
	relied := func(reader *Relation) (relied, lost bool) {
		reader.Plan.Walk(func(n *plan.Node) {
			if scan, ok := n.Op.(*plan.Scan); ok && scan.Relation == old.ID {
				for _, w := range n.Watermarks {
					relied, lost = true, lost || !columns[scan.Columns[w.Column]].Watermarked
				}
			}
		})
		return relied, lost
	}
	acts := func(r *Relation) bool { return r.Suspended == "" && r.Plan != nil && r.Plan.UsesWatermarks() }
	for _, reader := range c.Readers(old) {
		switch relied, lost := relied(reader); {
		case lost:
			return "its dependants follow a watermark that the new query lacks"
		case relied && slices.ContainsFunc(append(c.Dependants(reader), reader), acts):
			return "its dependants have closed windows by its watermark, and cannot open them again"
		}
	}
	return ""
}
