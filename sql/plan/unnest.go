package plan

import (
	"fmt"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Unnest emits a row for each member of an input row's Sets, which advance in step
// and are NULL once they have ended. Its output is the Keep columns, a column per
// set, and the member's number from 1, which completes the key.
type Unnest struct {
	Keep []int
	Sets []Set
	// Outer keeps a row whose sets are empty, with NULL for all that follows Keep.
	Outer bool `json:",omitempty"`
	// Panes tells the planner that the one set is the windows of a HOP: it has several
	// members for every row, and many rows have the same arguments.
	Panes bool `json:"-"`
}

// Set is the elements of an array, at the depth that its column's type says, or a series.
type Set struct {
	// Args are input columns: the array, or the series' first value, last value and step.
	Args []int
	// Next adds column 1, the step, to column 0. A series of integers has none.
	Next *expr.Expr `json:",omitempty"`
	// Open leaves out the last value.
	Open bool `json:",omitempty"`
}

// OrdinalName names the last column of an Unnest.
const OrdinalName = "ordinality"

func (*Unnest) name() string { return "Unnest" }

// NewUnnest returns an Unnest whose sets have members of the given types.
func NewUnnest(in *Node, op *Unnest, members []types.Type) *Node {
	n := &Node{Op: op, Inputs: []*Node{in}}
	for _, c := range op.Keep {
		n.Columns = append(n.Columns, in.Columns[c])
	}
	for i, s := range op.Sets {
		n.Columns = append(n.Columns, types.Field{Name: shorten(s.format(in.Columns)), Type: members[i]})
	}
	n.Columns = append(n.Columns, types.Field{Name: OrdinalName, Type: types.Int64})
	return n
}

func (s Set) format(input []types.Field) string {
	switch {
	case len(s.Args) == 1:
		return "unnest" + list(input, s.Args)
	case s.Open:
		return "range" + list(input, s.Args)
	}
	return "generate_series" + list(input, s.Args)
}

func (op *Unnest) describe(input []types.Field) string {
	text := fmt.Sprint(joined(op.Sets, func(_ int, s Set) string { return s.format(input) }), " with ", list(input, op.Keep))
	if op.Outer {
		return "outer " + text
	}
	return text
}
