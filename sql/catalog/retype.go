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
func (r *Relation) outlives(table *Relation, from, to types.Type) bool {
	_, lossless := types.Reshapes(from, to)
	return lossless && table.Kind == Table && (r.Kind == MaterializedView || r.Kind == Sink)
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
