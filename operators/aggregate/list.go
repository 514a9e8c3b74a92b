package aggregate

import (
	"encoding/binary"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// lists is array_agg and its like. Every piece is stored, in order:
//
//	(group, place) -> piece
//	(group, name, 0, place reversed) -> piece, if the joiner is keyed
//
// A result reads them all, so the value, which may be huge, is never kept.
type lists struct {
	states[list]
	joiner
	pieces groupTable
	places codec.Keys
	// arrivals counts the rows if their order is the one in which they come.
	arrivals  int64
	byArrival bool

	group, at storage.Key
	value     []byte
}

// list counts a group's rows, and the bytes that their pieces add to its value at
// the least. One that is far too large then fails without being read.
type list struct{ count, bytes int64 }

func newLists(s *site, spec plan.AggregateCall) *lists {
	l := &lists{joiner: newJoiner(spec), pieces: s.open(spec.Values), byArrival: s.byArrival}
	order := s.total(spec.Order)
	if l.keyed {
		order = reversed(order)
	}
	l.places = codec.NewOrderedKeys(s.types, order)
	return l
}

func (l *lists) clear() {
	l.states.clear()
	l.group, l.at, l.value = nil, nil, nil
}

func (l *lists) size() int { return l.states.size() + cap(l.group) + cap(l.at) + cap(l.value) }

func (l *lists) update(b *batch.Batch, rows, groupOf []int32) (err error) {
	for _, row := range rows {
		l.value, l.at = l.piece(l.value[:0], b, int(row)), l.pieces.start(l.at, groupOf[row])
		if l.keyed {
			l.at = append(append(l.at, memberName(l.value)...), 0)
		}
		l.at = l.places.Append(l.at, b, int(row))
		if l.byArrival {
			l.at = codec.AppendInt(l.at, l.arrive())
		}
		x, sign := &l.of[groupOf[row]], b.Ops[row].Sign()
		x.count, x.bytes = x.count+sign, x.bytes+sign*int64(len(l.value)-1)
		if sign < 0 {
			err = l.pieces.Delete(l.at)
		} else {
			err = l.pieces.Put(l.at, l.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lists) arrive() int64 {
	if l.arrivals++; l.keyed {
		return -l.arrivals
	}
	return l.arrivals
}

func (l *lists) result(group int32, to *batch.Column) error {
	x := l.of[group]
	if !l.keyed && x.bytes > 2*fn.MaxValueBytes {
		return errListSize
	}
	l.group = l.pieces.start(l.group, group)
	cursor := l.pieces.Scan(l.group)
	if l.keyed {
		l.at = append(l.at[:0], l.group...)
		return l.build(to, l.nextName)
	}
	return l.build(to, func() ([]byte, error) {
		if x.count--; x.count < 0 {
			return nil, nil
		}
		if err := l.pieces.advance(cursor); err != nil {
			return nil, err
		}
		return cursor.Value(), nil
	})
}

// nextName returns the first piece from at on, and moves at past all of its name.
func (l *lists) nextName() ([]byte, error) {
	cursor := l.pieces.ScanFrom(l.group, l.at)
	if !cursor.Next() {
		if err := cursor.Err(); err != nil {
			return nil, fatal{err}
		}
		return nil, nil
	}
	l.at = append(append(l.at[:len(l.group)], memberName(cursor.Value())...), 1)
	return cursor.Value(), nil
}

func (l *lists) save(dst []byte, group int32) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, l.of[group].count), l.of[group].bytes)
}

func (l *lists) load(group int32, in *codec.Reader) { l.of[group] = list{in.Int(), in.Int()} }

// foldedList is lists for a Fold. Its one group is a types.List of pieces, which
// stops growing once it is sure to be too large.
type foldedList struct {
	states[struct{}]
	joiner
	pieces []byte
}

func (l *foldedList) clear()     { l.of, l.pieces = nil, nil }
func (l *foldedList) reset()     { l.pieces = l.pieces[:0] }
func (l *foldedList) size() int  { return cap(l.pieces) }
func (l *foldedList) full() bool { return len(l.pieces) > 4*fn.MaxValueBytes }

func (l *foldedList) update(b *batch.Batch, rows, _ []int32) error {
	for _, row := range rows {
		if !l.full() {
			l.pieces = types.FinishElement(l.piece(l.pieces, b, int(row)), len(l.pieces))
		}
	}
	return nil
}

func (l *foldedList) result(_ int32, to *batch.Column) error {
	if l.full() {
		return errListSize
	}
	rest := types.List(l.pieces)
	return l.build(to, func() ([]byte, error) {
		if len(rest) == 0 {
			return nil, nil
		}
		return rest.Next().Raw, nil
	})
}

func (l *foldedList) save(dst []byte, _ int32) []byte { return codec.AppendSized(dst, l.pieces) }

func (l *foldedList) load(_ int32, in *codec.Reader) {
	if pieces := in.Sized(); !l.full() {
		l.pieces = append(l.pieces, pieces...)
	}
}
