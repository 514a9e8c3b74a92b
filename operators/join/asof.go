package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// AsOf pairs each left row with the nearest right row on one side of it:
//
//	out = { (l, r) : r is first by (distance, stream key) among those with key(l) = key(r) and l.t >= r.t }
//	    + { (l, NULL) : there is none }    if the join is outer
//
// and likewise for >, <= and <. It also runs a semi or an anti join by one inequality. There
// all matches look alike, so a change reads only the left rows that gain a first or lose a last.
//
// State: each side's rows by (join key, t, stream key), in opposite directions, so that
// all scans run forward: from a left row to its match, and from a right row over the left
// rows that it can be the match of. A left row carries the match that it was emitted with.
//
// Push stores the changes and notes their places, and Flush reviews the left rows there.
// Matching at once would be quadratic when right rows come in order, as they do: each would
// take over all the later left rows, to lose most of them to the next.
type AsOf struct {
	env    operators.Env
	kind   plan.JoinKind
	strict bool
	output []int
	sides  [2]*side
	// times has each side's compared column, and orders its direction.
	times  [2]int
	orders [2]codec.Keys
	// places holds keys of the left table, each with the length of its group.
	places agenda

	buffers *operators.Buffers
	asOfScratch
}

// asOfScratch holds nothing between calls.
type asOfScratch struct {
	// pairs has the left columns and then the right. Only those of the output are filled.
	pairs      *batch.Batch
	view       batch.Batch
	key, place storage.Key
	row, value []byte
	review     review
}

// leftRow is a value of the left table.
type leftRow struct {
	timeSize int // of the part of its key that follows the group
	columns  []byte
	match    match
}

// match is what a left row is paired with.
type match struct {
	state   matchState
	columns []byte
}

type matchState uint8

const (
	unreviewed matchState = iota
	unmatched
	matched
)

func (r leftRow) append(dst []byte) []byte {
	dst = codec.AppendSized(binary.AppendUvarint(dst, uint64(r.timeSize)), r.columns)
	return append(append(dst, byte(r.match.state)), r.match.columns...)
}

func decodeLeftRow(stored []byte) (leftRow, error) {
	in := codec.NewReader(stored)
	r := leftRow{timeSize: int(in.Uint()), columns: in.Sized()}
	r.match = match{matchState(in.Uint()), in.Rest()}
	return r, in.Err()
}

func newAsOf(env operators.Env, n *plan.Node, op *plan.Join) *AsOf {
	operator := op.Condition.Name
	a := &AsOf{env: env, kind: op.Kind, strict: len(operator) == 1, output: op.Output, places: agenda{owner: env.State}}
	for i, offset := range [2]int{0, len(n.Inputs[0].Columns)} {
		a.sides[i], a.times[i] = newSide(env, n, op, i, offset, op.Output), op.Condition.Args[i].Column-offset
		a.orders[i] = codec.NewOrderedKeys(n.Inputs[i].Types(), []plan.SortKey{{Column: a.times[i], Descending: (operator[0] == '<') == (i == 0)}})
	}
	renew := func() {
		a.asOfScratch = asOfScratch{pairs: batch.New(append(n.Inputs[0].Types(), n.Inputs[1].Types()...))}
	}
	renew()
	a.buffers = env.Buffers(func() int {
		return a.pairs.Capacity() + cap(a.key) + cap(a.place) + cap(a.row) + cap(a.value) + a.review.size()
	}, renew)
	return a
}

// Push implements operators.Operator.
func (a *AsOf) Push(in operators.Port, b *batch.Batch, out operators.Output) (err error) {
	s := a.sides[in]
	for row, hash := range s.hasher.Hash(b) {
		var ok bool
		a.key, ok = s.groupOf(a.key, b, row, hash)
		a.row = s.rows.Append(a.row[:0], b.Columns, row)
		switch ok = ok && !b.Columns[a.times[in]].IsNull(row); {
		case ok && in == 0:
			err = a.changeLeft(b, row)
		case ok:
			err = a.changeRight(b, row)
		case in == 0:
			err = a.appendPair(b.Ops[row].Alone(), a.row, match{state: unmatched})
		}
		if err == nil {
			err = a.drainFull(out)
		}
		if err != nil {
			return err
		}
	}
	defer a.buffers.Charge()
	return a.drain(out)
}

// changeLeft and changeRight find the row's group in key, and its columns in row.
func (a *AsOf) changeLeft(b *batch.Batch, row int) error {
	s, groupSize := a.sides[0], len(a.key)
	a.key = a.orders[0].Append(a.key, b, row)
	timeSize := len(a.key) - groupSize
	if a.key = s.rowKey.Append(a.key, b, row); !b.Ops[row].Retracts() {
		a.value = leftRow{timeSize: timeSize, columns: a.row}.append(a.value[:0])
		if err := s.table.Put(a.key, a.value); err != nil {
			return err
		}
		return a.note(a.key, groupSize)
	}
	stored, _, err := s.table.Get(a.key)
	if err != nil {
		return err
	}
	old, err := decodeLeftRow(stored)
	if err != nil {
		return err
	}
	if err := a.appendPair(batch.Delete, old.columns, old.match); err != nil {
		return err
	}
	return s.table.Delete(a.key)
}

func (a *AsOf) changeRight(b *batch.Batch, row int) error {
	s, groupSize := a.sides[1], len(a.key)
	a.key = a.orders[1].Append(a.key, b, row)
	a.place = a.across(a.place, a.key, groupSize)
	if err := a.note(a.place, groupSize); err != nil {
		return err
	}
	if a.key = s.rowKey.Append(a.key, b, row); b.Ops[row].Retracts() {
		return s.table.Delete(a.key)
	}
	return s.table.Put(a.key, a.row)
}

// across reuses dst for the place on the other side at which the rows begin that pass the
// inequality, given a group and a time. A descending key is an ascending one inverted.
func (a *AsOf) across(dst, key storage.Key, groupSize int) storage.Key {
	dst = append(dst[:0], key...)
	for i := groupSize; i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	if a.strict {
		return codec.Beyond(dst)
	}
	return dst
}

func (a *AsOf) note(place storage.Key, groupSize int) error {
	a.value = binary.AppendUvarint(a.value[:0], uint64(groupSize))
	return a.places.open().Put(place, a.value)
}

// shows reports whether a left row that has m is in the output.
func (a *AsOf) shows(m match) bool {
	return m.state == matched && a.kind != plan.AntiJoin || m.state == unmatched && a.kind.Preserves(0)
}

// appendPair appends the output of a left row, if it has any.
func (a *AsOf) appendPair(op batch.Op, left []byte, m match) error {
	if !a.shows(m) {
		return nil
	}
	if err := a.sides[0].rows.DecodeRow(op, left, a.pairs); err != nil {
		return err
	}
	// Without a match there are no columns, and those that a stored row lacks are NULL.
	return a.sides[1].rows.Decode(m.columns, a.pairs.Columns[a.sides[1].offset:])
}

func (a *AsOf) drainFull(out operators.Output) error {
	if !a.pairs.Full() {
		return nil
	}
	return a.drain(out)
}

func (a *AsOf) drain(out operators.Output) error {
	if a.pairs.Len() == 0 {
		return nil
	}
	defer a.pairs.Reset()
	return out.Emit(a.view.Select(a.pairs, a.output))
}

// Flush implements operators.Operator.
func (a *AsOf) Flush(e operators.Epoch, out operators.Output) error {
	defer a.places.clear()
	if a.places.table != nil {
		if err := a.reviewAll(out); err != nil {
			return err
		}
	}
	return a.buffers.Flush(e, out)
}

// Close implements operators.Operator.
func (a *AsOf) Close() {
	a.places.clear()
	a.buffers.Close()
}
