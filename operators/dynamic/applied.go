package dynamic

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// The applied bounds are recorded under each vnode:
//
//	epoch | now | for each subquery: rows, sized sum | for each bound: 1 if NULL, sized value, sized horizon
//
// A vnode's record is written only in an epoch in which one of its rows arrived
// or was met by a bound, or a subquery changed. So an idle epoch writes nothing,
// and records differ in age. But the bounds of any epoch since a vnode's record
// treat its rows alike, so whichever vnodes an actor is given, the newest of
// their records is right for them all.

func (f *Filter) save(e barrier.Epoch) error {
	if f.touched == 0 || f.inQuery() {
		return nil
	}
	record := binary.AppendVarint(binary.AppendUvarint(nil, uint64(e)), f.now)
	for _, s := range f.subqueries {
		record = codec.AppendSized(binary.AppendVarint(record, s.rows), s.sum)
	}
	for _, b := range f.bounds {
		var null byte
		if b.value.Null {
			null = 1
		}
		record = codec.AppendSized(append(record, null), b.value.Raw)
		record = codec.AppendSized(record, b.index.horizon)
	}
	var key storage.Key
	for v := range f.touched.All() {
		key = key.Start(v)
		if err := f.applied.Put(key, record); err != nil {
			return err
		}
	}
	f.touched = 0
	return nil
}

// restore takes up the recorded bounds. Without a record there are no rows
// either, and the bounds start from the present.
func (f *Filter) restore() error {
	record, err := f.newestRecord()
	if err != nil {
		return err
	}
	if record != nil {
		return f.decode(record)
	}
	f.now = f.env.Now()
	if err := f.gatherOperands(); err != nil {
		return err
	}
	for _, b := range f.bounds {
		var horizon types.Value
		if b.value, horizon, err = b.evaluate(f.operands); err != nil {
			return err
		}
		b.index.bound, b.index.horizon = b.index.keyOf(b.value), b.index.keyOf(horizon)
	}
	return nil
}

// newestRecord returns a record without its epoch, or nil.
func (f *Filter) newestRecord() (newest []byte, err error) {
	var latest uint64
	for v := range f.env.State.Vnodes().All() {
		record, found, err := f.applied.Get(storage.Key{}.Start(v))
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		in := codec.NewReader(record)
		if epoch := in.Uint(); epoch >= latest {
			latest, newest = epoch, slices.Clone(in.Rest())
		}
		if in.Err() != nil {
			return nil, in.Err()
		}
	}
	return newest, nil
}

func (f *Filter) decode(record []byte) error {
	in := codec.NewReader(record)
	f.now = in.Int()
	for i := range f.subqueries {
		f.subqueries[i] = scalar{rows: in.Int(), sum: in.Sized()}
	}
	for _, b := range f.bounds {
		b.value = types.Value{Type: b.value.Type, Null: in.Uint() == 1, Raw: in.Sized()}
		b.index.bound, b.index.horizon = b.index.keyOf(b.value), in.Sized()
	}
	return in.Err()
}
