package plan

import "github.com/weirdb/weir/sql/expr"

// Remember, in a view, adds to each row the values of volatile expressions, and stores them
// for the row's retraction.
type Remember struct {
	Exprs []*expr.Expr
	// Distribution lists the columns that pick a row's vnode.
	Distribution []int
	State        TableID
}

func (*Remember) name() string { return "Remember" }

func (op *Remember) describe(n *Node) string {
	return joined(op.Exprs, func(_ int, e *expr.Expr) string { return format(e, n.Inputs[0].Columns) })
}
