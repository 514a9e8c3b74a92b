package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/types"
)

// The columns that a Changelog adds.
const (
	ChangelogOp    = "changelog_op"
	ChangelogRowID = "_changelog_row_id"
)

// Changelog, in a view, makes a new row of each change to its input. Its output is the
// input's columns, the kind of change, and the change's number, which is the key.
type Changelog struct {
	// Counted holds the last number.
	Counted TableID
}

func (*Changelog) name() string { return "Changelog" }

// NewChangelog returns the Changelog of in.
func NewChangelog(in *Node) *Node {
	added := []types.Field{{Name: ChangelogOp, Type: types.Int16}, {Name: ChangelogRowID, Type: types.Int64}}
	return &Node{Op: &Changelog{}, Inputs: []*Node{in}, Columns: slices.Concat(in.Columns, added)}
}
