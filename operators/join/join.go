// Package join maintains joins: by equalities and ranges, temporal, and ASOF. It is not part of weir's public API.
package join

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Join pairs the rows of two inputs:
//
//	out = { (l, r) : key(l) = key(r) and condition(l, r) }
//	    + { (l, NULL) : l has no match }    if the left side is outer
//	    + { (NULL, r) : r has no match }    if the right side is
//
// A semi join emits instead each l that has a match, and an anti join each that has none.
//
// A change to one side is joined with the other side as it stands, and then
// applied to its own. Matches are streamed, so one row may join any number.
//
// State: each side's rows by (join key, stream key). A row of an outer side
// carries its degree, the number of its matches, so that the first match and the
// last are known without a scan. Each side caches its small groups, and drops all
// of them when the budget says so. A side that has a band orders each group by it,
// and of a large group only a range is read. One that has aging deletes the rows that
// the other side's watermark has left behind. One whose rows never change has a packer.
type Join struct {
	env       operators.Env
	kind      plan.JoinKind
	sides     [2]*side
	condition *operators.Expression // may be nil
	output    []int

	buffers *operators.Buffers
	scratch
}

// scratch holds nothing between batches.
type scratch struct {
	// pairs holds the candidates for the condition, the left side's columns and
	// then the right's. Only the columns that are used are filled.
	pairs      *batch.Batch
	pairBytes  int
	probes     []int32     // the probing row of each pair
	candidates []candidate // the stored row of each, if its side is outer
	stash      []byte
	passed     []int32

	view  batch.Batch
	out   *batch.Batch
	key   storage.Key
	value []byte
	span  span
}

func newScratch(n *plan.Node) scratch {
	return scratch{pairs: batch.New(append(n.Inputs[0].Types(), n.Inputs[1].Types()...)), out: batch.New(n.Types())}
}

// candidate is a stored row whose degree may have to change. Its key and value
// are stash[start:split] and stash[split:end].
type candidate struct {
	start, split, end int
	cached            []byte // the cache's copy of the value, or nil
}

// NewOperator returns the operator of a Join node.
func NewOperator(env operators.Env, n *plan.Node, op *plan.Join) (operators.Operator, error) {
	switch {
	case op.Kind.Temporal():
		return newTemporal(env, n, op)
	case op.Nearest:
		return newAsOf(env, n, op), nil
	}
	return New(env, n, op)
}

// New is NewOperator for a join that follows every match on both sides.
func New(env operators.Env, n *plan.Node, op *plan.Join) (*Join, error) {
	j := &Join{env: env, kind: op.Kind, output: op.Output, scratch: newScratch(n)}
	used := slices.Clone(op.Output)
	if op.Condition != nil {
		var err error
		if j.condition, err = env.Compile(inTurn(op.Condition)); err != nil {
			return nil, err
		}
		used = append(used, op.Condition.Columns()...)
	}
	for i, offset := range [2]int{0, len(n.Inputs[0].Columns)} {
		s := newSide(env, n, op, i, offset, used)
		var err error
		if s.cache.complete, err = s.table.Empty(); err != nil {
			return nil, err
		}
		if n.Inputs[i].AppendOnly && !s.outer {
			s.packer = &packer{}
		}
		j.sides[i] = s
	}
	if err := j.arrange(n, op); err != nil {
		return nil, err
	}
	for _, s := range j.sides {
		s.account = env.State.Account(budget.Caches)
	}
	j.buffers = env.Buffers(j.size, func() {
		j.scratch = newScratch(n)
		for _, s := range j.sides {
			s.key, s.missing = nil, nil
			s.measures.release()
		}
		if op.Condition != nil {
			j.condition = env.Recompile(inTurn(op.Condition))
		}
	})
	return j, nil
}

// inTurn keeps each conjunct that may fail from the pairs on which an earlier one is NULL.
func inTurn(condition *expr.Expr) *expr.Expr {
	conjuncts, guarded := expr.Conjuncts(condition), false
	for i, e := range slices.Backward(conjuncts) {
		if guarded {
			conjuncts[i] = &expr.Expr{Kind: expr.KindCoalesce, Type: types.Bool, Args: []*expr.Expr{e, expr.Truth(false)}}
		}
		guarded = guarded || e.MayFail()
	}
	return expr.And(conjuncts...)
}

// size returns the bytes that the buffers occupy.
func (j *Join) size() int {
	size := j.pairs.Capacity() + j.out.Capacity() + keymap.SliceSize(j.candidates) + cap(j.stash) + cap(j.key) + cap(j.value) + j.span.size()
	for _, s := range j.sides {
		size += cap(s.key) + keymap.SliceSize(s.missing) + s.measures.size()
	}
	if j.condition != nil {
		size += j.condition.Capacity()
	}
	return size
}

// End says that an input will change no more, as in a query. The other input's
// rows then need not be kept.
func (j *Join) End(in operators.Port) { j.sides[1-in].unwanted = true }

// Push implements operators.Operator.
func (j *Join) Push(in operators.Port, b *batch.Batch, out operators.Output) error {
	p := probe{Join: j, own: j.sides[in], other: j.sides[1-in], input: b, to: out}
	if err := p.own.measures.take(b); errors.Is(err, expr.ErrSplit) {
		if err := j.Push(in, b.Part(0, b.Len()/2), out); err != nil {
			return err
		}
		return j.Push(in, b.Part(b.Len()/2, b.Len()), out)
	} else if err != nil {
		return err
	}
	hashes := p.own.hasher.Hash(b)
	if err := p.prefetch(hashes); err != nil {
		return err
	}
	for row, hash := range hashes {
		if b.Ops[row] != batch.UpdateInsert {
			p.steady = b.Ops[row] == batch.UpdateDelete && j.keepsMatches(p.own, b, row)
		}
		if err := p.change(row, hash); err != nil {
			return err
		}
	}
	if err := p.settle(); err != nil {
		return err
	}
	p.own.measures.finish()
	if err := j.chargeSides(); err != nil {
		return err
	}
	if err := operators.Drain(j.out, out); err != nil {
		return err
	}
	j.buffers.Charge()
	return nil
}

// keepsMatches reports whether both halves of the update at row match the same rows.
func (j *Join) keepsMatches(s *side, b *batch.Batch, row int) bool {
	return !slices.ContainsFunc(s.tested, func(c int) bool { return !b.Columns[c].Same(row, row+1) })
}

func (j *Join) chargeSides() error {
	return errors.Join(j.sides[0].charge(j.env), j.sides[1].charge(j.env))
}

// Flush implements operators.Operator. All is emitted already.
func (j *Join) Flush(e operators.Epoch, out operators.Output) error {
	for _, s := range j.sides {
		s.aging.advance(e.Watermarks)
		if err := s.expire(j.env); err != nil {
			return err
		}
		if err := s.packAll(j.env, e.Expired); err != nil {
			return err
		}
	}
	if err := j.chargeSides(); err != nil {
		return err
	}
	return j.buffers.Flush(e, out)
}

// Close implements operators.Operator.
func (j *Join) Close() {
	for _, s := range j.sides {
		s.account.Close()
	}
	j.buffers.Close()
}
