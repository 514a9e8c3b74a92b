package plan

import (
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Seek limits a query's Scan to parts of a key: the relation's own, or an index's. It
// may be ignored, for the predicate that it came from stays in the plan. Each value
// has the type of its key column.
type Seek struct {
	// Index is 0 for the relation's own key.
	Index RelationID `json:",omitempty"`
	// Lookup is set if the index lacks some of the columns, so that each row is then
	// read from the relation.
	Lookup bool `json:",omitempty"`
	// Equal lists the values that each leading column may have, NULL among them.
	Equal [][]types.Value
	// Low and High, either of which may be nil, bound the next column.
	Low, High *Edge `json:",omitempty"`
}

// Edge is one end of a range of values. It is not NULL, and the range holds no NULL.
type Edge struct {
	Value     types.Value
	Inclusive bool
}

// maxExplained is how many of a column's values a plan shows.
const maxExplained = 8

func (s *Seek) describe(relation func(RelationID) string) string {
	text := func(_ int, v types.Value) string { return format(expr.Const(v), nil) }
	var parts, edges []string
	for _, values := range s.Equal {
		switch {
		case len(values) == 1:
			parts = append(parts, text(0, values[0]))
		case len(values) > maxExplained:
			parts = append(parts, "IN "+strings.TrimSuffix(joined(values[:maxExplained], text), ")")+", ...)")
		default:
			parts = append(parts, "IN "+joined(values, text))
		}
	}
	for i, edge := range []*Edge{s.Low, s.High} {
		if edge == nil {
			continue
		}
		operator := []string{">", "<"}[i]
		if edge.Inclusive {
			operator += "="
		}
		edges = append(edges, operator+" "+text(0, edge.Value))
	}
	if len(edges) > 0 {
		parts = append(parts, strings.Join(edges, " AND "))
	}
	key := " at key (" + strings.Join(parts, ", ") + ")"
	if s.Index != 0 {
		key = " using " + relation(s.Index) + key
	}
	if s.Lookup {
		key += " with lookup"
	}
	return key
}
