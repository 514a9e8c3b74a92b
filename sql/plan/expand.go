package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/types"
)

// Expand repeats each row for each grouping set. Its output is the number of the
// set, then the Keys, NULL where the set lacks them, and then the whole input.
type Expand struct {
	Keys []int
	// Sets index Keys.
	Sets [][]int
}

func (*Expand) name() string { return "Expand" }

// Width returns the number of columns in front of the input's.
func (op *Expand) Width() int { return 1 + len(op.Keys) }

// NewExpand returns an Expand over in.
func NewExpand(in *Node, op *Expand) *Node {
	n := &Node{Op: op, Inputs: []*Node{in}, Columns: []types.Field{{Name: "_set", Type: types.Int32}}}
	for _, c := range op.Keys {
		n.Columns = append(n.Columns, in.Columns[c])
	}
	n.Columns = append(n.Columns, in.Columns...)
	return n
}

// Origin returns the input column that an output column always equals, or -1.
func (op *Expand) Origin(column int) int {
	switch {
	case column >= op.Width():
		return column - op.Width()
	case column == 0 || slices.ContainsFunc(op.Sets, func(set []int) bool { return !slices.Contains(set, column-1) }):
		return -1
	}
	return op.Keys[column-1]
}

func (op *Expand) describe(n *Node) string {
	return "to " + joined(op.Sets, func(_ int, set []int) string { return list(n.Columns[1:], set) })
}
