package dynamic

import (
	"bytes"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// index holds the rows that one bound may yet cross:
//
//	vnode | value | stream key  →  row
//
// That leaves out a row whose value is NULL, or below the horizon. Positions
// within a vnode are the parts of such keys, or their prefixes.
type index struct {
	table  *storage.Table
	vnodes storage.Vnodes
	value  *operators.Expression
	// valueKeys encodes the one column that value computes.
	valueKeys, streamKeys codec.Keys
	rows                  codec.Rows

	// bound and horizon are positions, or nil for NULL.
	bound, horizon []byte
	// gaps holds for each vnode a span with no rows, which ends at the next one
	// due. A bound that moves within it reads nothing, and a scan that starts
	// within it jumps the tombstones there.
	gaps [storage.VnodeCount]span

	key storage.Key
	row []byte
}

// A span is the positions from its start up to, and without, its end.
type span struct{ start, end []byte }

// top is above every position, for it is how NULL would be encoded.
var top = []byte{0xff}

func less(a, b []byte) bool { return bytes.Compare(a, b) < 0 }

func (s span) has(position []byte) bool { return !less(position, s.start) && less(position, s.end) }

// between returns the span of the values from a to b in either order, both
// included. If one is NULL, that is all values.
func between(a, b []byte) span {
	if a == nil || b == nil {
		return span{nil, top}
	}
	if less(b, a) {
		a, b = b, a
	}
	end := bytes.Clone(b)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return span{a, end}
}

func newIndex(env operators.Env, n *plan.Node, spec plan.Bound) (*index, error) {
	value, err := env.Compile(spec.Value)
	return &index{
		table: env.State.Table(spec.State), vnodes: env.State.Vnodes(), value: value,
		valueKeys:  codec.NewKeys([]types.Type{spec.Value.Type}, []int{0}),
		streamKeys: codec.NewKeys(n.Types(), n.Key), rows: codec.WholeRows(n.Types()),
	}, err
}

func (x *index) keyOf(v types.Value) []byte {
	if v.Null {
		return nil
	}
	return x.valueKeys.AppendRaw(nil, v.Raw)
}

// expired reports whether a position is below the horizon, as NULL is below any.
func (x *index) expired(position []byte) bool { return less(position, x.horizon) }

// apply stores a batch of changes, whose hashes give their vnodes.
func (x *index) apply(b *batch.Batch, hashes []uint64) error {
	return x.value.Each(b, func(part *batch.Batch, values []*batch.Column) error {
		defer func() { hashes = hashes[part.Len():] }()
		return x.store(part, values[0], hashes)
	})
}

func (x *index) store(b *batch.Batch, values *batch.Column, hashes []uint64) (err error) {
	for row := 0; row < b.Len() && err == nil; row++ {
		if values.IsNull(row) {
			continue
		}
		x.key = x.valueKeys.AppendRaw(x.key.Start(storage.VnodeOf(hashes[row])), values.Raw(row))
		if x.expired(x.key.Parts()) {
			continue
		}
		if x.key = x.streamKeys.Append(x.key, b, row); b.Ops[row].Retracts() {
			err = x.table.Delete(x.key)
			continue
		}
		x.narrowGap(x.key)
		x.row = x.rows.Append(x.row[:0], b.Columns, row)
		err = x.table.Put(x.key, x.row)
	}
	return err
}

// narrowGap keeps a new key out of its vnode's gap, of which the side with the bound remains.
func (x *index) narrowGap(key storage.Key) {
	switch gap, at := &x.gaps[key.Vnode()], key.Parts(); {
	case !gap.has(at):
	case less(at, x.bound):
		gap.start = append(append(gap.start[:0], at...), 0)
	default:
		gap.end = append(gap.end[:0], at...)
	}
}

// move takes the bound and the horizon to new values. It visits each row that
// the bound meets on the way, deletes those that are left below the horizon, and
// returns the vnodes of both.
func (x *index) move(bound, horizon types.Value, visit func(row []byte) error) (touched storage.Vnodes, err error) {
	from, to := x.bound, x.keyOf(bound)
	var crossed, trailing span
	if !bytes.Equal(from, to) {
		crossed = between(from, to)
	}
	// A horizon that trails its bound passes rows that the bound met earlier.
	if next := x.keyOf(horizon); less(x.horizon, next) {
		if less(x.horizon, from) {
			trailing = span{x.horizon, next}
		}
		x.horizon = next
	}
	x.bound = to
	for v := range x.vnodes.All() {
		met, err := x.scan(v, crossed, &x.gaps[v], visit)
		if err != nil {
			return 0, err
		}
		passed, err := x.scan(v, trailing, &span{}, func([]byte) error { return nil })
		if err != nil {
			return 0, err
		}
		if met || passed {
			touched |= 1 << v
		}
	}
	return touched, nil
}

// scan visits the rows of a vnode within s, deletes the expired ones, and reports
// whether there were any rows. It leaves gap as the empty span that it ended in.
func (x *index) scan(v storage.Vnode, s span, gap *span, visit func(row []byte) error) (found bool, err error) {
	from := s.start
	if gap.has(from) {
		from = gap.end
	}
	if !less(from, s.end) {
		return false, nil
	}
	x.key = append(x.key.Start(v), from...)
	cursor := x.table.ScanFrom(x.key[:len(x.key)-len(from)], x.key)
	gap.start, gap.end = append(gap.start[:0], s.start...), append(gap.end[:0], top...)
	for cursor.Next() {
		at := cursor.Key().Parts()
		if !less(at, s.end) {
			gap.end = append(gap.end[:0], at...)
			break
		}
		found = true
		if err := visit(cursor.Value()); err != nil {
			return false, err
		}
		if !x.expired(at) {
			gap.start = append(append(gap.start[:0], at...), 0)
		} else if err := x.table.Delete(cursor.Key()); err != nil {
			return false, err
		}
	}
	return found, cursor.Err()
}
