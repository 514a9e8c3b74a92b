package outbox

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Outbox stores what each epoch did to its input:
//
//	pages[e] = input at the end of e - input at the end of e-1
//
// and deletes the epochs that a barrier says have been delivered.
type Outbox struct {
	*operators.Buffers
	env      operators.Env
	op       *plan.Outbox
	creating bool

	pages   *storage.Table
	sweeper *storage.Sweeper
	// lane is the vnode of this actor's pages and tallies.
	lane             storage.Vnode
	written, trimmed tally
	delivered        barrier.Epoch

	hasher *codec.Hasher
	// A row's key at the destination may be shared. The rest of its stream key tells it apart.
	keys, rest codec.Keys
	rows       codec.Rows
	net        netter

	page     page // empty, or begun
	sequence uint64
	key      storage.Key
	row      []byte
}

// tally counts changes and, as its Sum, bytes.
type tally struct {
	operators.Tally
	table *storage.Table
}

func (t *tally) add(sign int64, p page) {
	t.Count += sign * p.changes()
	t.Sum += sign * int64(len(p))
}

// New returns the operator of an Outbox node, for a sink that may still be catching up.
func New(env operators.Env, n *plan.Node, op *plan.Outbox, creating bool) *Outbox {
	of := n.Types()
	rest := slices.DeleteFunc(slices.Clone(n.Key), func(c int) bool { return slices.Contains(op.Key, c) })
	o := &Outbox{
		env: env, op: op, creating: creating, lane: env.State.Vnodes().First(), pages: env.State.Table(op.Pages),
		written: tally{table: env.State.Table(op.Written)}, trimmed: tally{table: env.State.Table(op.Trimmed)},
		hasher: codec.NewHasher(op.Distribution), keys: codec.NewKeys(of, op.Key), rest: codec.NewKeys(of, rest),
		rows: codec.WholeRows(of[:op.Visible]), net: netter{owner: env.State},
	}
	o.sweeper = env.State.Sweeper(op.Pages)
	o.Buffers = env.Buffers(
		func() int { return cap(o.page) + cap(o.key) + cap(o.row) + o.net.capacity() },
		func() { o.page, o.key, o.row = nil, nil, nil; o.net.release() },
	)
	return o
}

// Push implements operators.Operator.
func (o *Outbox) Push(_ operators.Port, b *batch.Batch, _ operators.Output) (err error) {
	switch {
	case o.creating && o.op.ChangesOnly:
	case o.creating && o.op.Net:
		err = o.gather(b)
	case o.op.Net:
		err = o.note(b)
	default:
		err = o.pack(b)
	}
	o.Charge()
	return err
}

// gather applies changes to the snapshot.
func (o *Outbox) gather(b *batch.Batch) (err error) {
	for row, hash := range o.hasher.Hash(b) {
		o.key = o.rest.Append(o.keys.Append(startKey(o.key, storage.VnodeOf(hash), SnapshotEpoch), b, row), b, row)
		o.row = o.rows.Append(o.row[:0], b.Columns, row)
		p := o.page.start(0).add(batch.Insert, o.row)
		if o.written.add(b.Ops[row].Sign(), p); b.Ops[row].Retracts() {
			err = o.pages.Delete(o.key)
		} else {
			err = o.pages.Put(o.key, p)
		}
		if o.page = p[:0]; err != nil {
			return err
		}
	}
	return nil
}

// note keeps changes until the barrier, when they are netted.
func (o *Outbox) note(b *batch.Batch) error {
	for row, op := range b.Ops {
		o.key = o.keys.Append(o.key[:0], b, row)
		split := len(o.key)
		o.key = o.rest.Append(o.key, b, row)
		o.row = o.rows.Append(o.row[:0], b.Columns, row)
		if err := o.net.add(o.key[:split], o.key[split:], op, o.row); err != nil {
			return err
		}
	}
	return nil
}

// pack stores inserts as they come.
func (o *Outbox) pack(b *batch.Batch) error {
	for row := range b.Ops {
		o.row = o.rows.Append(o.row[:0], b.Columns, row)
		if err := o.write(nil, o.row); err != nil {
			return err
		}
	}
	return o.turnPage()
}

// write adds a change to the page. A row that is empty is absent: a stored one never is.
func (o *Outbox) write(before, after []byte) error {
	if o.op.InsertsOnly {
		before = nil
	}
	if len(before)+len(after) == 0 {
		return nil
	}
	if len(o.page) == 0 {
		o.page = o.page.start(o.env.Now())
	}
	switch {
	case len(before) == 0:
		o.page = o.page.add(batch.Insert, after)
	case len(after) == 0:
		o.page = o.page.add(batch.Delete, before)
	default:
		o.page = o.page.add(batch.UpdateDelete, before).add(batch.UpdateInsert, after)
	}
	if len(o.page) < pageBytes {
		return nil
	}
	return errors.Join(o.turnPage(), o.env.Err())
}

func (o *Outbox) turnPage() error {
	if len(o.page) == 0 {
		return nil
	}
	var key [2 + 2*epochBytes]byte
	p := o.page
	o.written.add(+1, p)
	o.page, o.sequence = p[:0], o.sequence+1
	return o.pages.Put(binary.BigEndian.AppendUint64(startKey(key[:0], o.lane, o.env.Epoch()), o.sequence), p)
}

// Flush implements operators.Operator.
func (o *Outbox) Flush(e operators.Epoch, out operators.Output) error {
	if err := o.net.drain(o.write); err != nil {
		return err
	}
	if err := o.turnPage(); err != nil {
		return err
	}
	if o.creating && e.CaughtUp && o.op.Retained {
		o.trimmed.Noted = e.ID + 1
	}
	o.sequence, o.creating = 0, o.creating && !e.CaughtUp
	if err := o.trim(e); err != nil {
		return err
	}
	key := o.key.Start(o.lane)
	return errors.Join(o.written.Save(o.written.table, key), o.trimmed.Save(o.trimmed.table, key), o.Buffers.Flush(e, out))
}

// trim deletes delivered pages until the epoch is overdue, since a snapshot may have millions.
func (o *Outbox) trim(e operators.Epoch) error {
	if delivered := e.Delivered[o.op.Pages]; delivered > o.delivered {
		o.delivered, o.trimmed.Noted = delivered, delivered
	}
	if o.delivered == 0 {
		return nil
	}
	var limit [epochBytes]byte
	visited := 0
	return o.sweeper.Sweep(binary.BigEndian.AppendUint64(limit[:0], uint64(o.delivered)), func(p []byte) error {
		if visited++; visited%batch.MaxRows == 0 && e.Overdue() {
			return storage.ErrEnough
		}
		o.trimmed.add(+1, p)
		return nil
	})
}

// Close implements operators.Operator.
func (o *Outbox) Close() {
	o.net.close()
	o.Buffers.Close()
}
