package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// rankings gives the ties of the TopN that keeps the rows of low rank.
var rankings = map[string]plan.Ties{plan.RowNumber: plan.NoTies, plan.Rank: plan.WithTies, plan.DenseRank: plan.DenseTies}

// limitWindow puts a TopN below a Window if conjuncts bound one of its ranks, and
// returns the conjuncts that are still needed. If every call is then 1, it makes a
// Project of the Window.
func limitWindow(n *plan.Node, op *plan.Window, conjuncts []*expr.Expr) []*expr.Expr {
	if slices.ContainsFunc(op.Calls, looksAhead) {
		return conjuncts
	}
	width := len(n.Inputs[0].Columns)
	var top *plan.TopN
	chosen, implied := -1, false
	for i, e := range conjuncts {
		column, most, exact := upperBound(e)
		if column < width {
			continue
		}
		if ties, ranks := rankings[op.Calls[column-width].Name]; ranks && (top == nil || most < top.Count) {
			top = &plan.TopN{Partition: slices.Clone(op.Partition), Order: slices.Clone(op.Order), Count: most, Ties: ties}
			chosen, implied = i, exact
		}
	}
	if top == nil {
		return conjuncts
	}
	n.Inputs[0] = plan.Over(n.Inputs[0], top)
	varies := func(c plan.WindowCall) bool {
		ties, ranks := rankings[c.Name]
		return !ranks || ties == plan.NoTies && top.Ties != plan.NoTies
	}
	if top.Count == 1 && !slices.ContainsFunc(op.Calls, varies) {
		ones := plan.Pick(n.Inputs[0], plan.Range(width))
		for _, f := range n.Columns[width:] {
			ones.Add(f.Name, expr.Const(types.ValueOf(types.Int64, int64(1))))
		}
		*n = *ones
	}
	if implied {
		return slices.Delete(slices.Clone(conjuncts), chosen, chosen+1)
	}
	return conjuncts
}

// mostNumbered is the most rows that a TopN numbers itself. It visits them all after any change.
const mostNumbered = 256

// numberTopN leaves row_number() to the TopN below a Window that computes nothing else,
// which spares a second copy of the rows.
func numberTopN(n *plan.Node) {
	op, ok := n.Op.(*plan.Window)
	if !ok || len(op.Calls) != 1 || op.Calls[0].Name != plan.RowNumber {
		return
	}
	in := n.Inputs[0]
	top, ok := in.Op.(*plan.TopN)
	if ok && top.Ties == plan.NoTies && top.Offset == 0 && top.Count > 1 && top.Count <= mostNumbered &&
		slices.Equal(top.Partition, op.Partition) && slices.Equal(top.Order, op.Order) {
		top.Numbered, n.Op, n.Inputs = true, top, in.Inputs
	}
}

// looksAhead reports whether a call's value may depend on the rows after the current one.
func looksAhead(c plan.WindowCall) bool {
	if _, ranks := rankings[c.Name]; ranks {
		return false
	}
	end := c.Frame.End
	return c.Frame.Unit != plan.RowsFrame || end.Unbounded || end.Offset != nil && !end.Preceding
}

// upperBound returns the most that e allows a positive bigint column to be, and
// whether it says nothing else. The column is -1 if e is no such comparison.
func upperBound(e *expr.Expr) (column int, most int64, exact bool) {
	if e.Kind != expr.KindCall || len(e.Args) != 2 {
		return -1, 0, false
	}
	for i, below := range []string{"<", ">"} {
		rank, limit := e.Args[i], e.Args[1-i]
		if rank.Kind != expr.KindColumn || rank.Type != types.Int64 || limit.Kind != expr.KindConst || limit.Type != types.Int64 || limit.Value.Null {
			continue
		}
		switch most = max(types.Load[int64](limit.Value.Raw), 0); e.Name {
		case below:
			return rank.Column, max(most-1, 0), true
		case below + "=", "=":
			return rank.Column, most, e.Name != "="
		}
	}
	return -1, 0, false
}

// dropUnreadWindows replaces each Window of which no call is read. That must come before
// keys are derived: a Window adds its partition to the key, and only its operator parts
// an update that changes those columns. Pruning a copy of the plan tells which they are.
func dropUnreadWindows(root *plan.Node, c *catalog.Catalog, poll Poll) {
	windows := func(root *plan.Node) (nodes []*plan.Node, ops []*plan.Window) {
		root.Walk(func(n *plan.Node) {
			if op, ok := n.Op.(*plan.Window); ok {
				nodes, ops = append(nodes, n), append(ops, op)
			}
		})
		return nodes, ops
	}
	for nodes, _ := windows(root); len(nodes) > 0; nodes, _ = windows(root) {
		trial := root.Clone()
		_, pruned := windows(trial)
		deriveKeys(trial, c, poll)
		prune(trial, plan.Range(len(trial.Columns)))
		i := slices.IndexFunc(pruned, func(op *plan.Window) bool { return len(op.Calls) == 0 })
		if i < 0 {
			return
		}
		in := nodes[i].Inputs[0]
		nulls := plan.Pick(in, plan.Range(len(in.Columns)))
		for _, f := range nodes[i].Columns[len(in.Columns):] {
			nulls.Add(f.Name, expr.Const(types.Null(f.Type)))
		}
		*nodes[i] = *nulls
	}
}

// pruneWindow is prune for a Window. With no call left, it becomes a Project.
func pruneWindow(n *plan.Node, op *plan.Window, needed []int) []int {
	width := len(n.Inputs[0].Columns)
	split, _ := slices.BinarySearch(needed, width)
	if split == len(needed) {
		op.Calls = nil
		n.Op = plan.Pick(n.Inputs[0], needed).Op
		pruneInput(n, nil)
		return needed
	}
	op.Calls = pick(op.Calls, shifted(needed[split:], -width))
	places := orderPlaces(op.Partition, op.Order)
	for i := range op.Calls {
		places = append(places, op.Calls[i].Places()...)
	}
	return slices.Concat(narrowInput(n, 0, needed[:split], places), needed[split:])
}
