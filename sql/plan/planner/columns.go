package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// inline returns e, an expression over a Project, as one over the Project's input.
func inline(e *expr.Expr, project *plan.Project) *expr.Expr {
	return expr.Fold(e.Substitute(func(c int, _ types.Type) *expr.Expr { return project.Exprs[c] }))
}

// eachColumn calls visit on every reference that e makes, repeats included.
func eachColumn(e *expr.Expr, visit func(column int)) {
	e.Walk(func(e *expr.Expr) {
		if e.Kind == expr.KindColumn {
			visit(e.Column)
		}
	})
}

// trivial reports whether e costs nothing to compute.
func trivial(e *expr.Expr) bool { return e.Kind == expr.KindColumn || e.Kind == expr.KindConst }

func mapped(columns []int, to func(int) int) []int {
	var out []int
	for _, c := range columns {
		out = append(out, to(c))
	}
	return out
}

func shifted(columns []int, by int) []int { return mapped(columns, func(c int) int { return c + by }) }

// including appends to set those of columns that it lacks.
func including(set []int, columns ...int) []int {
	for _, c := range columns {
		if !slices.Contains(set, c) {
			set = append(set, c)
		}
	}
	return set
}

func within(columns, set []int) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return !slices.Contains(set, c) })
}

// leftGrew renumbers a join whose left input has gained columns after its first width.
func leftGrew(n *plan.Node, width int) {
	op := n.Op.(*plan.Join)
	to := func(c int) int {
		if c >= width {
			c += len(n.Inputs[0].Columns) - width
		}
		return c
	}
	op.Output = mapped(op.Output, to)
	op.Condition = op.Condition.Renumber(to)
}
