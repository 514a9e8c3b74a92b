package dataflow

import (
	"context"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// output is the sending end of one exchange: it copies each row into a batch
// for the actor that owns the row's vnode. Batches leave when full or at the
// barrier, so the small ones that a filter leaves are merged on the way.
type output struct {
	ctx context.Context
	// consumer is the relation that the edges lead to.
	consumer plan.RelationID
	// columns, if set, picks the columns to send.
	columns []int
	// reader is set if the sender is a source, which then picks the columns.
	reader *plan.SourceScan
	types  []types.Type
	// watermarked is set if a column has a watermark.
	watermarked bool
	// hasher is nil if every lane gets every row.
	hasher *codec.Hasher
	// sweeper, if set, is the column in which a NULL sends a row down every lane.
	sweeper *int
	lanes   []lane
	laneOf  [storage.VnodeCount]uint8
	view    batch.Batch
}

// link is the sending end of an edge: that itself, or a conduit to another node.
type link interface {
	// spare returns an empty parcel for reuse, or nil.
	spare() *parcel
	// charge brings the budget up to date with p, and reports whether the pool has room.
	charge(p *parcel) bool
	// send passes p on once there is credit.
	send(ctx context.Context, p *parcel) error
	sendBarrier(m message) error
	// shrink frees the spare parcels of an edge that has gone quiet.
	shrink()
}

type lane struct {
	link    link
	pending *parcel
	rows    []int32
	used    bool // in this epoch
}

// Emit implements operators.Output.
func (o *output) Emit(b *batch.Batch) error {
	if o.route(b); o.columns != nil {
		b = o.view.Select(b, o.columns)
	}
	rowSize := b.Size() / b.Len()
	for i := range o.lanes {
		l := &o.lanes[i]
		if len(l.rows) == 0 {
			continue
		}
		if p := l.pending; p != nil && (p.Len()+len(l.rows) > batch.MaxRows || p.Size()+rowSize*len(l.rows) > batch.MaxBytes) {
			if err := l.send(o.ctx); err != nil {
				return err
			}
		}
		if l.pending == nil {
			if l.pending = l.link.spare(); l.pending == nil {
				l.pending = &parcel{Batch: batch.New(o.types)}
			}
		}
		l.pending.AppendRows(b, l.rows)
		l.rows, l.used = l.rows[:0], true
		if !l.link.charge(l.pending) || l.pending.Full() {
			if err := l.send(o.ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// route lists each lane's rows.
func (o *output) route(b *batch.Batch) {
	if o.hasher == nil {
		for i := range o.lanes {
			l := &o.lanes[i]
			for row := range b.Ops {
				l.rows = append(l.rows, int32(row))
			}
		}
		return
	}
	sweeps := o.sweeper != nil && b.Columns[*o.sweeper].MayHaveNulls()
	defer o.hasher.Release()
	for row, hash := range o.hasher.Hash(b) {
		if sweeps && b.Columns[*o.sweeper].IsNull(row) {
			for i := range o.lanes {
				o.lanes[i].rows = append(o.lanes[i].rows, int32(row))
			}
			continue
		}
		l := &o.lanes[o.laneOf[storage.VnodeOf(hash)]]
		l.rows = append(l.rows, int32(row))
	}
}

func (l *lane) send(ctx context.Context) error {
	p := l.pending
	l.pending = nil
	return l.link.send(ctx, p)
}

// forward sends what is left of the epoch, and then its barrier, on every edge.
func (o *output) forward(m message) error {
	for i := range o.lanes {
		l := &o.lanes[i]
		if l.pending != nil {
			if err := l.send(o.ctx); err != nil {
				return err
			}
		}
		if !l.used {
			l.link.shrink()
		}
		l.used = false
		if err := l.link.sendBarrier(m); err != nil {
			return err
		}
	}
	return nil
}
