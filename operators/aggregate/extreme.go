package aggregate

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// extremes is the value of the row that comes first in some order, as for min or
// first_value, in an input that retracts. Every value is stored, as a list of one,
// under its place, which is its key in that order and then the row's stream key:
//
//	(group, place) -> value
//
// Only the loss of the best row takes a read. A seek from the group's start would
// wade through the tombstones of all the earlier bests, so each group keeps, and
// stores, a low-water mark to seek from.
type extremes struct {
	states[extreme]
	heap    heap
	settled int // the heap's length before the last settle
	arg     int

	values    groupTable
	places    codec.Keys
	group, at storage.Key
	value     []byte
}

type extreme struct {
	count int64
	// value and first are the best row and its place. It is gone if lost is set.
	value, first slot
	lost         bool
	// No other row lies before rest or, if that is empty, before first. So a value
	// that takes the lead and leaves again does not set the mark back.
	rest slot
}

func newExtremes(s *site, spec plan.AggregateCall, order []plan.SortKey) *extremes {
	return &extremes{arg: spec.Args[0], values: s.open(spec.Values), places: codec.NewOrderedKeys(s.types, order)}
}

func (e *extremes) clear() {
	e.states.clear()
	e.heap, e.group, e.at, e.value = nil, nil, nil, nil
}

func (e *extremes) size() int {
	return e.states.size() + cap(e.heap) + cap(e.group) + cap(e.at) + cap(e.value)
}

func (e *extremes) update(b *batch.Batch, rows, groupOf []int32) (err error) {
	column := b.Columns[e.arg]
	for _, row := range rows {
		x := &e.of[groupOf[row]]
		e.at = e.values.start(e.at, groupOf[row])
		prefix := len(e.at)
		e.at = e.places.Append(e.at, b, int(row))
		if place := e.at[prefix:]; b.Ops[row].Retracts() {
			x.count--
			x.lost = x.lost || bytes.Equal(place, e.heap.get(x.first))
			err = e.values.Delete(e.at)
		} else {
			e.value = types.AppendElement(e.value[:0], column.Element(int(row)))
			e.admit(x, place, e.value)
			err = e.values.Put(e.at, e.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *extremes) admit(x *extreme, place, value []byte) {
	switch x.count++; {
	case x.count == 1:
		x.rest.length = 0
	case bytes.Compare(place, e.heap.get(x.first)) > 0:
		if bytes.Compare(place, e.heap.get(x.rest)) < 0 {
			e.heap.set(&x.rest, place)
		}
		return
	case !x.lost || x.rest.length == 0:
		x.first, x.rest = x.rest, x.first
	}
	e.lead(x, place, value)
}

func (e *extremes) lead(x *extreme, place, value []byte) {
	e.heap.set(&x.first, place)
	e.heap.set(&x.value, value)
	x.lost = false
}

func (e *extremes) settle(group int32) error {
	x := &e.of[group]
	if e.settled = len(e.heap); !x.lost || x.count == 0 {
		return nil
	}
	mark := x.rest
	if mark.length == 0 {
		mark = x.first
	}
	e.group = e.values.start(e.group, group)
	e.at = append(append(e.at[:0], e.group...), e.heap.get(mark)...)
	cursor := e.values.ScanFrom(e.group, e.at)
	if err := e.values.advance(cursor); err != nil {
		return err
	}
	x.rest.length = 0
	e.lead(x, cursor.Key()[len(e.group):], cursor.Value())
	return nil
}

func (e *extremes) unsettle() { e.heap = e.heap[:e.settled] }

func (e *extremes) result(group int32, to *batch.Column) error {
	if x := &e.of[group]; x.count > 0 {
		value := types.List(e.heap.get(x.value))
		to.AppendElement(value.Next())
	} else {
		to.AppendNull()
	}
	return nil
}

func (e *extremes) save(dst []byte, group int32) []byte {
	x := &e.of[group]
	if dst = binary.AppendVarint(dst, x.count); x.count > 0 {
		for _, s := range [...]slot{x.value, x.first, x.rest} {
			dst = codec.AppendSized(dst, e.heap.get(s))
		}
	}
	return dst
}

func (e *extremes) load(group int32, in *codec.Reader) {
	x := &e.of[group]
	if x.count = in.Int(); x.count > 0 {
		for _, s := range [...]*slot{&x.value, &x.first, &x.rest} {
			e.heap.set(s, in.Sized())
		}
	}
}
