package plan

import (
	"reflect"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Over returns a node that has the columns and the properties of its input.
func Over(in *Node, op Op) *Node {
	return &Node{Op: op, Inputs: []*Node{in}, Columns: slices.Clone(in.Columns), Key: slices.Clone(in.Key), AppendOnly: in.AppendOnly}
}

// NewProject returns a Project of no columns yet.
func NewProject(in *Node) *Node {
	return &Node{Op: &Project{}, Inputs: []*Node{in}, AppendOnly: in.AppendOnly}
}

// Add appends a column to a Project, and returns its index.
func (n *Node) Add(name string, e *expr.Expr) int {
	op := n.Op.(*Project)
	op.Exprs = append(op.Exprs, e)
	n.Columns = append(n.Columns, types.Field{Name: name, Type: e.Type})
	return len(n.Columns) - 1
}

// Ensure returns the column of a Project that computes e, which it adds if
// there is none. A new column is named after e.
func (n *Node) Ensure(e *expr.Expr) int {
	if i := slices.IndexFunc(n.Op.(*Project).Exprs, func(x *expr.Expr) bool { return expr.Equal(x, e) }); i >= 0 {
		return i
	}
	return n.Add(Label(e, n.Inputs[0].Columns), e)
}

// Pick returns a Project of some of the columns of in.
func Pick(in *Node, columns []int) *Node {
	n := NewProject(in)
	for _, c := range columns {
		n.Add(in.Columns[c].Name, in.Ref(c))
	}
	return n
}

// NewJoin returns a Join that has no keys yet and outputs every column that it can.
func NewJoin(kind JoinKind, left, right *Node, condition *expr.Expr) *Node {
	columns := slices.Concat(left.Columns, right.Columns)
	if !kind.Pairs() {
		columns = columns[:len(left.Columns):len(left.Columns)]
	}
	return &Node{Op: &Join{Kind: kind, Condition: condition, Output: Range(len(columns))}, Inputs: []*Node{left, right}, Columns: columns}
}

// Ref returns an expression that reads one of the node's columns.
func (n *Node) Ref(column int) *expr.Expr { return expr.Column(column, n.Columns[column].Type) }

// Refs returns an expression for each of the node's columns.
func (n *Node) Refs() []*expr.Expr {
	refs := make([]*expr.Expr, len(n.Columns))
	for i := range refs {
		refs[i] = n.Ref(i)
	}
	return refs
}

// Narrow returns a node that has only the first columns of n.
func (n *Node) Narrow(width int) *Node {
	if len(n.Columns) == width {
		return n
	}
	return Pick(n, Range(width))
}

// OneRow returns a node of one row and no columns.
func OneRow() *Node { return &Node{Op: &Values{Rows: [][]*expr.Expr{{}}}} }

// Distinct returns the rows of in, once each. It must have a column.
func Distinct(in *Node) *Node {
	return NewAggregate(in, &Aggregate{Group: Range(len(in.Columns))}, nil)
}

// Range returns the columns from 0 to n-1.
func Range(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// Expressions returns the place of every expression in the node's operation, but
// for the Value and Horizon of a Bound and a join's Bands and Aging, which repeat parts of the others.
func (n *Node) Expressions() []**expr.Expr {
	var places []**expr.Expr
	add := func(list []*expr.Expr) {
		for i := range list {
			places = append(places, &list[i])
		}
	}
	switch op := n.Op.(type) {
	case *Values:
		for _, row := range op.Rows {
			add(row)
		}
	case *Project:
		add(op.Exprs)
	case *Filter:
		places = append(places, &op.Predicate)
	case *DynamicFilter:
		places = append(places, &op.Predicate)
		for i := range op.Bounds {
			places = append(places, &op.Bounds[i].Expr)
		}
	case *Join:
		if op.Condition != nil {
			places = append(places, &op.Condition)
		}
	}
	return places
}

// Computes reports whether any expression of n, or of a node below it, matches.
func (n *Node) Computes(match func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(n.Expressions(), func(e **expr.Expr) bool { return match(*e) }) ||
		slices.ContainsFunc(n.Inputs, func(in *Node) bool { return in.Computes(match) })
}

// Clone returns a copy of the plan that shares only its expressions and watermarks with n.
func (n *Node) Clone() *Node {
	c := &Node{Op: blank(n.Op), Columns: slices.Clone(n.Columns), Key: slices.Clone(n.Key), AppendOnly: n.AppendOnly, Watermarks: n.Watermarks, Expiry: n.Expiry}
	reflect.ValueOf(c.Op).Elem().Set(reflect.ValueOf(n.Op).Elem())
	unshare(reflect.ValueOf(c.Op).Elem())
	for _, in := range n.Inputs {
		c.Inputs = append(c.Inputs, in.Clone())
	}
	return c
}

// unshare replaces the slices in v, as far as the first pointer, with copies.
func unshare(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	}
}
