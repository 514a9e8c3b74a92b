package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Single returns a query of one column that fails where n has more than one row.
func (f *Flattener) Single(n *plan.Node) *plan.Node {
	if f.atMostOneRow(n) {
		return n
	}
	t := n.Columns[0].Type
	counted := plan.NewAggregate(n, &plan.Aggregate{Calls: []plan.AggregateCall{{Name: "count", Filter: -1}, {Name: "min", Args: []int{0}, Filter: -1}}}, []types.Type{types.Int64, t})
	return project(counted, []*expr.Expr{guarded(expr.Test(expr.AtMostOne, counted.Ref(0)), counted.Ref(1))}, n.Columns)
}

// atMostOneRow reports whether n can be proved never to hold two rows.
func (f *Flattener) atMostOneRow(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Values:
		return len(op.Rows) <= 1
	case *plan.Scan:
		return len(f.Catalog.Relation(op.Relation).Key) == 0
	case *plan.Aggregate:
		return len(op.Group) == 0 || f.atMostOneRow(n.Inputs[0])
	case *plan.Join:
		return op.Kind != plan.FullJoin && f.atMostOneRow(n.Inputs[0]) && (!op.Kind.Pairs() || f.atMostOneRow(n.Inputs[1]))
	case *plan.Filter:
		if scan, ok := n.Inputs[0].Op.(*plan.Scan); ok {
			return !slices.ContainsFunc(f.Catalog.Relation(scan.Relation).StreamKey(), func(k int) bool { return !fixes(op.Predicate, slices.Index(scan.Columns, k)) })
		}
		return f.atMostOneRow(n.Inputs[0])
	case *plan.TopN:
		return op.Count == 0 || op.Single() && len(op.Partition) == 0 || f.atMostOneRow(n.Inputs[0])
	case *plan.Project, *plan.Sort:
		return f.atMostOneRow(n.Inputs[0])
	}
	return false
}

// fixes reports whether a predicate lets a column have only one value.
func fixes(predicate *expr.Expr, column int) bool {
	integers := []types.Type{types.Int16, types.Int32, types.Int64}
	for _, e := range expr.Conjuncts(predicate) {
		for side := 0; side < 2 && isEquality(e); side++ {
			arg := e.Args[side]
			if arg.Kind == expr.KindCast && slices.Contains(integers, arg.Type) && slices.Contains(integers, arg.Args[0].Type) {
				arg = arg.Args[0]
			}
			if arg.Kind == expr.KindColumn && arg.Column == column && len(e.Args[1-side].Columns()) == 0 {
				return true
			}
		}
	}
	return false
}

// NeverNull reports whether an expression over n can be proved to have no NULL.
func (f *Flattener) NeverNull(n *plan.Node, e *expr.Expr) bool {
	if e.Kind != expr.KindColumn || e.Column < 0 || e.Column >= len(n.Columns) {
		return e.Kind == expr.KindConst && !e.Value.Null
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		return f.Catalog.Relation(op.Relation).Columns[op.Columns[e.Column]].NotNull
	case *plan.Project:
		return f.NeverNull(n.Inputs[0], op.Exprs[e.Column])
	case *plan.Filter:
		return f.NeverNull(n.Inputs[0], e)
	case *plan.Aggregate:
		return e.Column < len(op.Group) && f.NeverNull(n.Inputs[0], n.Inputs[0].Ref(op.Group[e.Column]))
	case *plan.Join:
		if width := len(n.Inputs[0].Columns); e.Column >= width {
			return !op.Kind.Preserves(0) && f.NeverNull(n.Inputs[1], e.Shift(-width))
		}
		return !op.Kind.Preserves(1) && f.NeverNull(n.Inputs[0], e)
	}
	return false
}
