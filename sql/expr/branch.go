package expr

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// connective is AND or OR. A row is decided by the first argument that has the
// decisive value. One that stays undecided is NULL if any argument was.
type connective struct {
	program  *Program
	args     []fn.Node
	decisive bool
	out      *batch.Column

	undecided []int32
	nullable  []fn.Vector
}

func (n *connective) Eval(rows []int32) (fn.Vector, error) {
	out := batch.Resize[bool](n.out, n.program.input.Len())
	for _, i := range rows {
		out[i] = n.decisive
	}
	n.nullable = n.nullable[:0]
	for _, arg := range n.args {
		v, err := arg.Eval(rows)
		if err != nil {
			return fn.Vector{}, err
		}
		if v.MayHaveNulls() {
			n.nullable = append(n.nullable, v)
		}
		n.undecided = fn.KeepWhere(n.undecided, rows, v, n.decisive, false)
		if rows = n.undecided; len(rows) == 0 {
			break
		}
	}
	for _, i := range rows {
		out[i] = !n.decisive
	}
	for _, v := range n.nullable {
		fn.CopyNulls(n.out, v, rows)
	}
	return fn.Varying(n.out), nil
}

type caseNode struct {
	args []fn.Node
	merger
}

func (n *caseNode) Eval(rows []int32) (fn.Vector, error) {
	n.start(rows)
	args := n.args
	for ; len(args) > 1 && len(rows) > 0; args = args[2:] {
		when, err := args[0].Eval(rows)
		if err != nil {
			return fn.Vector{}, err
		}
		n.taken = fn.KeepWhere(n.taken, rows, when, true, true)
		n.left = fn.KeepWhere(n.left, rows, when, true, false)
		rows = n.left
		if err := n.branch(args[1], n.taken); err != nil {
			return fn.Vector{}, err
		}
	}
	if err := n.branch(args[len(args)-1], rows); err != nil {
		return fn.Vector{}, err
	}
	return n.finish()
}

func (n *caseNode) branch(result fn.Node, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	v, err := result.Eval(rows)
	if err == nil {
		n.add(v, rows)
	}
	return err
}

type coalesceNode struct {
	args []fn.Node
	merger
}

func (n *coalesceNode) Eval(rows []int32) (fn.Vector, error) {
	n.start(rows)
	for at, arg := range n.args {
		v, err := arg.Eval(rows)
		if err != nil {
			return fn.Vector{}, err
		}
		if at == len(n.args)-1 || !v.MayHaveNulls() {
			n.add(v, rows)
			break
		}
		n.taken = fn.KeepNull(n.taken, rows, v, false)
		n.left = fn.KeepNull(n.left, rows, v, true)
		rows = n.left
		n.add(v, n.taken)
	}
	return n.finish()
}

// merger builds a column whose rows come from several vectors. Fixed-width rows
// are written as they come. The others must be appended in order, so their
// sources are noted and they are copied at the end.
type merger struct {
	program *Program
	out     *batch.Column
	rows    []int32
	sources []fn.Vector
	choices []int32 // for each row, an index into sources

	taken, left []int32 // scratch for the node
}

func (p *Program) newMerger(t types.Type) merger {
	return merger{program: p, out: p.state.NewColumn(t)}
}

func (m *merger) start(rows []int32) {
	m.rows, m.sources = rows, m.sources[:0]
	switch n := m.program.input.Len(); m.out.Type().Width() {
	case 0:
		m.out.Reset()
		m.choices = fn.Sized(m.choices, n)
	case 1:
		batch.Resize[bool](m.out, n)
	case 2:
		batch.Resize[int16](m.out, n)
	case 4:
		batch.Resize[int32](m.out, n)
	case 8:
		batch.Resize[int64](m.out, n)
	default:
		batch.Resize[types.ID](m.out, n)
	}
}

func (m *merger) add(v fn.Vector, rows []int32) {
	fn.CopyNulls(m.out, v, rows)
	switch m.out.Type().Width() {
	case 0:
		for _, i := range rows {
			m.choices[i] = int32(len(m.sources))
		}
		m.sources = append(m.sources, v)
	case 1:
		fn.Scatter[bool](m.out, v, rows)
	case 2:
		fn.Scatter[int16](m.out, v, rows)
	case 4:
		fn.Scatter[int32](m.out, v, rows)
	case 8:
		fn.Scatter[int64](m.out, v, rows)
	default:
		fn.Scatter[types.ID](m.out, v, rows)
	}
}

func (m *merger) finish() (fn.Vector, error) {
	if m.out.Type().Width() == 0 {
		for _, i := range m.rows {
			if err := m.program.state.Put(m.out, i, m.sources[m.choices[i]].At(i)); err != nil {
				return fn.Vector{}, err
			}
		}
		fn.Pad(m.out, m.program.input.Len())
	}
	return fn.Varying(m.out), nil
}
