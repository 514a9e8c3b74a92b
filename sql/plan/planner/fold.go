package planner

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// foldConstants computes those parts of a node's expressions that read no column.
func foldConstants(n *plan.Node, poll Poll) {
	for _, place := range n.Expressions() {
		poll()
		*place = expr.Fold(*place)
	}
}
