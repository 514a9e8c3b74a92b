package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/plan"
)

// prune drops the columns of n that are neither needed nor in its key, as far
// as its operation allows. It returns the old numbers of those that remain, ascending.
func prune(n *plan.Node, needed []int) []int {
	kept := sorted(slices.Concat(needed, n.Key))
	switch op := n.Op.(type) {
	case *plan.Scan:
		op.Columns = pick(op.Columns, kept)
	case *plan.SourceScan:
		op.Columns = pick(op.Columns, kept)
	case *plan.Clock, *plan.SystemScan, *plan.Recursion, *plan.LastRound:
		kept = plan.Range(len(n.Columns))
	case *plan.Values:
		for i, row := range op.Rows {
			op.Rows[i] = pick(row, kept[:len(kept)-1])
		}
	case *plan.Project:
		op.Exprs = pick(op.Exprs, kept)
		pruneInput(n, nil)
	case *plan.Filter, *plan.Limit:
		kept = pruneInput(n, kept)
	case *plan.DynamicFilter:
		kept = pruneDynamicFilter(n, op, kept)
	case *plan.Sort:
		kept = narrowInput(n, 0, kept, orderPlaces(nil, op.Order))
	case *plan.Window:
		kept = pruneWindow(n, op, kept)
	case *plan.Changelog:
		kept = pruneChangelog(n, kept)
	case *plan.TopN:
		kept = narrowInput(n, 0, kept, orderPlaces(op.Partition, op.Order))
	case *plan.Expand:
		kept = pruneExpand(n, op, kept)
	case *plan.Aggregate:
		op.Calls = pick(op.Calls, shifted(kept[len(op.Group):], -len(op.Group)))
		narrowInput(n, 0, nil, op.Places())
	case *shareDraft:
		kept = pruneShare(n, op, kept)
	case *plan.Unnest:
		kept = pruneUnnest(n, op, kept)
	case *plan.Union:
		for i := range n.Inputs {
			narrowInput(n, i, kept, nil)
		}
	case *plan.Join:
		op.Output = pick(op.Output, kept)
		pruneJoinInputs(n)
	}
	n.Columns, n.Key = pick(n.Columns, kept), mapped(n.Key, positionIn(kept))
	return kept
}

// pruneInput prunes the one input of n to needed and what n's expressions read.
func pruneInput(n *plan.Node, needed []int) []int {
	for _, place := range n.Expressions() {
		needed = append(needed, (*place).Columns()...)
	}
	kept := prune(n.Inputs[0], needed)
	for _, place := range n.Expressions() {
		*place = (*place).Renumber(positionIn(kept))
	}
	return kept
}

// narrowInput leaves an input with just its key, needed, and the columns at
// places, which it renumbers. It serves nodes that store or exchange their
// input, for which a spare column costs more than a Project.
func narrowInput(n *plan.Node, i int, needed []int, places []*int) []int {
	needed = slices.Concat(needed, n.Inputs[i].Key)
	for _, c := range places {
		needed = append(needed, *c)
	}
	needed = sorted(needed)
	in := n.Inputs[i]
	kept := prune(in, needed)
	if len(kept) > len(needed) {
		columns := mapped(needed, positionIn(kept))
		key := mapped(in.Key, positionIn(columns))
		in = plan.Pick(in, columns)
		in.Key = key
	}
	n.Inputs[i] = in
	for _, c := range places {
		*c = positionIn(needed)(*c)
	}
	return needed
}

func pruneJoinInputs(n *plan.Node) {
	op := n.Op.(*plan.Join)
	used := sorted(slices.Concat(op.Output, op.Condition.Columns()))
	width := len(n.Inputs[0].Columns)
	split, _ := slices.BinarySearch(used, width)
	left := narrowInput(n, 0, used[:split], placesOf(op.Keys[0]))
	right := narrowInput(n, 1, shifted(used[split:], -width), placesOf(op.Keys[1]))
	to := positionIn(slices.Concat(left, shifted(right, width)))
	op.Output = mapped(op.Output, to)
	op.Condition = op.Condition.Renumber(to)
}

func sorted(columns []int) []int {
	slices.Sort(columns)
	return slices.Compact(columns)
}

// positionIn returns the map from a column to its place in an ascending list.
func positionIn(kept []int) func(int) int {
	return func(c int) int {
		i, _ := slices.BinarySearch(kept, c)
		return i
	}
}

func pick[T any](items []T, indexes []int) []T {
	out := make([]T, len(indexes))
	for i, index := range indexes {
		out[i] = items[index]
	}
	return out
}

func placesOf(columns []int) []*int {
	places := make([]*int, len(columns))
	for i := range columns {
		places[i] = &columns[i]
	}
	return places
}
