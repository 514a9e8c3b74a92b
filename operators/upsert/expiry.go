package upsert

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

const (
	// never is the floor of a vnode that has no keys, and the time in a floor's own key.
	never     = math.MaxInt64
	timeBytes = 8
)

// expiry orders a table's keys, live or deleted, by the time of their last write. Under a
// watermark WITH TTL that is the event time of the write, and the time to live is 0.
//
//	vnode | time | key    nothing
//	vnode | never         the vnode's floor
//
// No key of a vnode was written before its floor. So a sweep reads nothing until
// a floor is due, and starts there, above the deletions that earlier sweeps left
// in the store. The floor's record sorts last, where it keeps the store from
// reading on into the next vnode's deletions. It goes with the vnode's last key.
type expiry struct {
	ttl    int64
	table  *storage.Table
	floors [storage.VnodeCount]int64

	stamps codec.Rows
	stamp  *batch.Batch
	at     storage.Key // in this table
	due    storage.Key // in the table of rows
	value  []byte
}

func newExpiry(state *storage.Shard, rule catalog.Upsert) (*expiry, error) {
	x := &expiry{
		ttl: rule.TTL, table: state.Table(rule.Expiries),
		stamps: codec.NewRows([]codec.Field{{ID: catalog.WrittenID, Type: types.Int64}}),
		stamp:  batch.New([]types.Type{types.Int64}),
	}
	for v := range storage.AllVnodes.All() {
		x.floors[v] = never
	}
	for v := range state.Vnodes().All() {
		stored, found, err := x.table.Get(x.place(v, never, nil))
		if found {
			in := codec.NewReader(stored)
			x.floors[v] = in.Int()
			err = in.Err()
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// place returns a key of the table, valid until the next call.
func (x *expiry) place(v storage.Vnode, time int64, key []byte) storage.Key {
	x.at = append(binary.BigEndian.AppendUint64(x.at.Start(v), uint64(time)^1<<63), key...)
	return x.at
}

// appendStamp adds the time of its write to a stored row, as a field that other
// readers skip.
func (x *expiry) appendStamp(row []byte, written int64) []byte {
	batch.Resize[int64](x.stamp.Columns[0], 1)[0] = written
	return x.stamps.Append(row, x.stamp.Columns, 0)
}

func (x *expiry) readStamp(row []byte) (int64, error) {
	x.stamp.Reset()
	err := x.stamps.Decode(row, x.stamp.Columns)
	return batch.Values[int64](x.stamp.Columns[0])[0], err
}

// renew records that a key, which held old, was written now.
func (x *expiry) renew(key storage.Key, old entry, now int64) error {
	if old.live || old.tombstone {
		if old.written == now {
			return nil
		}
		if err := x.forget(key, old.written); err != nil {
			return err
		}
	}
	v := key.Vnode()
	if now < x.floors[v] {
		if err := x.setFloor(v, now); err != nil {
			return err
		}
	}
	return x.table.Put(x.place(v, now, key.Parts()), nil)
}

func (x *expiry) forget(key storage.Key, written int64) error {
	return x.table.Delete(x.place(key.Vnode(), written, key.Parts()))
}

func (x *expiry) setFloor(v storage.Vnode, floor int64) error {
	if x.floors[v] = floor; floor == never {
		return x.table.Delete(x.place(v, never, nil))
	}
	x.value = binary.AppendVarint(x.value[:0], floor)
	return x.table.Put(x.place(v, never, nil), x.value)
}

// sweep forgets each key whose time is up at now, and calls expire with it.
func (x *expiry) sweep(now int64, expire func(storage.Key) error) error {
	for v := range storage.AllVnodes.All() {
		if x.floors[v] > now-x.ttl {
			continue
		}
		if err := x.sweepVnode(v, now-x.ttl, expire); err != nil {
			return err
		}
	}
	return nil
}

func (x *expiry) sweepVnode(v storage.Vnode, through int64, expire func(storage.Key) error) error {
	cursor := x.table.ScanFrom(x.due.Start(v), x.place(v, x.floors[v], nil))
	for cursor.Next() {
		parts := cursor.Key().Parts()
		if len(parts) < timeBytes {
			break
		}
		if written := int64(binary.BigEndian.Uint64(parts) ^ 1<<63); written > through {
			return x.setFloor(v, written)
		}
		x.due = append(x.due.Start(v), parts[timeBytes:]...)
		if err := x.table.Delete(cursor.Key()); err != nil {
			return err
		}
		if err := expire(x.due); err != nil {
			return err
		}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return codec.ErrCorrupt // the floor's record would have ended the scan
}
