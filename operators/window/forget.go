package window

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// timeless is at or below the key of a row whose time is NULL, and above all that can be passed.
var timeless = codec.AppendInt(nil, math.MaxInt64)

// forgetting deletes the rows that a watermark on the order has made useless. It changes no
// output. See plan.Forget for the two ways.
//
// A passed row that is kept for later ones to see is settled: its own values may have come from
// rows that are gone, so no review visits it. Settled rows are the first of their partition.
//
// A partition is weighed whenever it changes, and when its alarm rings. That is set for the
// time of its last row, and left as it is while rows are added, so most changes write none.
//
//	a partition's note   how many rows are settled | the key that its alarm is set for
//	alarms               that key | partition  →  partition
type forgetting struct {
	*plan.Forget
	order  int
	closed eventtime.Rule
	alarms *storage.Table
	due    *storage.Sweeper

	// passed and alarm are this epoch's limits, as keys. They are empty without a watermark.
	passed, alarm []byte
	key           storage.Key
	note          []byte
}

func newForgetting(env operators.Env, n *plan.Node, op *plan.Window) (*forgetting, error) {
	closed, err := eventtime.NewRule(n, op.Forget.Closed)
	f := &forgetting{Forget: op.Forget, order: op.Order[0].Column, closed: closed, alarms: env.State.Table(op.Alarms)}
	f.due = env.State.Sweeper(op.Alarms)
	return f, err
}

func (f *forgetting) advance(inputs []operators.Watermarks) {
	limit := func(dst []byte, w operators.Watermark) []byte {
		if w == 0 {
			return dst[:0]
		}
		return codec.AppendInt(dst[:0], w.Int())
	}
	w := inputs[0].Of(f.order)
	if f.passed = limit(f.passed, w); f.Closed != nil {
		w = f.closed.Apply(inputs)
	}
	f.alarm = limit(f.alarm, w)
}

// settled returns how many rows of the partition in hand are, and the key of its alarm.
func (w *Window) settled() (rows int, alarm []byte) {
	if len(w.Note()) == 0 {
		return 0, nil
	}
	note := codec.NewReader(w.Note())
	return int(note.Uint()), note.Rest()
}

// ringAlarms weighs the partitions that may have been passed without a change.
func (w *Window) ringAlarms() error {
	if len(w.forgetting.alarm) == 0 {
		return nil
	}
	return w.forgetting.due.Sweep(w.forgetting.alarm, func(partition []byte) error {
		if err := w.env.Err(); err != nil {
			return err
		}
		w.inHand = append(w.inHand[:0], partition...)
		return w.Edit(w.inHand, w.forget)
	})
}

// forget deletes what it can of the partition in hand, which has been reviewed.
func (w *Window) forget() error {
	f, useless := w.forgetting, 0
	settled, alarm := w.settled()
	if before, _ := w.Find(f.alarm); f.Closed != nil && before == w.Len() {
		settled, useless = before, before
	} else if f.Sight != nil {
		passed, _ := w.Find(f.passed)
		settled = max(settled, passed)
		useless = w.firstInSight(settled)
	}
	for range useless {
		w.Remove(0)
	}
	if bytes.Compare(alarm, f.alarm) < 0 {
		alarm = nil // it rings in this epoch
	}
	if f.note = f.note[:0]; w.Len() > 0 {
		if last := w.At(w.Len() - 1).Key; len(alarm) == 0 && bytes.Compare(last, f.alarm) >= 0 && bytes.Compare(last, timeless) < 0 {
			alarm, f.key = last, append(append(f.key.Start(w.inHand.Vnode()), last...), w.inHand.Parts()...)
			if err := f.alarms.Put(f.key, w.inHand); err != nil {
				return err
			}
		}
		f.note = append(binary.AppendUvarint(f.note, uint64(settled-useless)), alarm...)
	}
	if !bytes.Equal(f.note, w.Note()) {
		w.SetNote(f.note)
	}
	return nil
}

// firstInSight returns the first position that the rows from a given one on can see, whatever changes among them.
func (w *Window) firstInSight(from int) int {
	first := from
	for i, s := range w.forgetting.Sight {
		at := max(from-int(s.Rows), 0)
		if s.Picked > 0 {
			mark := w.calls[i].(*pick).mark
			at = min(at, w.Nth(mark, max(w.Count(mark, at)-int(s.Picked), 0)))
		}
		first = min(first, at)
	}
	return first
}
