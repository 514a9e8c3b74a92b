package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
)

// deriveWatermarks says of every node of a view how watermarks pass through it, and
// by which its state expires. Relation finds what the leaves read.
func deriveWatermarks(n *plan.Node, relation func(plan.RelationID) *catalog.Relation) {
	for _, in := range n.Inputs {
		deriveWatermarks(in, relation)
	}
	n.Watermarks, n.Expiry = nil, nil
	if op, ok := n.Op.(*plan.Join); ok {
		op.Aging = [2]plan.Aging{}
	}
	read := func(id plan.RelationID, columns []int) {
		for i, c := range columns {
			if relation(id).Columns[c].Watermarked {
				n.Watermarks = append(n.Watermarks, plan.Watermark{Column: i})
			}
		}
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		read(op.Relation, op.Columns)
	case *plan.SourceScan:
		read(op.Relation, op.Columns)
	case *plan.Writes:
		read(op.Relation, plan.Range(len(n.Columns)))
	default:
		if slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return len(in.Watermarks) > 0 }) {
			passWatermarks(n)
		}
	}
}

// passWatermarks is deriveWatermarks for a node whose inputs are done.
func passWatermarks(n *plan.Node) {
	for c := range n.Columns {
		if from := originsOf(n, c); hasAll(n, from) && plan.CanHaveWatermark(n.Columns[c].Type) {
			n.Watermarks = append(n.Watermarks, plan.Watermark{Column: c, From: from})
		}
	}
	for at, from := range stateKey(n) {
		if hasAll(n, from) {
			n.Expiry = &plan.Watermark{Column: at, From: from}
			return
		}
	}
	if op, ok := n.Op.(*plan.Join); ok {
		deriveAging(n, op)
	}
}

func hasAll(n *plan.Node, from []plan.Origin) bool {
	return len(from) > 0 && !slices.ContainsFunc(from, func(o plan.Origin) bool { return !n.Inputs[o.Input].HasWatermark(o.Column) })
}

// stateKey returns the input columns behind each part of the key by which n groups its state.
func stateKey(n *plan.Node) (parts [][]plan.Origin) {
	var columns []int
	switch op := n.Op.(type) {
	case *plan.Aggregate:
		if op.Until != nil {
			return append(make([][]plan.Origin, *op.Until), same(op.Group[*op.Until]))
		}
		if op.Session == nil {
			columns = op.Group
		}
	case *plan.TopN:
		columns = op.Partition
	case *plan.Window:
		columns = op.Partition
	case *plan.Join:
		for k := 0; k < len(op.Keys[0]) && !op.Kind.Temporal(); k++ {
			parts = append(parts, []plan.Origin{{Input: 0, Column: op.Keys[0][k]}, {Input: 1, Column: op.Keys[1][k]}})
		}
	}
	for _, c := range columns {
		parts = append(parts, same(c))
	}
	return parts
}

func same(column int) []plan.Origin { return []plan.Origin{{Column: column}} }

// originsOf returns the input columns that bound every change to column c of n from
// below, whether or not they have watermarks. It returns none if a change to n's
// inputs can reach rows with any value there.
func originsOf(n *plan.Node, c int) (from []plan.Origin) {
	in := n.Inputs[0]
	switch op := n.Op.(type) {
	case *plan.Filter, *plan.Exchange, *plan.Union, *plan.Materialize, *shareDraft:
		for i := range n.Inputs {
			from = append(from, plan.Origin{Input: i, Column: c})
		}
	case *plan.Project:
		return rising(op.Exprs[c])
	case *plan.Unnest:
		if c < len(op.Keep) {
			return same(op.Keep[c])
		}
		// The members of a series that rises are at least its first. NULLs would pad it beside another.
		if s := op.Sets[0]; c == len(op.Keep) && len(op.Sets) == 1 && !op.Outer && len(s.Args) > 1 && isForward(in, s.Args[2]) {
			return same(s.Args[0])
		}
	case *plan.Expand:
		if origin := op.Origin(c); origin >= 0 {
			return same(origin)
		}
	case *plan.PartialAggregate:
		if slices.Contains(op.Group, c) {
			return same(op.Columns[c])
		}
	case *plan.Aggregate:
		if op.Session != nil && c == len(op.Group)-1 {
			return sessionsClosed(n, op)
		} else if c < copied(op) && op.Until != nil {
			return functionOf(in, op.Group[c], op.Group[*op.Until])
		} else if c < copied(op) {
			return same(op.Group[c])
		}
	case *plan.TopN:
		if op.KeepFirst || slices.Contains(op.Partition, c) {
			return same(c)
		}
	case *plan.Window:
		return windowOrigins(n, op, c)
	case *plan.Join:
		return joinOrigins(n, op, c)
	case *plan.Changelog, *plan.Remember:
		if c < len(in.Columns) {
			return same(c)
		}
	case *plan.Hold:
		return functionOf(in, c, op.Column)
	}
	return from
}

// copied returns how many columns of an Aggregate's output are as they were in its input.
func copied(op *plan.Aggregate) int {
	if op.Session != nil {
		return len(op.Partition())
	}
	return len(op.Group)
}

// behind returns the origin of a column of in, less a distance.
func behind(in *plan.Node, column int, distance *types.Value) []plan.Origin {
	earlier, err := expr.Call("-", in.Ref(column), expr.Const(*distance))
	if err != nil {
		return nil
	}
	return rising(earlier)
}

// rising returns the origin of an expression of one column that never falls as that grows.
func rising(e *expr.Expr) []plan.Origin {
	columns := e.Columns()
	if len(columns) != 1 || e.Volatile() {
		return nil
	}
	if e.Kind == expr.KindColumn {
		return same(e.Column)
	}
	low := bounds.Horizon(e.Renumber(func(int) int { return 0 }))
	if low == nil {
		return nil
	}
	return []plan.Origin{{Column: columns[0], Expr: low}}
}

// isForward reports whether a column of n is a constant step above zero.
func isForward(n *plan.Node, column int) bool {
	_, step := definition(n, column)
	if step.Kind != expr.KindConst || step.Value.Null {
		return false
	}
	if step.Type == types.Interval {
		s := types.Load[types.Span](step.Value.Raw)
		return min(int64(s.Months), int64(s.Days), s.Micros) >= 0
	}
	return bounds.IsPositive(step)
}

// base is a column that is not known to be a function of another.
type base struct {
	node   *plan.Node
	column int
}

// definition returns column c of n as an expression whose column 0 is a base. Two columns
// of n with the same base are, in each row, functions of one value.
func definition(n *plan.Node, c int) (base, *expr.Expr) {
	switch op := n.Op.(type) {
	case *plan.Filter, *plan.Exchange, *plan.Hold, *plan.DynamicFilter, *shareDraft:
		return definition(n.Inputs[0], c)
	case *plan.Window, *plan.TopN:
		if c < len(n.Inputs[0].Columns) {
			return definition(n.Inputs[0], c)
		}
	case *plan.PartialAggregate:
		if slices.Contains(op.Group, c) {
			return definition(n.Inputs[0], op.Columns[c])
		}
	case *plan.Aggregate:
		if c < copied(op) {
			return definition(n.Inputs[0], op.Group[c])
		}
	case *plan.Project:
		var reads []int
		eachColumn(op.Exprs[c], func(column int) { reads = append(reads, column) })
		if len(reads) == 0 {
			return base{}, op.Exprs[c]
		}
		if len(reads) == 1 { // with more, a stack of Projects would double the result at each
			b, e := definition(n.Inputs[0], reads[0])
			return b, op.Exprs[c].Substitute(func(int, types.Type) *expr.Expr { return e })
		}
	}
	return base{n, c}, expr.Column(0, n.Columns[c].Type)
}

// functionOf returns the origin of column c of n, if in every row it is a rising
// function of another column, as window_end is of window_start.
func functionOf(n *plan.Node, c, other int) []plan.Origin {
	from, e := definition(n, c)
	otherFrom, part := definition(n, other)
	const marker = 1 // any column but the base's
	e = e.Replace(func(e *expr.Expr) *expr.Expr {
		if expr.Equal(e, part) {
			return expr.Column(marker, e.Type)
		}
		return nil
	})
	if from != otherFrom || !slices.Equal(e.Columns(), []int{marker}) {
		return nil
	}
	return rising(e.Renumber(func(int) int { return other }))
}
