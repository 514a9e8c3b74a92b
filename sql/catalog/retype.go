package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// The bytes of a struct do not say which fields it has. So a column whose structs gain or
// lose fields is stored under a new id from then on, and what lies under its former ids is
// reshaped as it is read.

// Retyping is one such change to a column.
type Retyping struct {
	From types.Type
	// StoredAs is the id of the values that are written after it.
	StoredAs uint32
}

// retype records the change of c, a column of r, from the type that it was.
func (r *Relation) retype(c *Column, was Column) {
	c.Retypings = append(slices.Clip(was.Retypings), Retyping{was.Type, r.NextColumn})
	r.NextColumn++
	if was.Missing != nil {
		c.Missing = &types.Value{Type: c.Type, Raw: types.Reshape(nil, was.Missing.Raw, was.Type, c.Type)}
	}
}

// outlives reports whether a reader of a table's column can be given what it has always
// read, once the column has another type.
func (r *Relation) outlives(table *Relation, column int, to types.Type) bool {
	if ok, _ := types.Reshapes(table.Columns[column].Type, to); !ok || table.Kind != Table || r.Kind != MaterializedView && r.Kind != Sink {
		return false
	}
	l := loss{table: table.ID, column: column, to: to}
	l.columns(r.Plan)
	return !l.seen
}

// A loss follows the fields that a column loses up a plan. It can tell that they go unseen
// where filters and projections take only other fields from the column.
type loss struct {
	table  plan.RelationID
	column int
	to     types.Type
	seen   bool
}

// columns returns, for each column of n that would lose fields, the type that says which remain.
func (l *loss) columns(n *plan.Node) map[int]types.Type {
	var in map[int]types.Type
	for _, input := range n.Inputs {
		if lossy := l.columns(input); len(lossy) > 0 {
			in = lossy
		}
	}
	out := map[int]types.Type{}
	switch op := n.Op.(type) {
	case *plan.Scan:
		for i, c := range op.Columns {
			if op.Relation == l.table && c == l.column && loses(n.Columns[i].Type, l.to) {
				out[i] = l.to
			}
		}
	case *plan.Filter:
		l.value(op.Predicate, in)
		return in
	case *plan.Project:
		for i, e := range op.Exprs {
			if left, lossy := l.value(e, in); lossy {
				out[i] = left
			}
		}
	default:
		l.seen = l.seen || len(in) > 0
	}
	return out
}

// value is columns for one expression.
func (l *loss) value(e *expr.Expr, in map[int]types.Type) (left types.Type, lossy bool) {
	if e.Kind == expr.KindColumn {
		left, lossy = in[e.Column]
	}
	for i, arg := range e.Args {
		whole, argLossy := l.value(arg, in)
		if argLossy {
			left, lossy = e.PartOf(whole)
			l.seen = l.seen || i > 0 || !lossy
		}
	}
	return left, lossy && loses(e.Type, left)
}

func loses(from, to types.Type) bool {
	ok, lossless := types.Reshapes(from, to)
	return !ok || !lossless
}

// keepTypes has each of a plan's scans of r take the columns as they are now, and pass
// them on as they were.
func keepTypes(n *plan.Node, r *Relation) {
	for _, in := range n.Inputs {
		keepTypes(in, r)
	}
	op, ok := n.Op.(*plan.Scan)
	if !ok || op.Relation != r.ID {
		return
	}
	scan, values := *n, n.Refs()
	scan.Columns = slices.Clone(n.Columns)
	for i, c := range op.Columns {
		if now := r.Columns[c].Type; now != values[i].Type {
			scan.Columns[i].Type, values[i] = now, expr.Reshaped(expr.Column(i, now), values[i].Type)
		}
	}
	if !slices.Equal(scan.Columns, n.Columns) {
		n.Op, n.Inputs, n.Watermarks = &plan.Project{Exprs: values}, []*plan.Node{&scan}, nil
		for _, w := range scan.Watermarks {
			n.Watermarks = append(n.Watermarks, plan.Watermark{Column: w.Column, From: []plan.Origin{{Column: w.Column}}})
		}
	}
}
