package operators

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

// Project computes each output column from the input's:
//
//	out = { (e1(r), ..., en(r)) : r in input }
//
// Expressions are deterministic, so a retraction recomputes the very row that
// was emitted. A column that is passed through is shared, not copied. An update
// that leaves the output as it was is dropped, or a join would repeat it for every match.
type Project struct {
	*Buffers
	exprs *Expression
	out   batch.Batch
	// changed lists the rows that are left of a batch with idle updates, and kept holds them.
	changed []int32
	kept    *batch.Batch
}

// NewProject returns the operator of a Project node.
func NewProject(env Env, op *plan.Project) (*Project, error) {
	exprs, err := env.CompileAll(op.Exprs)
	if err != nil {
		return nil, err
	}
	var of []types.Type
	for _, e := range op.Exprs {
		of = append(of, e.Type)
	}
	p := &Project{exprs: exprs, kept: batch.New(of)}
	p.Buffers = env.Buffers(func() int { return p.exprs.Capacity() + p.kept.Capacity() }, func() {
		p.exprs, p.kept = env.Recompile(op.Exprs...), batch.New(of)
	})
	return p, nil
}

// Push implements Operator.
func (p *Project) Push(_ Port, b *batch.Batch, out Output) error {
	defer p.Charge()
	return p.exprs.Each(b, func(part *batch.Batch, values []*batch.Column) error {
		p.out = batch.Batch{Ops: part.Ops, Columns: values}
		err := p.emitChanged(out)
		p.out = batch.Batch{} // it would keep huge values alive
		return err
	})
}

func (p *Project) emitChanged(out Output) error {
	b := &p.out
	if !slices.Contains(b.Ops, batch.UpdateDelete) {
		return out.Emit(b)
	}
	p.changed = p.changed[:0]
	for row := 0; row < b.Len(); row++ {
		if b.Ops[row] == batch.UpdateDelete && !slices.ContainsFunc(b.Columns, func(c *batch.Column) bool { return !c.Same(row, row+1) }) {
			row++
		} else {
			p.changed = append(p.changed, int32(row))
		}
	}
	return emitRows(b, p.changed, p.kept, out)
}

// Recompile is CompileAll for expressions that have compiled before. It is how an
// operator lets go of their buffers.
func (env Env) Recompile(exprs ...*expr.Expr) *Expression {
	x, err := env.CompileAll(exprs)
	if err != nil {
		panic("operators: an expression no longer compiles: " + err.Error())
	}
	return x
}

// Err returns what Interrupted does, or nil if that is not set.
func (env Env) Err() error {
	if env.Interrupted == nil {
		return nil
	}
	return env.Interrupted()
}

// Capacity returns the bytes that the expression's buffers occupy.
func (x *Expression) Capacity() int { return x.program.Capacity() }

// inflated is more than batches of ordinary rows make of an operator's buffers.
const inflated = 8 * batch.MaxBytes

// Buffers accounts for the memory that an operator reuses from batch to batch,
// and has it replaced when the budget is short or a huge value has inflated it.
// An operator that embeds one needs no Flush or Close of its own.
type Buffers struct {
	account *budget.Account
	size    func() int
	renew   func()
}

// Buffers opens an account for the buffers that size measures and renew replaces.
func (env Env) Buffers(size func() int, renew func()) *Buffers {
	return &Buffers{account: env.State.Account(budget.Flight), size: size, renew: renew}
}

// Charge brings the budget up to date. The buffers must hold nothing that is needed.
func (b *Buffers) Charge() {
	if !b.account.Keep(int64(b.size())) {
		b.release()
	}
}

// Flush is Charge at a barrier, when inflated buffers go even if there is room.
// Doing that after each batch would make a stream of wide rows allocate for each.
func (b *Buffers) Flush(Epoch, Output) error {
	if b.size() > inflated {
		b.release()
	} else {
		b.Charge()
	}
	return nil
}

func (b *Buffers) release() {
	b.renew()
	b.account.Set(int64(b.size()))
}

// Close returns the buffers' memory to the budget.
func (b *Buffers) Close() { b.account.Close() }
