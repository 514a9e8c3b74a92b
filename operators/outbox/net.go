package outbox

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// netter reduces an epoch's changes to one for each key. It sorts them in a temporary
// table, which spills like any other:
//
//	key | rest of the stream key | arrival (8)  ->  op | length of the key | row
//
// Only the changes to one stream key arrive in order. A key that passes from one row to
// another may see the new row come before the old one leaves, so each row is netted first.
type netter struct {
	owner *storage.Shard
	// shard and table are nil in an epoch without changes.
	shard    *storage.Shard
	table    *storage.Table
	arrivals uint64

	last       storage.Key
	value      []byte
	row, whole change
}

// change is a row as it was and as it is. Either is empty if there is none.
type change struct{ before, after []byte }

func (c *change) idle() bool { return bytes.Equal(c.before, c.after) }
func (c *change) reset()     { c.before, c.after = c.before[:0], c.after[:0] }

const arrivalBytes = 8

func (n *netter) add(key, rest []byte, op batch.Op, row []byte) error {
	if n.shard == nil {
		n.shard = n.owner.Temporary()
		n.table = n.shard.Table(0)
	}
	n.arrivals++
	n.last = binary.BigEndian.AppendUint64(append(append(n.last.Start(0), key...), rest...), n.arrivals)
	n.value = append(binary.AppendUvarint(append(n.value[:0], byte(op)), uint64(len(key))), row...)
	return n.table.Put(n.last, n.value)
}

// drain emits the net change of each key that has one, and forgets the epoch.
func (n *netter) drain(emit func(before, after []byte) error) error {
	if n.shard == nil {
		return nil
	}
	defer n.close()
	cursor := n.table.Scan(nil)
	for begun := false; cursor.Next(); begun = true {
		in := codec.NewReader(cursor.Value())
		op, keyBytes := batch.Op(in.Uint()), in.Uint()
		parts := cursor.Key().Parts()
		id := parts[:len(parts)-arrivalBytes]
		first := !begun || !bytes.Equal(id, n.last)
		if first {
			if err := n.endRow(!bytes.HasPrefix(n.last, id[:keyBytes]), emit); err != nil {
				return err
			}
			n.last = append(n.last[:0], id...)
		}
		if n.row.after = n.row.after[:0]; !op.Retracts() {
			n.row.after = append(n.row.after, in.Rest()...)
		} else if first {
			n.row.before = append(n.row.before, in.Rest()...)
		}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return n.endRow(true, emit)
}

// endRow adds the change of one row to that of its key.
func (n *netter) endRow(endsKey bool, emit func(before, after []byte) error) (err error) {
	if !n.row.idle() {
		if len(n.whole.before) == 0 {
			n.whole.before = append(n.whole.before, n.row.before...)
		}
		if len(n.row.after) > 0 {
			n.whole.after = append(n.whole.after[:0], n.row.after...)
		}
	}
	if n.row.reset(); !endsKey {
		return nil
	}
	if !n.whole.idle() {
		err = emit(n.whole.before, n.whole.after)
	}
	n.whole.reset()
	return err
}

func (n *netter) capacity() int {
	return cap(n.last) + cap(n.value) + cap(n.row.before) + cap(n.row.after) + cap(n.whole.before) + cap(n.whole.after)
}

func (n *netter) release() { n.last, n.value, n.row, n.whole = nil, nil, change{}, change{} }

func (n *netter) close() {
	if n.shard != nil {
		n.shard.Close()
		n.shard, n.table = nil, nil
	}
}
