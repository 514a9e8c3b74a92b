// Package join maintains hash joins. It is not part of weir's public API.
package join

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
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
// of them when the budget says so.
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

// New returns the operator of a Join node.
func New(env operators.Env, n *plan.Node, op *plan.Join) (*Join, error) {
	j := &Join{env: env, kind: op.Kind, output: op.Output, scratch: newScratch(n)}
	used := slices.Clone(op.Output)
	if op.Condition != nil {
		var err error
		if j.condition, err = env.Compile(op.Condition); err != nil {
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
		j.sides[i] = s
	}
	for _, s := range j.sides {
		s.account = env.State.Account(budget.Caches)
	}
	j.buffers = env.Buffers(j.size, func() {
		j.scratch, j.sides[0].key, j.sides[1].key = newScratch(n), nil, nil
		if op.Condition != nil {
			j.condition = env.Recompile(op.Condition)
		}
	})
	return j, nil
}

// size returns the bytes that the buffers occupy.
func (j *Join) size() int {
	size := j.pairs.Capacity() + j.out.Capacity() + keymap.SliceSize(j.candidates) + cap(j.stash) +
		cap(j.key) + cap(j.value) + cap(j.sides[0].key) + cap(j.sides[1].key)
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
	j.chargeCaches()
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

func (j *Join) chargeCaches() {
	for _, s := range j.sides {
		s.charge()
	}
}

// Flush implements operators.Operator. All is emitted and stored already.
func (j *Join) Flush(e operators.Epoch, out operators.Output) error {
	j.chargeCaches()
	return j.buffers.Flush(e, out)
}

// Close implements operators.Operator.
func (j *Join) Close() {
	for _, s := range j.sides {
		s.account.Close()
	}
	j.buffers.Close()
}
