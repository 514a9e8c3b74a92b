// Package eventtime holds what makes watermarks and what acts on them. It is not
// part of weir's public API.
package eventtime

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Rule computes a watermark of a node from those of its inputs.
type Rule struct{ origins []origin }

type origin struct {
	plan.Origin
	// formula is nil without an Expr.
	formula *formula
}

// NewRule compiles the origins of a watermark of n.
func NewRule(n *plan.Node, from []plan.Origin) (r Rule, err error) {
	for _, o := range from {
		compiled := origin{Origin: o}
		if o.Expr != nil {
			if compiled.formula, err = newFormula(o.Expr, []types.Type{n.Inputs[o.Input].Columns[o.Column].Type}); err != nil {
				return r, err
			}
		}
		r.origins = append(r.origins, compiled)
	}
	return r, nil
}

// Apply returns the least of the origins. One whose expression fails promises nothing.
func (r Rule) Apply(inputs []operators.Watermarks) operators.Watermark {
	least := operators.Exhausted
	for _, o := range r.origins {
		w := inputs[o.Input].Of(o.Column)
		if f := o.formula; f != nil && w != 0 {
			f.row.Reset()
			f.row.AppendValues(batch.Insert, w.Value(f.row.Columns[0].Type()))
			w = 0
			if value, err := f.program.Eval(f.row); err == nil && !value.IsNull(0) {
				w = operators.WatermarkOf(value, 0)
			}
		}
		least = min(least, w)
	}
	return least
}

// formula is an expression that is evaluated on one row at a time, and is NULL where it fails.
type formula struct {
	program *expr.Program
	reads   []int
	row     *batch.Batch
}

func newFormula(e *expr.Expr, of []types.Type) (*formula, error) {
	program, err := expr.Compile(e, func(int, error) error { return nil })
	return &formula{program: program, reads: e.Columns(), row: batch.New(of)}, err
}

// eval returns a column of one value, lent until the next call.
func (f *formula) eval(columns []*batch.Column, row int) (*batch.Column, error) {
	f.row.Ops = append(f.row.Ops[:0], batch.Insert)
	for _, c := range f.reads {
		f.row.Columns[c].Reset()
		f.row.Columns[c].AppendRow(columns[c], row)
	}
	return f.program.Eval(f.row)
}
