package operators

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// changelogOps has the dialect's code for each kind of change.
var changelogOps = [...]int16{batch.Insert: 1, batch.Delete: 2, batch.UpdateInsert: 3, batch.UpdateDelete: 4}

// Changelog makes a row of each change:
//
//	out = { (r, code of op, i) : (op, r) is the i-th change to the input }
//
// All changes come to the actor of vnode 0, so their numbers have no gaps, and rise from
// epoch to epoch whatever the keys.
//
// State, in vnode 0: the last number.
type Changelog struct {
	*Buffers
	table          *storage.Table
	counted, saved int64

	inserts    []batch.Op
	codes, ids *batch.Column
	out        batch.Batch
}

// NewChangelog returns the operator of a Changelog node.
func NewChangelog(env Env, op *plan.Changelog) (*Changelog, error) {
	c := &Changelog{table: env.State.Table(op.Counted)}
	if env.State.Vnodes().Has(0) {
		stored, found, err := c.table.Get(storage.Key{}.Start(0))
		if found {
			in := codec.NewReader(stored)
			c.counted, err = in.Int(), in.Err()
		}
		if c.saved = c.counted; err != nil {
			return nil, err
		}
	}
	c.renew()
	c.Buffers = env.Buffers(func() int { return cap(c.inserts) + c.codes.Capacity() + c.ids.Capacity() }, c.renew)
	return c, nil
}

func (c *Changelog) renew() {
	c.inserts, c.codes, c.ids = nil, batch.NewColumn(types.Int16), batch.NewColumn(types.Int64)
}

// Push implements Operator.
func (c *Changelog) Push(_ Port, b *batch.Batch, out Output) error {
	defer c.Charge()
	c.inserts = slices.Grow(c.inserts[:0], b.Len())[:b.Len()]
	codes, ids := batch.Resize[int16](c.codes, b.Len()), batch.Resize[int64](c.ids, b.Len())
	for row, op := range b.Ops {
		c.counted++
		c.inserts[row], codes[row], ids[row] = batch.Insert, changelogOps[op], c.counted
	}
	c.out.Ops, c.out.Columns = c.inserts, append(append(c.out.Columns[:0], b.Columns...), c.codes, c.ids)
	defer clear(c.out.Columns) // they were lent
	return out.Emit(&c.out)
}

// Flush implements Operator.
func (c *Changelog) Flush(e Epoch, out Output) error {
	if c.counted != c.saved {
		if err := c.table.Put(storage.Key{}.Start(0), binary.AppendVarint(nil, c.counted)); err != nil {
			return err
		}
		c.saved = c.counted
	}
	return c.Buffers.Flush(e, out)
}
