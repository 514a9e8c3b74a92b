package planner

import "github.com/weirdb/weir/sql/plan"

// pruneChangelog is prune for a Changelog. Only a Scan is narrowed, since other nodes would
// then leave out the updates that change no column that remains.
func pruneChangelog(n *plan.Node, needed []int) []int {
	width := len(n.Inputs[0].Columns)
	wanted := plan.Range(width)
	if _, stored := n.Inputs[0].Op.(*plan.Scan); stored {
		wanted = needed[:positionIn(needed)(width)]
	}
	return append(prune(n.Inputs[0], wanted), width, width+1)
}
