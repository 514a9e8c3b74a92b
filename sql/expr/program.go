package expr

import (
	"errors"
	"fmt"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// ErrSplit asks for the batch to be evaluated in smaller parts.
var ErrSplit = fn.ErrSplit

// OnFailure hears of the first function that failed on a row of the batch, once
// for each such row. If it returns nil the result of every function that failed
// is NULL; otherwise evaluation ends with that error.
type OnFailure func(row int, err error) error

// Program evaluates expressions. It keeps buffers from batch to batch, so it
// serves one goroutine.
//
// Each node is asked for a list of rows and computes those alone. CASE, AND, OR
// and COALESCE shorten the list as they go, and a call drops the rows that have
// a NULL argument, so no function sees a row on which its failure would not
// count. Results stay at their rows' positions: nothing is gathered or scattered.
type Program struct {
	exprs   []*Expr
	roots   []fn.Node
	results []*batch.Column
	fail    OnFailure

	input *batch.Batch
	// variables holds those in scope while compiling.
	variables map[int]fn.Node
	state     fn.Run
	// inflated is set once buffers may hold, or point into, a huge value.
	inflated bool
}

// Compile prepares e. If fail is nil, any failure ends evaluation.
func Compile(e *Expr, fail OnFailure) (*Program, error) { return CompileAll([]*Expr{e}, fail) }

// CompileAll prepares expressions that make up one row, and so share its limits.
func CompileAll(exprs []*Expr, fail OnFailure) (*Program, error) {
	folded := make([]*Expr, len(exprs))
	for i, e := range exprs {
		folded[i] = Fold(e)
	}
	return newProgram(folded, fail)
}

func newProgram(exprs []*Expr, fail OnFailure) (*Program, error) {
	p := &Program{exprs: exprs, fail: fail}
	if err := p.compileRoots(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) compileRoots() error {
	p.state.Tolerant = p.fail != nil
	for _, e := range p.exprs {
		root, err := p.compile(e)
		if err != nil {
			return err
		}
		if e.isConst() {
			root = repeatNode{p, *e.Value, p.state.NewColumn(e.Type)}
		}
		p.roots = append(p.roots, root)
	}
	return nil
}

func (p *Program) compile(e *Expr) (fn.Node, error) {
	if e.Kind == KindLet {
		return p.compileLet(e)
	}
	if subject, set := membership(e); set != nil {
		probe, err := p.compile(subject)
		return p.state.NewCall(set, probe), err
	}
	args := make([]fn.Node, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = p.compile(arg); err != nil {
			return nil, err
		}
	}
	switch e.Kind {
	case KindColumn:
		return columnNode{p, e.Column}, nil
	case KindVariable:
		if n := p.variables[e.Column]; n != nil {
			return n, nil
		}
	case KindConst:
		c := batch.NewColumn(e.Type)
		c.AppendValue(*e.Value)
		return fn.Repeated(c), nil
	case KindAnd, KindOr:
		return &connective{program: p, args: args, decisive: e.Kind == KindOr, out: p.state.NewColumn(e.Type)}, nil
	case KindCase:
		return &caseNode{args: args, merger: p.newMerger(e.Type)}, nil
	case KindCoalesce:
		return &coalesceNode{args: args, merger: p.newMerger(e.Type)}, nil
	case KindCall, KindCast, KindAny, KindAll, KindStruct, KindField, KindLambda:
		steps, err := e.functions()
		if err != nil {
			return nil, err
		}
		for _, f := range steps {
			args = []fn.Node{p.state.NewCall(f, args...)}
		}
		return args[0], nil
	}
	if e.Deferred() {
		return nil, errDeferred
	}
	return nil, fmt.Errorf("expression of unknown kind %q", e.Kind)
}

// Capacity returns the bytes that the program's computed columns occupy.
func (p *Program) Capacity() int { return p.state.Capacity() }

// Eval is EvalAll for a program of one expression.
func (p *Program) Eval(b *batch.Batch) (*batch.Column, error) {
	columns, err := p.EvalAll(b)
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// EvalAll returns each expression's value on each row of b, or ErrSplit. The
// columns are lent until the program next runs, and may be b's own.
func (p *Program) EvalAll(b *batch.Batch) ([]*batch.Column, error) {
	p.Shrink()
	err := p.run(b, p.state.Start(b.Len(), 0, b.Len()))
	p.input = nil
	return p.results, err
}

// Select returns the rows of b on which a boolean program is true, ascending.
// It overwrites dst and reuses its space. It does its own splitting.
func (p *Program) Select(b *batch.Batch, dst []int32) ([]int32, error) {
	return p.selectRange(b, 0, b.Len(), fn.Sized(dst, b.Len())[:0])
}

func (p *Program) selectRange(b *batch.Batch, from, to int, dst []int32) ([]int32, error) {
	rows := p.state.Start(b.Len(), from, to)
	err := p.run(b, rows)
	if err == nil {
		dst = dst[:len(dst)+len(fn.KeepWhere(dst[len(dst):], rows, fn.Varying(p.results[0]), true, true))]
	}
	p.input = nil
	p.Shrink()
	if middle := (from + to) / 2; errors.Is(err, ErrSplit) {
		if dst, err = p.selectRange(b, from, middle, dst); err == nil {
			return p.selectRange(b, middle, to, dst)
		}
	}
	return dst, err
}

// Shrink ends the loan of the last results, and lets go of the program's buffers
// if huge values inflated them. Kernels have scratch space that only they know
// of, so it builds the nodes anew.
func (p *Program) Shrink() {
	if p.inflated {
		*p = Program{exprs: p.exprs, fail: p.fail}
		if err := p.compileRoots(); err != nil {
			panic("expr: a program no longer compiles: " + err.Error())
		}
	}
}

// run computes the listed rows of p.results, and then reports their failures.
// Those wait for the end, because a run that ends in ErrSplit is run again.
func (p *Program) run(b *batch.Batch, rows []int32) error {
	p.input, p.results = b, p.results[:0]
	defer func() { p.inflated = p.Capacity() > fn.MaxBatchBytes || p.input.Size() > fn.MaxBatchBytes }()
	for _, root := range p.roots {
		v, err := root.Eval(rows)
		if err != nil {
			return err
		}
		p.results = append(p.results, v.Column)
	}
	for row, failure := range p.state.Failures {
		if failure != nil {
			if err := p.fail(row, failure); err != nil {
				return err
			}
		}
	}
	return nil
}

// repeatNode is a constant as a whole column, which it keeps between batches.
type repeatNode struct {
	program *Program
	value   types.Value
	out     *batch.Column
}

func (n repeatNode) Eval(rows []int32) (fn.Vector, error) {
	if len(rows) > 1 {
		if err := n.program.state.Spend(len(rows) * len(n.value.Raw)); err != nil {
			return fn.Vector{}, err
		}
	}
	length := n.program.input.Len()
	n.out.Truncate(min(length, n.out.Len()))
	for n.out.Len() < length {
		n.out.AppendValue(n.value)
	}
	return fn.Varying(n.out), nil
}

type columnNode struct {
	program *Program
	index   int
}

func (n columnNode) Eval([]int32) (fn.Vector, error) {
	return fn.Varying(n.program.input.Columns[n.index]), nil
}
