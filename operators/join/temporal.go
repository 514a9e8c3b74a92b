package join

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
)

// Temporal looks each left row up in the right side, once:
//
//	out = { (l, r) : r matched l at the end of the epoch in which l came }
//	    + { (l, NULL) : none did }    if the join is outer
//
// A change to the right side emits nothing. Left rows wait for the barrier, so the
// result does not depend on how the two inputs interleave. While the right side is
// still being backfilled they wait longer, for the first barrier at which it is whole.
//
// State: the right side, as a Join keeps it; the rows that wait for more than an
// epoch; and, if the left side can retract, the output by left row.
type Temporal struct {
	env  operators.Env
	join *Join
	// ready is set once the right side is whole. Left rows then wait in arrivals.
	ready    bool
	waiting  *storage.Table
	arrivals agenda
	// early holds copies of an append-only left side's batches instead, as far as the budget allows.
	early   backlog
	emitted *storage.Table // nil if the left side is append-only

	// left reads the left input, and output the same columns in the output.
	left, output identity
	outputKey    codec.Keys

	buffers         *operators.Buffers
	key             storage.Key
	value           []byte
	rows, retracted *batch.Batch
}

// identity finds the left row in a batch.
type identity struct {
	hasher *codec.Hasher
	keys   codec.Keys
	rows   codec.Rows
}

func newIdentity(n *plan.Node, joinKey, columns []int) identity {
	return identity{codec.NewHasher(joinKey), codec.NewKeys(n.Types(), columns), codec.WholeRows(n.Types())}
}

func (i identity) of(dst storage.Key, b *batch.Batch, row int, hash uint64) storage.Key {
	return storage.Key(i.keys.Append(dst.Start(storage.VnodeOf(hash)), b, row)).EndGroup()
}

func newTemporal(env operators.Env, n *plan.Node, op *plan.Join) (*Temporal, error) {
	join, err := New(env, n, op)
	if err != nil {
		return nil, err
	}
	join.sides[0].unwanted = true
	left := n.Inputs[0]
	columns := slices.Concat(op.Keys[0], without(left.Key, op.Keys[0]))
	inOutput := operators.Positions(columns, op.Output)
	t := &Temporal{
		env: env, join: join, waiting: env.State.Table(op.Waiting), arrivals: agenda{owner: env.State},
		left: newIdentity(left, op.Keys[0], columns), output: newIdentity(n, inOutput[:len(op.Keys[0])], inOutput),
		outputKey: codec.NewKeys(n.Types(), without(n.Key, inOutput)),
	}
	if !left.AppendOnly {
		t.emitted = env.State.Table(op.Emitted)
	}
	renew := func() { t.key, t.value, t.rows, t.retracted = nil, nil, batch.New(left.Types()), batch.New(n.Types()) }
	renew()
	t.early = backlog{account: env.State.Account(budget.Caches)}
	t.buffers = env.Buffers(func() int { return cap(t.key) + cap(t.value) + t.rows.Capacity() + t.retracted.Capacity() }, renew)
	return t, nil
}

// Push implements operators.Operator.
func (t *Temporal) Push(in operators.Port, b *batch.Batch, out operators.Output) (err error) {
	if in == 1 {
		return t.join.Push(in, b, out)
	}
	if t.ready && t.emitted == nil && t.early.add(b) {
		return nil
	}
	queue := t.waiting
	if t.ready {
		queue = t.arrivals.open()
	}
	for row, hash := range t.left.hasher.Hash(b) {
		if t.key = t.left.of(t.key, b, row, hash); !b.Ops[row].Retracts() {
			t.value = t.left.rows.Append(t.value[:0], b.Columns, row)
			err = queue.Put(t.key, t.value)
		} else if err = queue.Delete(t.key); err == nil {
			err = t.retract(t.key, out)
		}
		if err != nil {
			return err
		}
	}
	defer t.buffers.Charge()
	return operators.Drain(t.retracted, out)
}

// retract takes back what a left row has emitted, if it has.
func (t *Temporal) retract(left storage.Key, out operators.Output) error {
	cursor := t.emitted.Scan(left)
	for cursor.Next() {
		if err := t.output.rows.DecodeRow(batch.Delete, cursor.Value(), t.retracted); err != nil {
			return err
		}
		if err := t.emitted.Delete(cursor.Key()); err != nil {
			return err
		}
		if err := operators.DrainFull(t.retracted, out); err != nil {
			return err
		}
	}
	return cursor.Err()
}

// Withholds implements operators.Withholder: rows of any age may be waiting.
func (t *Temporal) Withholds() bool { return !t.ready }

// Flush implements operators.Operator.
func (t *Temporal) Flush(e operators.Epoch, out operators.Output) error {
	defer t.arrivals.clear()
	queue := t.arrivals.table
	if !t.ready && !e.Owes(1) {
		t.ready, queue = true, t.waiting
	}
	to := t.remembering(out)
	probe := operators.OutputFunc(func(b *batch.Batch) error {
		if err := t.env.Err(); err != nil {
			return err
		}
		return t.join.Push(0, b, to)
	})
	if err := t.early.drain(probe); err != nil {
		return err
	}
	if queue != nil {
		if err := t.lookUp(queue, probe); err != nil {
			return err
		}
	}
	if err := t.join.Flush(e, out); err != nil {
		return err
	}
	return t.buffers.Flush(e, out)
}

// lookUp gives probe the rows of a queue.
func (t *Temporal) lookUp(queue *storage.Table, probe operators.Output) error {
	for v := range t.env.State.Vnodes().All() {
		cursor := queue.Scan(storage.Key{byte(v)})
		for cursor.Next() {
			err := t.left.rows.DecodeRow(batch.Insert, cursor.Value(), t.rows)
			if err == nil && queue == t.waiting {
				err = queue.Delete(cursor.Key())
			}
			if err == nil {
				err = operators.DrainFull(t.rows, probe)
			}
			if err != nil {
				return err
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return operators.Drain(t.rows, probe)
}

// remembering stores what passes to out, if it may have to be taken back.
func (t *Temporal) remembering(out operators.Output) operators.Output {
	if t.emitted == nil {
		return out
	}
	return operators.OutputFunc(func(b *batch.Batch) error {
		for row, hash := range t.output.hasher.Hash(b) {
			t.key = t.outputKey.Append(t.output.of(t.key, b, row, hash), b, row)
			t.value = t.output.rows.Append(t.value[:0], b.Columns, row)
			if err := t.emitted.Put(t.key, t.value); err != nil {
				return err
			}
		}
		return out.Emit(b)
	})
}

// Close implements operators.Operator.
func (t *Temporal) Close() {
	t.arrivals.clear()
	t.early.account.Close()
	t.join.Close()
	t.buffers.Close()
}
