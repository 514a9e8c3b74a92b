// Package dynamic maintains filters whose bounds move, with the clock or with a
// scalar subquery. It is not part of weir's public API.
package dynamic

import (
	"bytes"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Filter keeps the rows that pass a predicate whose bounds change over time:
//
//	out = { r in input : p(r, b1, ..., bk) }
//
// where p uses each bound only to compare it with one value of the row.
//
// Arrivals are tested against the bounds last applied. Flush then moves one
// bound at a time. Only a row whose value lies between the old bound and the new
// can be affected, so it streams those, tests each under both, and emits the
// difference. Applying each new bound at once would scan the same range many
// times in an epoch.
//
// State: for each bound an index of the rows, and the bounds last applied. In a
// query the bounds have no values and are flushed before any row comes, so no
// row is stored.
type Filter struct {
	env operators.Env
	// quiet ignores failures, for rows that have been through env once.
	quiet     operators.Env
	predicate *expr.Expr
	// test is the predicate under the applied bounds, or nil until it is needed.
	test   *operators.Expression
	bounds []*bound

	now        int64
	subqueries []scalar
	// operands is one row: now(), then the value of each subquery.
	operands *batch.Batch

	applied *storage.Table
	// touched holds the vnodes whose record in applied is out of date.
	touched storage.Vnodes

	hasher  *codec.Hasher
	rows    codec.Rows
	scanned *batch.Batch
	out     *batch.Batch
	passed  [2][]int32
	changed []int32
}

// bound is one bound as it was last applied.
type bound struct {
	value   types.Value
	compute *operators.Expression
	horizon *operators.Expression // nil unless the bound follows the clock
	index   *index                // nil in a query
}

// New returns the operator of a DynamicFilter node.
func New(env operators.Env, n *plan.Node, op *plan.DynamicFilter) (*Filter, error) {
	f := &Filter{
		env: env, quiet: env, predicate: op.Predicate, applied: env.State.Table(op.Applied),
		hasher: codec.NewHasher(op.Distribution), rows: codec.WholeRows(n.Types()),
		scanned: batch.New(n.Types()), out: batch.New(n.Types()),
	}
	f.quiet.Fail = func(batch.Op, error) error { return nil }
	operands := []types.Type{types.Timestamptz}
	for _, in := range n.Inputs[1:] {
		operands = append(operands, in.Columns[0].Type)
		f.subqueries = append(f.subqueries, scalar{})
	}
	f.operands = batch.New(operands)
	for _, spec := range op.Bounds {
		b, err := f.newBound(n, spec)
		if err != nil {
			return nil, err
		}
		f.bounds = append(f.bounds, b)
	}
	if f.inQuery() {
		return f, nil
	}
	return f, f.restore()
}

func (f *Filter) inQuery() bool { return f.bounds[0].index == nil }

func (f *Filter) newBound(n *plan.Node, spec plan.Bound) (b *bound, err error) {
	b = &bound{value: types.Null(spec.Expr.Type)}
	if b.compute, err = f.env.Compile(spec.Expr); err != nil {
		return nil, err
	}
	if spec.Horizon != nil {
		if b.horizon, err = f.quiet.Compile(spec.Horizon); err != nil {
			return nil, err
		}
	}
	if spec.Value != nil {
		b.index, err = newIndex(f.quiet, n, spec)
	}
	return b, err
}

// Push implements operators.Operator.
func (f *Filter) Push(in operators.Port, b *batch.Batch, out operators.Output) (err error) {
	if in > 0 {
		f.subqueries[in-1].apply(b)
		f.touched = f.env.State.Vnodes()
		return nil
	}
	if err := f.store(b); err != nil {
		return err
	}
	if f.test == nil {
		if f.test, err = f.compile(f.env, nil, types.Value{}); err != nil {
			return err
		}
	}
	if f.changed, err = f.test.Select(b, f.changed); err != nil {
		return err
	}
	if len(f.changed) == b.Len() {
		return out.Emit(b)
	}
	f.out.AppendRows(b, f.changed)
	return operators.Drain(f.out, out)
}

func (f *Filter) store(b *batch.Batch) error {
	if f.inQuery() {
		return nil
	}
	hashes := f.hasher.Hash(b)
	for _, hash := range hashes {
		f.touched |= 1 << storage.VnodeOf(hash)
	}
	for _, bound := range f.bounds {
		if err := bound.index.apply(b, hashes); err != nil {
			return err
		}
	}
	return nil
}

// compile returns the predicate under the applied bounds, but with one of them,
// which may be nil, at another value.
func (f *Filter) compile(env operators.Env, moved *bound, to types.Value) (*operators.Expression, error) {
	return env.Compile(f.predicate.Substitute(func(c int, t types.Type) *expr.Expr {
		switch {
		case c >= len(f.bounds):
			return expr.Column(c-len(f.bounds), t)
		case f.bounds[c] == moved:
			return expr.Const(to)
		}
		return expr.Const(f.bounds[c].value)
	}))
}

// Flush implements operators.Operator.
func (f *Filter) Flush(e operators.Epoch, out operators.Output) error {
	ticked, changed := e.Now > f.now, false
	f.now = max(f.now, e.Now)
	for _, s := range f.subqueries {
		changed = changed || s.changed
	}
	if err := f.gatherOperands(); err != nil {
		return err
	}
	for _, b := range f.bounds {
		if b.horizon != nil && ticked || b.horizon == nil && changed {
			if err := f.advance(b, out); err != nil {
				return err
			}
		}
	}
	return f.save(e.ID)
}

func (f *Filter) gatherOperands() error {
	f.operands.Reset()
	f.operands.Ops = append(f.operands.Ops, batch.Insert)
	batch.Append(f.operands.Columns[0], f.now)
	for i := range f.subqueries {
		if err := f.subqueries[i].settle(f.operands.Columns[i+1]); err != nil {
			return err
		}
	}
	return nil
}

// evaluate computes the bound, and its horizon or NULL.
func (b *bound) evaluate(operands *batch.Batch) (value, horizon types.Value, err error) {
	c, err := b.compute.Eval(operands)
	if err != nil {
		return value, horizon, err
	}
	if value = c.Value(0); b.horizon == nil {
		return value, types.Null(value.Type), nil
	}
	if c, err = b.horizon.Eval(operands); err != nil {
		return value, horizon, err
	}
	return value, c.Value(0), nil
}

// advance brings a bound up to date with the operands.
func (f *Filter) advance(b *bound, out operators.Output) error {
	to, horizon, err := b.evaluate(f.operands)
	if err != nil {
		return err
	}
	if !f.inQuery() {
		// The rows below the horizon are gone. So a bound that overflows, or that
		// rounding takes back there, stays where it is.
		if b.index.expired(b.index.keyOf(to)) {
			return nil
		}
		if err := f.move(b, to, horizon, out); err != nil {
			return err
		}
	}
	if to.Null != b.value.Null || !bytes.Equal(to.Raw, b.value.Raw) {
		b.value, f.test = to, nil
	}
	return nil
}

// move emits what changes when b goes to another value.
func (f *Filter) move(b *bound, to, horizon types.Value, out operators.Output) error {
	var tests [2]*operators.Expression
	emit := func() (err error) {
		for i, value := range []types.Value{b.value, to} {
			if tests[i] == nil {
				if tests[i], err = f.compile(f.quiet, b, value); err != nil {
					return err
				}
			}
			if f.passed[i], err = tests[i].Select(f.scanned, f.passed[i]); err != nil {
				return err
			}
		}
		return f.emitDifference(f.passed[0], f.passed[1], out)
	}
	touched, err := b.index.move(to, horizon, func(row []byte) error {
		if err := f.rows.DecodeRow(batch.Insert, row, f.scanned); err != nil || !f.scanned.Full() {
			return err
		}
		return emit()
	})
	if f.touched |= touched; err != nil || f.scanned.Len() == 0 {
		return err
	}
	return emit()
}

// emitDifference retracts the scanned rows that are listed only in before,
// inserts those that are listed only in after, and forgets them all.
func (f *Filter) emitDifference(before, after []int32, out operators.Output) error {
	defer f.scanned.Reset()
	f.changed = f.changed[:0]
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0] < after[0]:
			f.scanned.Ops[before[0]] = batch.Delete
			f.changed, before = append(f.changed, before[0]), before[1:]
		case len(before) == 0 || after[0] < before[0]:
			f.changed, after = append(f.changed, after[0]), after[1:]
		default:
			before, after = before[1:], after[1:]
		}
	}
	if len(f.changed) == f.scanned.Len() {
		return out.Emit(f.scanned)
	}
	f.out.AppendRows(f.scanned, f.changed)
	return operators.Drain(f.out, out)
}

// Close implements operators.Operator.
func (*Filter) Close() {}
