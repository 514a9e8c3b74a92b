package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// largestQueryTopN is the most rows that a query picks with a TopN. For more,
// sorting everything is about as fast.
const largestQueryTopN = 10_000

// useLimits replaces each TopN of a query that a Limit does better: one with no
// order, which need not read all of its input, and a large one that is sorted anyway.
func useLimits(n *plan.Node) *plan.Node {
	for i, in := range n.Inputs {
		n.Inputs[i] = useLimits(in)
	}
	top, rows := n, n
	if _, sorted := n.Op.(*plan.Sort); sorted {
		top = n.Inputs[0]
	}
	op, ok := top.Op.(*plan.TopN)
	if !ok || len(op.Partition) > 0 || op.Ties != plan.NoTies {
		return n
	}
	switch sort, sorted := n.Op.(*plan.Sort); {
	case !sorted && len(op.Order) == 0:
		rows = top.Inputs[0]
	case sorted && slices.Equal(sort.Order, op.Order) && (op.Reach() <= 0 || op.Reach() > largestQueryTopN):
		n.Inputs[0] = top.Inputs[0]
	default:
		return n
	}
	return plan.Over(rows, &plan.Limit{Offset: op.Offset, Count: op.Count})
}

// wholePartitions returns the pushDown rule of a node that works on each partition
// apart: a conjunct may pass it if it keeps or drops all the rows of one.
func wholePartitions(n *plan.Node, partition []int) func(*expr.Expr) *expr.Expr {
	uniform := func(c int) bool { return slices.Contains(partition, c) && n.Columns[c].Type.Exact() }
	return func(e *expr.Expr) *expr.Expr {
		if e.MayFail() || !reads(e, uniform) {
			return nil
		}
		return e
	}
}

// partitionedKey returns the input's key and the partition, which picks the actor:
// see joinKey.
func partitionedKey(n *plan.Node, partition []int) []int {
	return including(slices.Clone(n.Inputs[0].Key), partition...)
}

func topNKey(n *plan.Node, op *plan.TopN) {
	n.Columns, n.Key = slices.Clone(n.Inputs[0].Columns), partitionedKey(n, op.Partition)
	if op.Single() {
		n.Key = including(nil, op.Partition...)
	}
}

// orderPlaces returns the places of the columns of a partition and an order.
func orderPlaces(partition []int, order []plan.SortKey) []*int {
	places := placesOf(partition)
	for i := range order {
		places = append(places, &order[i].Column)
	}
	return places
}

// keepsFirst reports whether a TopN of a view only drops later duplicates, and
// records that. Rows tie in any order, so with none the first to arrive will do.
func keepsFirst(n *plan.Node, op *plan.TopN, c *catalog.Catalog) bool {
	in := n.Inputs[0]
	order := slices.DeleteFunc(slices.Clone(op.Order), func(k plan.SortKey) bool { return slices.Contains(op.Partition, k.Column) })
	byArrival := len(order) == 1 && !order[0].Descending && isArrival(in, order[0].Column, c)
	op.KeepFirst = in.AppendOnly && op.Single() && op.Offset == 0 && (byArrival || len(order) == 0 && len(op.Partition) > 0)
	return op.KeepFirst
}

// isArrival reports whether a column is the time at which the view read its row.
// A table's proctime() is not: a backfill meets old rows after new ones.
func isArrival(n *plan.Node, column int, c *catalog.Catalog) bool {
	switch op := n.Op.(type) {
	case *plan.SourceScan:
		return c.Relation(op.Relation).Columns[op.Columns[column]].Origin == catalog.FromClock
	case *plan.Project:
		e := op.Exprs[column]
		return e.Kind == expr.KindColumn && isArrival(n.Inputs[0], e.Column, c)
	case *plan.Filter, *plan.Union:
		return !slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return !isArrival(in, column, c) })
	}
	return false
}

// distributeTopN brings each partition to one actor. If there is only one, each
// vnode first picks its own best rows, so that the one actor sees few.
func distributeTopN(n *plan.Node, op *plan.TopN, c *catalog.Catalog) distribution {
	in := n.Inputs[0]
	if len(op.Partition) > 0 || op.Reach() <= 0 || op.KeepFirst || len(in.Key) == 0 {
		require(n, 0, op.Partition, c)
		return by(op.Partition)
	}
	where := distributeInput(n, 0, c)
	if where.is(nil) {
		return where
	}
	if !where.known || !within(where.columns, in.Key) {
		where = by(in.Key)
		exchange(n, 0, in.Key)
	}
	n.Inputs[0] = plan.Over(n.Inputs[0], &plan.TopN{Order: slices.Clone(op.Order), Count: op.Reach(), Ties: op.Ties, Spread: where.columns})
	n.Inputs[0].AppendOnly = false
	exchange(n, 0, nil)
	return by(nil)
}
