// Package aggregate maintains GROUP BY. It is not part of weir's public API.
package aggregate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// Aggregate emits one row for each group of its input:
//
//	out = { (g, f1(rows of g), ..., fn(rows of g)) : g has rows }
//
// Without grouping columns the one group is always there. Push only updates the
// accumulators. Flush emits and stores each group that changed, once, so a hot
// group costs one key per epoch however many rows it takes.
//
// Groups live in a cache. When that outgrows the budget, the changed groups are
// flushed early and all are dropped; a downstream operator sees only one more
// update within the epoch. In a query they are only stored, until the end. Under
// Until they are stored until a watermark passes them, and then emitted once.
//
// State, by group: row count | the group's columns | each accumulator.
type Aggregate struct {
	env     operators.Env
	node    *plan.Node
	op      *plan.Aggregate
	table   *storage.Table
	account *budget.Account
	hasher  *codec.Hasher
	keys    codec.Keys
	labels  codec.Rows
	calls   calls

	cache
	// complete is set while the cache holds every stored group, so that a miss
	// needs no read.
	complete bool
	started  bool
	// expired is set during Flush, and closer under Until.
	expired operators.Expired
	closer  *storage.Sweeper

	buffers  *operators.Buffers
	key      storage.Key
	value    []byte
	groupOf  []int32 // for each row of the batch in hand
	selected []int32
	missing  []keysort.Entry
	reader   codec.Reader
	out      *batch.Batch
}

// New is NewOperator for a node whose groups are not sessions.
func New(env operators.Env, n *plan.Node, op *plan.Aggregate) (*Aggregate, error) {
	a := &Aggregate{
		env: env, node: n, op: op,
		table:  env.State.Table(op.State),
		hasher: codec.NewHasher(op.Partition()),
		keys:   codec.NewKeys(n.Inputs[0].Types(), n.StateOrder(op.Group)),
		labels: codec.WholeRows(n.Types()[:len(op.Group)]),
		out:    batch.New(n.Types()),
	}
	var err error
	in := n.Inputs[0]
	s := &site{types: in.Types(), key: in.Key, appendOnly: in.AppendOnly, once: op.Once, env: env, ids: &a.ids}
	s.byArrival = op.Once && arrivesSorted(in)
	if a.calls, err = newCalls(s, op.Calls); err != nil {
		return nil, err
	}
	if a.complete, err = a.table.Empty(); err != nil {
		return nil, err
	}
	if op.Until != nil {
		a.closer = env.State.Sweeper(op.State)
	}
	a.account = env.State.Account(budget.Caches)
	a.buffers = env.Buffers(func() int {
		return cap(a.key) + cap(a.value) + a.out.Capacity() + keymap.SliceSize(a.groupOf) + keymap.SliceSize(a.selected) + keymap.SliceSize(a.missing)
	}, func() {
		a.key, a.value, a.out, a.reader = nil, nil, batch.New(n.Types()), codec.Reader{}
		a.groupOf, a.selected, a.missing = nil, nil, nil
	})
	a.clear()
	return a, nil
}

func (a *Aggregate) global() bool { return len(a.op.Group) == 0 }

// Push implements operators.Operator. It takes the batch in parts if the groups
// that it touches are too wide to be in memory together.
func (a *Aggregate) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	hashes := a.hasher.Hash(b)
	defer a.hasher.Release()
	a.huge = max(a.huge, b.Size())
	a.groupOf = slices.Grow(a.groupOf[:0], b.Len())[:b.Len()]
	for from, step := 0, b.Len(); from < b.Len(); {
		to := min(from+step, b.Len())
		err := a.fetch(b, hashes, from, to)
		tooWide := errors.Is(err, errTooWide)
		if tooWide {
			step, err = (to-from)/2, nil
		} else if err == nil {
			from, err = to, a.apply(b, from, to)
		}
		switch {
		case err != nil || !tooWide && a.affordable():
		case a.global():
			a.calls.shed() // the one group stays until the barrier
			a.affordable()
		default:
			err = a.flush(out, false)
		}
		if err != nil {
			return err
		}
	}
	a.buffers.Charge()
	return nil
}

// apply adds a range of rows to their groups, which have been fetched.
func (a *Aggregate) apply(b *batch.Batch, from, to int) error {
	var partials *batch.Column
	if a.op.Partial {
		partials = b.Columns[len(b.Columns)-1]
	}
	a.selected = a.selected[:0]
	for row := from; row < to; row++ {
		g := &a.groups[a.groupOf[row]]
		if g.rows == 0 && !a.global() {
			g.name = int32(a.names[0].Len())
			for i, c := range a.op.Group {
				a.names[i].AppendRow(b.Columns[c], row)
			}
		}
		if partials == nil || len(partials.Raw(row)) == 0 {
			g.rows += b.Ops[row].Sign()
			a.selected = append(a.selected, int32(row))
			continue
		}
		a.reader = codec.NewReader(partials.Raw(row))
		g.rows += a.reader.Int()
		if a.calls.load(a.groupOf[row], &a.reader); a.reader.Err() != nil {
			return a.reader.Err()
		}
	}
	return a.calls.update(b, a.selected, a.groupOf)
}

// appendRow appends a group's present output.
func (a *Aggregate) appendRow(to *batch.Batch, op batch.Op, id int32) error {
	to.Ops = append(to.Ops, op)
	for i, name := range a.names {
		to.Columns[i].AppendRow(name, int(a.groups[id].name))
	}
	return a.calls.appendResults(a.env, op, id, to.Columns[len(a.names):])
}

// Flush implements operators.Operator.
func (a *Aggregate) Flush(e operators.Epoch, out operators.Output) error {
	if !a.started && a.global() && a.env.State.Vnodes().Has(0) && a.complete {
		if err := a.touch(a.number(a.key.Start(0))); err != nil {
			return err
		}
	}
	if a.started = true; a.op.Once {
		return a.finish(out)
	}
	a.expired = e.Expired
	err := a.flush(out, !a.inflated())
	if err == nil && a.closer != nil {
		err = a.closeStored(out)
	}
	if a.expired = nil; err != nil {
		return err
	}
	return a.buffers.Flush(e, out)
}

// flush emits and stores the changed groups. Then it drops the cache, unless
// keep is set and the budget agrees.
func (a *Aggregate) flush(out operators.Output, keep bool) error {
	for i, id := range a.changed {
		if err := a.flushGroup(id); err != nil {
			return err
		}
		if !keep {
			a.calls.unsettle()
		}
		if !a.out.Full() && (i+1)%batch.MaxRows != 0 {
			continue
		}
		keep = keep && a.affordable()
		if err := operators.Drain(a.out, out); err != nil {
			return err
		}
		if err := a.env.Err(); err != nil {
			return err
		}
	}
	if a.forgetChanges(); !keep || !a.affordable() {
		a.evict()
	}
	return operators.Drain(a.out, out)
}

func (a *Aggregate) flushGroup(id int32) error {
	g, key := &a.groups[id], storage.Key(a.ids.Key(id))
	if err := a.calls.settle(id); err != nil {
		return err
	}
	existed := g.emitted
	g.changed, g.emitted = false, g.rows > 0 || a.global()
	var err error
	switch closes := a.closer != nil; {
	case closes && existed && !g.emitted:
		return a.table.Delete(key)
	case closes && !existed && g.emitted && a.expired.Has(key):
		return a.appendRow(a.out, batch.Insert, id)
	case a.op.Once, closes && g.emitted:
	case existed && g.emitted:
		err = a.appendUpdate(id)
	case g.emitted:
		err = a.appendRow(a.out, batch.Insert, id)
	case existed:
		a.out.AppendRow(batch.Delete, a.before, int(g.before))
		return a.table.Delete(key)
	default:
		return nil
	}
	if err != nil || a.closer == nil && a.expired.Has(key) {
		return err
	}
	a.key = a.labels.Append(a.key[:0], a.names, int(g.name))
	a.value = codec.AppendSized(binary.AppendVarint(a.value[:0], g.rows), a.key)
	a.value = a.calls.save(a.value, id)
	a.huge = max(a.huge, len(a.value))
	return a.table.Put(key, a.value)
}

// appendUpdate appends a group's old and new rows, unless they are the same.
func (a *Aggregate) appendUpdate(id int32) error {
	old := a.out.Len()
	a.out.AppendRow(batch.UpdateDelete, a.before, int(a.groups[id].before))
	if err := a.appendRow(a.out, batch.UpdateInsert, id); err != nil {
		return err
	}
	for _, c := range a.out.Columns {
		if c.IsNull(old) != c.IsNull(old+1) || !bytes.Equal(c.Raw(old), c.Raw(old+1)) {
			return nil
		}
	}
	a.out.Truncate(old)
	return nil
}

// Close implements operators.Operator.
func (a *Aggregate) Close() {
	a.account.Close()
	a.buffers.Close()
}
