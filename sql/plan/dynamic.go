package plan

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// DynamicFilter keeps the rows of its first input for which Predicate is true,
// while the bounds that it reads move. Each further input is a scalar subquery:
// its first column is its value, which is NULL while it has no row.
type DynamicFilter struct {
	// Predicate numbers the bounds, then the columns of the first input.
	Predicate *expr.Expr
	Bounds    []Bound
	// Distribution, in a view, lists the columns whose vnode each row is in.
	Distribution []int
	// Applied holds the bounds that the output reflects.
	Applied TableID
}

// Bound is an operand of a DynamicFilter that is the same for every row.
type Bound struct {
	// Expr computes the bound. Its column 0 is now(), and i is the value of input i.
	Expr *expr.Expr
	// Value, in a view, is an expression over the first input, of the bound's
	// type. The predicate uses the bound only by comparing it with Value.
	Value *expr.Expr `json:",omitempty"`
	// Horizon is set if Expr reads now(). It has the same columns, never falls,
	// and is never above the bound, then or later.
	Horizon *expr.Expr `json:",omitempty"`
	// State holds the rows by Value.
	State TableID
}

func (*DynamicFilter) name() string { return "DynamicFilter" }

// NewDynamicFilter returns a DynamicFilter over in.
func NewDynamicFilter(in *Node, op *DynamicFilter, subqueries []*Node) *Node {
	n := Over(in, op)
	n.Inputs = append(n.Inputs, subqueries...)
	return n
}

// Reads returns the columns of the first input that the filter reads, ascending.
func (op *DynamicFilter) Reads() []int {
	var columns []int
	for _, c := range op.Predicate.Columns() {
		if c >= len(op.Bounds) {
			columns = append(columns, c-len(op.Bounds))
		}
	}
	return columns
}

// Substitute returns the filter with each column of the first input replaced.
func (op *DynamicFilter) Substitute(replace func(column int, t types.Type) *expr.Expr) *DynamicFilter {
	out, k := *op, len(op.Bounds)
	out.Predicate = op.Predicate.Substitute(func(c int, t types.Type) *expr.Expr {
		if c < k {
			return expr.Column(c, t)
		}
		return replace(c-k, t).Renumber(func(c int) int { return k + c })
	})
	out.Bounds = slices.Clone(op.Bounds)
	for i, b := range op.Bounds {
		out.Bounds[i].Value = b.Value.Substitute(replace)
	}
	return &out
}

// boundOperands names the columns that bounds read. The value of input i is $i.
func boundOperands(n *Node) []types.Field {
	operands := []types.Field{{Name: "now()"}}
	for i := 1; i < len(n.Inputs); i++ {
		operands = append(operands, types.Field{Name: fmt.Sprint("$", i)})
	}
	return operands
}

// Condition returns the predicate of the filter of node n, as SQL.
func (op *DynamicFilter) Condition(n *Node) string {
	operands := boundOperands(n)
	return format(op.Predicate.Substitute(func(c int, t types.Type) *expr.Expr {
		if c < len(op.Bounds) {
			return op.Bounds[c].Expr
		}
		return expr.Column(c-len(op.Bounds)+len(operands), t)
	}), slices.Concat(operands, n.Inputs[0].Columns))
}

func (op *DynamicFilter) describe(n *Node) string {
	text := op.Condition(n)
	for _, b := range op.Bounds {
		if b.Horizon != nil && !expr.Equal(b.Horizon, b.Expr) {
			text += " keeping from " + format(b.Horizon, boundOperands(n))
		}
	}
	return text
}
