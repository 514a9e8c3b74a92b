package operators

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Backfill gives a new view a relation that already holds rows and goes on
// changing. At every barrier, for each vnode:
//
//	out = { r in upstream : key(r) <= position }
//
// It passes the live changes at or below the position and drops the rest, whose
// effect the scan will find. Flush moves the position on, reading upstream as of
// the epoch that just ended: the durable store and upstream's sealed segments.
// The durable store alone would lack changes that were dropped, and waiting for
// their commit would wait for this very barrier.
//
// State, per vnode: rows read | done | position.
type Backfill struct {
	*Buffers
	shard    *storage.Shard
	upstream plan.TableID
	layout   *Layout
	table    *storage.Table
	pending  storage.Vnodes
	progress [storage.VnodeCount]progress
	rows     []int32
	spare    *batch.Batch
}

type progress struct {
	rows     uint64
	done     bool
	position storage.Key // the last key read, or empty
}

func (p progress) encode() []byte {
	marked := p.rows << 1
	if p.done {
		marked |= 1
	}
	return append(binary.AppendUvarint(nil, marked), p.position...)
}

func decodeProgress(stored []byte) (progress, error) {
	in := codec.NewReader(stored)
	marked := in.Uint()
	return progress{rows: marked >> 1, done: marked&1 != 0, position: bytes.Clone(in.Rest())}, in.Err()
}

// NewBackfill returns the operator of a view's Scan node. Its input is the
// scanned columns of the changes to upstream, in the shard's own vnodes.
func NewBackfill(env Env, upstream *catalog.Relation, op *plan.Scan) (*Backfill, error) {
	f := &Backfill{shard: env.State, upstream: upstream.Rows, layout: NewLayout(upstream, op.Columns), table: env.State.Table(op.Progress)}
	f.spare = batch.New(f.layout.types)
	for v := range env.State.Vnodes().All() {
		stored, found, err := f.table.Get(storage.Key{}.Start(v))
		if found {
			f.progress[v], err = decodeProgress(stored)
		}
		if err != nil {
			return nil, err
		}
		if !f.progress[v].done && !op.ChangesOnly {
			f.pending |= 1 << v
		}
	}
	f.Buffers = env.Buffers(f.size, func() { f.layout.key, f.spare = nil, batch.New(f.layout.types) })
	return f, nil
}

func (f *Backfill) size() int { return f.spare.Capacity() + cap(f.layout.key) }

// Push implements Operator.
func (f *Backfill) Push(_ Port, b *batch.Batch, out Output) error {
	if f.pending == 0 {
		return out.Emit(b)
	}
	f.layout.Prepare(b)
	f.rows = f.rows[:0]
	for row := range b.Ops {
		key := f.layout.KeyOf(b, row)
		if p := &f.progress[key.Vnode()]; p.done || bytes.Compare(key, p.position) <= 0 {
			f.rows = append(f.rows, int32(row))
		}
	}
	if err := emitRows(b, f.rows, f.spare, out); err != nil {
		return err
	}
	f.Charge()
	return nil
}

// Withholds implements Withholder: the scan has yet to find rows of any age.
func (f *Backfill) Withholds() bool { return f.pending != 0 }

// Flush implements Operator. It reads until the epoch is overdue, but at least
// one batch, so that a backfill ends however busy upstream is.
func (f *Backfill) Flush(e Epoch, out Output) error {
	if f.pending == 0 {
		return nil
	}
	cursor, err := f.shard.ScanSealed(f.upstream, e.ID)
	if err != nil {
		return err
	}
	defer cursor.Close()
	for v := range f.pending.All() {
		if err := f.scan(v, cursor, e, out); err != nil {
			return err
		}
		if err := f.table.Put(storage.Key{}.Start(v), f.progress[v].encode()); err != nil {
			return err
		}
		if !f.progress[v].done {
			break
		}
		f.pending &^= 1 << v
	}
	if err := Drain(f.spare, out); err != nil {
		return err
	}
	if f.pending == 0 {
		f.release() // from now on batches pass as they are
	}
	return f.Buffers.Flush(e, out)
}

func (f *Backfill) scan(v storage.Vnode, cursor *storage.Cursor, e Epoch, out Output) error {
	p, vnode := &f.progress[v], storage.Key{}.Start(v)
	from := vnode
	if len(p.position) > 0 {
		from = append(p.position, 0) // the least key above it
	}
	for cursor.Seek(vnode, from); cursor.Next(); {
		if err := f.layout.Rows.DecodeRow(batch.Insert, cursor.Value(), f.spare); err != nil {
			return err
		}
		if p.rows++; !f.spare.Full() {
			continue
		}
		p.position = append(p.position[:0], cursor.Key()...)
		if err := Drain(f.spare, out); err != nil || e.Overdue() {
			return err
		}
	}
	p.done, p.position = true, nil
	return cursor.Err()
}

// BackfillProgress returns how many rows the scans of a view's plan have read,
// and whether they have all finished.
func BackfillProgress(snapshot *storage.Snapshot, root *plan.Node) (rows int64, done bool, err error) {
	unfinished := 0
	root.Walk(func(n *plan.Node) {
		scan, ok := n.Op.(*plan.Scan)
		if !ok || scan.ChangesOnly || err != nil {
			return
		}
		unfinished += storage.VnodeCount
		err = snapshot.Each(scan.Progress, func(_ storage.Key, stored []byte) error {
			p, err := decodeProgress(stored)
			if rows += int64(p.rows); p.done {
				unfinished--
			}
			return err
		})
	})
	return rows, unfinished == 0, err
}
