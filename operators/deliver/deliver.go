// Package deliver holds the two ends of a sink into a table. It is not part of weir's
// public API.
package deliver

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Deliver turns the changes to a sink's query into requests to a table. For each of the
// table's keys, over one epoch:
//
//	out = an insert of each row that is new or has changed; if none, a delete if a row has left
//
// The changes cannot pass as they come. Two rows of the query may hold one key in turn, and
// the delete of the first can arrive after the insert of the second. And a delete that an insert
// follows would take with it what other sinks have written to the key. An update becomes an
// insert because it is the table's rule that weighs those.
//
// A table without a key takes only inserts, and takes them at once. Otherwise they wait in a
// temporary table, which spills. Its order puts the records of a Kafka partition back in theirs.
//
//	table's key | stream key | sequence  →  the ends of the first two | op | row
//
// State: the totals of a Blackhole.
type Deliver struct {
	env    operators.Env
	op     *plan.Deliver
	types  []types.Type
	totals *operators.Blackhole
	// nulls has the failure for each of op.NotNull.
	nulls []error
	// additive is set if no row is ever taken back, so that each is a request of its own.
	additive bool

	target, identity codec.Keys
	rows             codec.Rows
	shard            *storage.Shard // nil while nothing waits
	waiting          *storage.Table
	sequence         int64

	buffers *operators.Buffers
	key     storage.Key
	// value, before and after are rows as they are stored.
	value, before, after []byte
	out                  *batch.Batch
}

// New returns the operator of a Deliver node.
func New(env operators.Env, n *plan.Node, op *plan.Deliver) *Deliver {
	in := n.Inputs[0]
	d := &Deliver{
		env: env, op: op, types: n.Types(), additive: n.AppendOnly, totals: operators.NewBlackhole(env, &plan.Blackhole{Visible: len(n.Columns), Totals: op.Totals}),
		target: codec.NewKeys(in.Types(), op.Target), identity: codec.NewKeys(in.Types(), in.Key), rows: codec.WholeRows(n.Types()),
	}
	for _, c := range op.NotNull {
		name := in.Columns[c].Name
		if c < len(n.Columns) {
			name = n.Columns[c].Name
		}
		d.nulls = append(d.nulls, sqlerr.New(sqlerr.NotNullViolation, "a row was dropped, because the table takes no null in column %q", name))
	}
	d.release()
	d.buffers = env.Buffers(func() int { return cap(d.key) + cap(d.value) + cap(d.before) + cap(d.after) + d.out.Capacity() }, d.release)
	return d
}

func (d *Deliver) release() {
	d.key, d.value, d.before, d.after, d.out = nil, nil, nil, nil, batch.New(d.types)
}

// Push implements operators.Operator.
func (d *Deliver) Push(_ operators.Port, b *batch.Batch, out operators.Output) (err error) {
	defer d.buffers.Charge()
	for row, op := range b.Ops {
		switch null := slices.IndexFunc(d.op.NotNull, func(c int) bool { return b.Columns[c].IsNull(row) }); {
		case d.additive && op.Retracts():
			continue
		case null >= 0:
			err = d.env.Fail(op, d.nulls[null])
		default:
			if d.out.AppendRow(op.Alone(), b, row); len(d.op.Target) > 0 {
				err = d.keep(b, row)
			}
		}
		if err != nil {
			return err
		}
	}
	if err := d.totals.Push(0, d.out, nil); err != nil || len(d.op.Target) > 0 {
		d.out.Reset()
		return err
	}
	return operators.Drain(d.out, out)
}

func (d *Deliver) keep(b *batch.Batch, row int) error {
	if d.shard == nil {
		d.shard = d.env.State.Temporary()
		d.waiting = d.shard.Table(0)
	}
	d.key = d.target.Append(d.key.Start(0), b, row)
	d.value = binary.AppendUvarint(d.value[:0], uint64(len(d.key)))
	if d.key = d.identity.Append(d.key, b, row); d.additive {
		d.key = codec.AppendInt(d.key, d.sequence) // which makes it a row apart
	}
	d.value = append(binary.AppendUvarint(d.value, uint64(len(d.key))), byte(b.Ops[row].Alone()))
	d.value = d.rows.Append(d.value, b.Columns, row)
	d.key = codec.AppendInt(d.key, d.sequence)
	d.sequence++
	return d.waiting.Put(d.key, d.value)
}

// Flush implements operators.Operator.
func (d *Deliver) Flush(e operators.Epoch, out operators.Output) error {
	if d.shard != nil {
		defer d.forget()
		changes := &changes{cursor: d.waiting.Scan(nil)}
		for changes.next(); changes.more; {
			if err := cmp.Or(d.settle(changes, out), d.env.Err()); err != nil {
				return err
			}
		}
		if err := cmp.Or(changes.cursor.Err(), operators.Drain(d.out, out)); err != nil {
			return err
		}
	}
	return cmp.Or(d.totals.Flush(e, out), d.buffers.Flush(e, out))
}

// settle emits the requests for the key of the change in hand, and moves past it.
func (d *Deliver) settle(c *changes, out operators.Output) error {
	d.key = append(d.key[:0], c.identity...)
	targetEnd, written, left := c.targetEnd, false, false
	for c.more && bytes.HasPrefix(c.identity, d.key[:targetEnd]) {
		was, is := c.op.Retracts(), false
		d.key, d.before = append(d.key[:0], c.identity...), append(d.before[:0], c.row...)
		for ; c.more && bytes.Equal(c.identity, d.key); c.next() {
			is, d.after = !c.op.Retracts(), append(d.after[:0], c.row...)
		}
		switch {
		case was && !is:
			left, d.value = true, append(d.value[:0], d.before...)
		case is && (!was || !bytes.Equal(d.before, d.after)):
			written = true
			if err := d.emit(batch.Insert, d.after, out); err != nil {
				return err
			}
		}
	}
	if written || !left {
		return nil
	}
	return d.emit(batch.Delete, d.value, out)
}

func (d *Deliver) emit(op batch.Op, row []byte, out operators.Output) error {
	if err := d.rows.DecodeRow(op, row, d.out); err != nil {
		return err
	}
	return operators.DrainFull(d.out, out)
}

func (d *Deliver) forget() {
	if d.shard != nil {
		d.shard.Close()
	}
	d.shard, d.waiting, d.sequence = nil, nil, 0
}

// Close implements operators.Operator.
func (d *Deliver) Close() {
	d.forget()
	d.buffers.Close()
}

// changes reads those that wait. Its bytes last until it moves.
type changes struct {
	cursor *storage.Cursor
	more   bool
	// identity is the table's key, up to targetEnd, and then the stream key.
	identity  []byte
	targetEnd int
	op        batch.Op
	row       []byte
}

func (c *changes) next() {
	if c.more = c.cursor.Next(); c.more {
		in := codec.NewReader(c.cursor.Value())
		c.targetEnd, c.identity, c.op, c.row = int(in.Uint()), c.cursor.Key()[:in.Uint()], batch.Op(in.Uint()), in.Rest()
	}
}
