package join

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// measures computes, for a batch of one side, what bands and aging need of its rows.
// A failure here is only noted: the condition will meet it again if it matters.
// A nil *measures has nothing to compute.
type measures struct {
	exprs   []*expr.Expr
	program *expr.Program
	values  []*batch.Column
	failed  []bool // by row
}

// arrange gives the sides their bands and their aging, and the measures for those.
func (j *Join) arrange(n *plan.Node, op *plan.Join) (err error) {
	for i, s := range j.sides {
		if op.Bands[i].Value != nil {
			s.band = newBand(op.Bands[i], s, j.sides[1-i])
		}
		if op.Aging[i].Value != nil {
			if s.aging, err = newAging(j.env, n, op.Aging[i], s); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure returns the place among the side's measures at which e will be.
func (s *side) measure(e *expr.Expr) int {
	if s.measures == nil {
		s.measures = &measures{}
	}
	s.measures.exprs = append(s.measures.exprs, e)
	return len(s.measures.exprs) - 1
}

// take measures a batch, or returns expr.ErrSplit.
func (m *measures) take(b *batch.Batch) (err error) {
	if m == nil {
		return nil
	}
	if m.program == nil {
		m.program, err = expr.CompileAll(m.exprs, func(row int, _ error) error {
			m.failed[row] = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	m.failed = append(m.failed[:0], make([]bool, b.Len())...)
	m.values, err = m.program.EvalAll(b)
	return err
}

// finish ends the use of a batch's measures.
func (m *measures) finish() {
	if m != nil {
		m.values = nil
		m.program.Shrink()
	}
}

func (m *measures) size() int {
	if m == nil || m.program == nil {
		return 0
	}
	return m.program.Capacity() + cap(m.failed)
}

func (m *measures) release() {
	if m != nil {
		*m = measures{exprs: m.exprs}
	}
}
