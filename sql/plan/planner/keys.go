package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// deriveKeys gives every node its stream key. A node that would drop a column
// of its key gains it at the end, so that no column moves.
func deriveKeys(n *plan.Node, c *catalog.Catalog, poll Poll) {
	widths := make([]int, len(n.Inputs))
	for i, in := range n.Inputs {
		widths[i] = len(in.Columns)
		deriveKeys(in, c, poll)
	}
	poll()
	switch op := n.Op.(type) {
	case *plan.Scan:
		n.Key = c.Relation(op.Relation).StreamKey()
	case *plan.SourceScan:
		n.Key = slices.Clone(c.Relation(op.Relation).Key)
	case *plan.Values, *plan.SystemScan, *plan.Recursion, *plan.LastRound:
		n.Key = []int{len(n.Columns)}
		n.Columns = append(n.Columns, types.Field{Name: rowIDName, Type: types.RowID})
	case *plan.Clock: // one row needs none
	case *plan.Project:
		n.Key = mapped(n.Inputs[0].Key, func(k int) int { return n.Ensure(n.Inputs[0].Ref(k)) })
	case *plan.Expand:
		expandKey(n, op)
	case *plan.Aggregate:
		n.Key = plan.Range(len(op.Group))
	case *plan.Join:
		joinKey(n, widths[0])
	case *plan.Unnest:
		unnestKey(n, op)
	case *plan.TopN:
		topNKey(n, op)
	case *plan.Window:
		appendingKey(n, widths[0], partitionedKey(n, op.Partition))
	case *plan.Changelog:
		appendingKey(n, widths[0], []int{len(n.Inputs[0].Columns) + 1})
	case *plan.Union:
		unionKey(n)
	default:
		n.Columns, n.Key = slices.Clone(n.Inputs[0].Columns), slices.Clone(n.Inputs[0].Key)
	}
}

// joinKey keys a join by both inputs' keys and by the columns that pick its
// actor. Without the latter, a row whose join columns change would leave one
// actor and enter another under the same key, in no certain order. A right
// input that matches once, as by its whole key, adds nothing to the left one's.
func joinKey(n *plan.Node, leftWidth int) {
	op := n.Op.(*plan.Join)
	if !op.Kind.Pairs() && !within(n.Inputs[1].Key, op.Keys[1]) {
		distinctMatches(n, op, leftWidth)
	}
	var marker []int
	if op.Kind == plan.FullJoin {
		// An unmatched left row and an unmatched right row may both have keys
		// that are all NULL. This column is NULL only for the right one.
		in := n.Inputs[0]
		marked := plan.Pick(in, plan.Range(len(in.Columns)))
		marked.Key = slices.Clone(in.Key)
		marker = []int{marked.Add("_left", expr.Const(types.ValueOf(types.Bool, true)))}
		n.Inputs[0] = marked
	}
	leftGrew(n, leftWidth)

	left, right := n.Inputs[0], n.Inputs[1]
	key := slices.Clone(left.Key)
	if matchesOnce := op.Kind.AsOf() || within(right.Key, op.Keys[1]); op.Kind.Preserves(1) || op.Kind.Pairs() && !matchesOnce {
		key = append(key, shifted(right.Key, len(left.Columns))...)
	}
	if op.Kind != plan.RightJoin {
		key = including(key, op.Keys[0]...)
	}
	if op.Kind.Preserves(1) {
		key = including(key, shifted(op.Keys[1], len(left.Columns))...)
	}
	key = including(key, marker...)

	op.Output = including(op.Output, key...)
	input := slices.Concat(left.Columns, right.Columns)
	for _, c := range op.Output[len(n.Columns):] {
		n.Columns = append(n.Columns, input[c])
	}
	n.Key = mapped(key, func(c int) int { return slices.Index(op.Output, c) })
}

// appendingKey completes the key of a node whose output is its input's columns and then its
// own. The input had width columns. If it has gained some, which moves the node's own, the
// node goes below a Project that moves them back.
func appendingKey(n *plan.Node, width int, key []int) {
	in := n.Inputs[0]
	n.Columns, n.Key = slices.Concat(in.Columns, n.Columns[width:]), key
	if width == len(in.Columns) {
		return
	}
	lower, all := *n, plan.Range(len(n.Columns))
	columns := slices.Concat(all[:width], all[len(in.Columns):], all[width:len(in.Columns)])
	*n = *plan.Pick(&lower, columns)
	n.Key = mapped(key, func(c int) int { return slices.Index(columns, c) })
}

// unionKey keys a union by a branch number and by slots that hold the branches'
// keys. Branches share slots of the same type, and fill the others with NULL.
func unionKey(n *plan.Node) {
	visible := plan.Range(len(n.Columns))
	n.Columns = append(n.Columns, types.Field{Name: "_branch", Type: types.Int32})
	firstSlot := len(n.Columns)
	slots := make([][]int, len(n.Inputs)) // where each column of each branch's key goes
	for i, in := range n.Inputs {
		for _, k := range in.Key {
			slot := firstSlot
			for slot < len(n.Columns) && (n.Columns[slot].Type != in.Columns[k].Type || slices.Contains(slots[i], slot)) {
				slot++
			}
			if slot == len(n.Columns) {
				n.Columns = append(n.Columns, in.Columns[k])
			}
			slots[i] = append(slots[i], slot)
		}
	}
	n.Key = plan.Range(len(n.Columns))[len(visible):]
	for i, in := range n.Inputs {
		branch := plan.Pick(in, visible)
		branch.Add("_branch", expr.Const(types.ValueOf(types.Int32, int32(i))))
		for slot := firstSlot; slot < len(n.Columns); slot++ {
			e := expr.Const(types.Null(n.Columns[slot].Type))
			if k := slices.Index(slots[i], slot); k >= 0 {
				e = in.Ref(in.Key[k])
			}
			branch.Add(n.Columns[slot].Name, e)
		}
		branch.Key = slots[i]
		n.Inputs[i] = branch
	}
}
