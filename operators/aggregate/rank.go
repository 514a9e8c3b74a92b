package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/builtin/temporal"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// ranks is the percentiles. A group has a marker for each fraction: a place among
// its rows, and how many lie before it. One change moves a percentile by at most
// one row, so a marker walks no further than there were changes. Cursors only go
// forward, so the places are stored a second time, inverted:
//
//	(group, forward, place) -> value
//	(group, backward, ^place)
//
// A counted B-tree would need no walk, but would rewrite a path for every row.
type ranks struct {
	states[ranked]
	markers []marker
	heap    heap

	arg, fraction int
	typ           types.Type
	continuous    bool
	// once is set if there is one result, for which every marker starts at the front.
	once   bool
	rows   groupTable
	places codec.Keys

	prefix, at storage.Key
	low        []byte
}

const forward, backward = 0, 1

type ranked struct {
	count      int64
	first, end int // of its markers, which it gets with its first row
}

type marker struct {
	fraction float64
	null     bool
	place    slot
	before   int64
}

func newRanks(s *site, spec plan.AggregateCall) *ranks {
	return &ranks{
		arg: spec.Args[0], fraction: spec.Args[1], typ: s.types[spec.Args[0]], continuous: spec.Name == "percentile_cont",
		once: s.once, rows: s.open(spec.Values), places: codec.NewOrderedKeys(s.types, s.total(spec.Order)),
	}
}

func (r *ranks) clear() {
	r.states.clear()
	r.markers, r.heap, r.prefix, r.at, r.low = nil, nil, nil, nil, nil
}

func (r *ranks) size() int {
	return r.states.size() + keymap.SliceSize(r.markers) + cap(r.heap) + cap(r.prefix) + cap(r.at) + cap(r.low)
}

func (r *ranks) update(b *batch.Batch, rows, groupOf []int32) error {
	for _, row := range rows {
		x, sign := &r.of[groupOf[row]], b.Ops[row].Sign()
		if x.first == x.end {
			r.mark(x, b.Columns[r.fraction], int(row))
		}
		r.at = append(r.rows.start(r.at, groupOf[row]), forward)
		prefix := len(r.at)
		r.at = r.places.Append(r.at, b, int(row))
		x.count += sign
		for i := x.first; i < x.end; i++ {
			if m := &r.markers[i]; bytes.Compare(r.at[prefix:], r.heap.get(m.place)) < 0 {
				m.before += sign
			}
		}
		err := r.write(sign, b.Columns[r.arg].Raw(int(row)))
		if err == nil && !r.once {
			r.at[prefix-1] = backward
			invert(r.at[prefix:])
			err = r.write(sign, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *ranks) write(sign int64, value []byte) error {
	if sign < 0 {
		return r.rows.Delete(r.at)
	}
	return r.rows.Put(r.at, value)
}

func invert(place []byte) {
	for i := range place {
		place[i] = ^place[i]
	}
}

// mark gives a group a marker for its fraction, or for each in an array.
func (r *ranks) mark(x *ranked, fractions *batch.Column, row int) {
	x.first = len(r.markers)
	if !fractions.Type().IsArray() {
		r.markers = append(r.markers, marker{fraction: batch.Values[float64](fractions)[row]})
	} else {
		for rest := types.List(fractions.Raw(row)); len(rest) > 0; {
			m := marker{null: true}
			if e := rest.Next(); !e.Null {
				m = marker{fraction: types.Load[float64](e.Raw)}
			}
			r.markers = append(r.markers, m)
		}
	}
	x.end = len(r.markers)
}

func (r *ranks) result(group int32, to *batch.Column) (err error) {
	x, dst, array := r.of[group], to.Buffer(), to.Type() != r.typ
	if x.count == 0 {
		to.AppendNull()
		return nil
	}
	var previous *marker
	for i := x.first; i < x.end; i++ {
		m, from := &r.markers[i], len(dst)
		if m.null {
			dst = types.AppendElement(dst, types.Element{Null: true})
			continue
		}
		if previous != nil && previous.fraction <= m.fraction && m.place.length == 0 {
			m.before = previous.before // a new marker need not walk from the front
			r.heap.set(&m.place, r.heap.get(previous.place))
		}
		previous = m
		if dst, err = r.percentile(dst, group, m); err != nil {
			return err
		}
		if array {
			dst = types.FinishElement(dst, from)
		}
	}
	to.Finish(dst)
	return nil
}

func (r *ranks) percentile(dst []byte, group int32, m *marker) ([]byte, error) {
	if err := aggregates.CheckFraction(m.fraction); err != nil {
		return nil, err
	}
	count := float64(r.of[group].count)
	rank, part := max(math.Ceil(m.fraction*count)-1, 0), 0.0
	if r.continuous {
		rank, part = math.Modf(m.fraction * (count - 1))
	}
	cursor, err := r.move(group, m, int64(rank))
	if err != nil {
		return nil, err
	}
	if part == 0 {
		return append(dst, cursor.Value()...), nil
	}
	r.low = append(r.low[:0], cursor.Value()...)
	if err := r.rows.advance(cursor); err != nil {
		return nil, err
	}
	if r.typ == types.Interval {
		span, err := temporal.InterpolateSpan(types.Load[types.Span](r.low), types.Load[types.Span](cursor.Value()), part)
		return types.Store(dst, span), err
	}
	low, high := types.Load[float64](r.low), types.Load[float64](cursor.Value())
	return types.Store(dst, low+float64(part*(high-low))), nil // the conversion keeps the two roundings apart
}

// move puts a marker on the row that has rank rows before it, and returns a cursor there.
func (r *ranks) move(group int32, m *marker, rank int64) (*storage.Cursor, error) {
	if rank < m.before {
		cursor := r.seek(group, backward, m)
		for ; m.before > rank; m.before-- {
			if err := r.rows.advance(cursor); err != nil {
				return nil, err
			}
		}
		r.heap.set(&m.place, cursor.Key()[len(r.prefix):])
		invert(r.heap.get(m.place))
	}
	cursor := r.seek(group, forward, m)
	err := r.rows.advance(cursor)
	for ; m.before < rank && err == nil; m.before++ {
		err = r.rows.advance(cursor)
	}
	if err == nil {
		r.heap.set(&m.place, cursor.Key()[len(r.prefix):])
	}
	return cursor, err
}

// seek returns a cursor over the rows from a marker on, or over those before it.
func (r *ranks) seek(group int32, direction byte, m *marker) *storage.Cursor {
	r.prefix = append(r.rows.start(r.prefix, group), direction)
	r.at = append(append(r.at[:0], r.prefix...), r.heap.get(m.place)...)
	if direction == backward {
		invert(r.at[len(r.prefix):])
		r.at = append(r.at, 0)
	}
	return r.rows.ScanFrom(r.prefix, r.at)
}

func (r *ranks) save(dst []byte, group int32) []byte {
	x := r.of[group]
	dst = binary.AppendVarint(binary.AppendVarint(dst, x.count), int64(x.end-x.first))
	for _, m := range r.markers[x.first:x.end] {
		if m.null {
			dst = binary.AppendVarint(dst, -1)
			continue
		}
		dst = binary.AppendUvarint(binary.AppendVarint(dst, m.before), math.Float64bits(m.fraction))
		dst = codec.AppendSized(dst, r.heap.get(m.place))
	}
	return dst
}

func (r *ranks) load(group int32, in *codec.Reader) {
	x := &r.of[group]
	x.count, x.first = in.Int(), len(r.markers)
	for n := in.Int(); n > 0 && in.Err() == nil; n-- {
		m := marker{null: true}
		if before := in.Int(); before >= 0 {
			m = marker{before: before, fraction: math.Float64frombits(in.Uint())}
			r.heap.set(&m.place, in.Sized())
		}
		r.markers = append(r.markers, m)
	}
	x.end = len(r.markers)
}
