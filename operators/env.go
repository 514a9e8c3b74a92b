package operators

import (
	"errors"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// Env is what an operator is given by the actor or the query that runs it.
type Env struct {
	State *storage.Shard
	// Now returns now() while an epoch is under way: no less than the Now of the
	// epoch before, and no more than its own.
	Now func() int64
	// Epoch returns the epoch that is under way. It is nil in a query.
	Epoch func() barrier.Epoch
	// Fail hears of an expression that failed on a row with the given op. If it
	// returns nil the value is NULL and the work goes on, as a view's must.
	Fail func(op batch.Op, err error) error
	// Interrupted, if set, returns an error once the work is no longer wanted. An
	// Emit notices that by itself; a long loop that emits nothing has to ask.
	Interrupted func() error
}

// Expression is a compiled expression that reports its failures to an Env.
type Expression struct {
	program *expr.Program
	ops     []batch.Op // of the batch in hand
}

// Compile prepares e for evaluation.
func (env Env) Compile(e *expr.Expr) (*Expression, error) { return env.CompileAll([]*expr.Expr{e}) }

// CompileAll prepares expressions that are evaluated together, by Each.
func (env Env) CompileAll(exprs []*expr.Expr) (*Expression, error) {
	x := &Expression{}
	var err error
	x.program, err = expr.CompileAll(exprs, func(row int, err error) error { return env.Fail(x.ops[row], err) })
	return x, err
}

// Eval returns the value for each row of b, lent until the next call. Several
// rows with huge values get expr.ErrSplit, which Each deals with.
func (x *Expression) Eval(b *batch.Batch) (*batch.Column, error) {
	x.ops = b.Ops
	return x.program.Eval(b)
}

// Each lends use the rows of b with their values. That is one call, unless the
// values are huge: then b is halved until they fit, and an update may be parted
// into a delete and an insert.
func (x *Expression) Each(b *batch.Batch, use func(part *batch.Batch, values []*batch.Column) error) error {
	defer x.program.Shrink()
	x.ops = b.Ops
	values, err := x.program.EvalAll(b)
	if err == nil {
		return use(b, values)
	}
	if !errors.Is(err, expr.ErrSplit) {
		return err
	}
	if err := x.Each(b.Part(0, b.Len()/2), use); err != nil {
		return err
	}
	return x.Each(b.Part(b.Len()/2, b.Len()), use)
}

// Select reuses dst to list the rows of b for which the value is true.
func (x *Expression) Select(b *batch.Batch, dst []int32) ([]int32, error) {
	x.ops = b.Ops
	return x.program.Select(b, dst[:0])
}

// Drain emits the rows that b holds, if any, and empties it.
func Drain(b *batch.Batch, out Output) error {
	if b.Len() == 0 {
		return nil
	}
	defer b.Reset()
	return out.Emit(b)
}

// DrainFull is Drain for a batch that is being filled: it waits until b is full.
func DrainFull(b *batch.Batch, out Output) error {
	if !b.Full() {
		return nil
	}
	return Drain(b, out)
}

// emitRows emits the listed rows of b, which ascend, by way of spare unless they
// are all of it.
func emitRows(b *batch.Batch, rows []int32, spare *batch.Batch, out Output) error {
	if len(rows) == b.Len() {
		return out.Emit(b)
	}
	spare.AppendRows(b, rows)
	return Drain(spare, out)
}

// stateless is embedded by operators that owe nothing at a barrier.
type stateless struct{}

func (stateless) Flush(Epoch, Output) error { return nil }
func (stateless) Close()                    {}
