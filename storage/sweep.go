package storage

import (
	"bytes"
	"errors"
	"math"
	"math/bits"

	"github.com/weirdb/weir/sql/plan"
)

// fence is the whole of the parts of a key that sorts after every integer and before NULL.
const fence = 0xfe

// Sweeper deletes the keys of a table whose first part, an integer, is below a limit
// that only rises. Nothing may be written below a limit once it has been swept to.
//
// Keys are ordered by that part only within a section: those of one vnode whose
// groups have one length. A sweep visits the sections that may have keys. It starts
// each at the last limit, above its tombstones, and a fence key at the end of each
// keeps the store from reading on into the tombstones of the next. So its work
// follows what it deletes. Range deletes would spare the reads, but there would be
// one for each section and sweep, and every later read of the table would pay for them.
type Sweeper struct {
	table *Table
	limit []byte
	// target is the limit of the sweep under way, and halt the key at which it has stopped.
	target []byte
	halt   Key
	// occupied has the sections that may have keys, and fenced those that have their fence.
	occupied, fenced [VnodeCount]lengths
	surveyed         Vnodes
	key              Key
}

// lengths is a set of the lengths of groups.
type lengths [4]uint64

func (l *lengths) add(n byte)      { l[n/64] |= 1 << (n % 64) }
func (l *lengths) remove(n byte)   { l[n/64] &^= 1 << (n % 64) }
func (l *lengths) has(n byte) bool { return l[n/64]&(1<<(n%64)) != 0 }

func (l lengths) all(yield func(byte) bool) {
	for i, word := range l {
		for ; word != 0; word &= word - 1 {
			if !yield(byte(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// Sweeper returns the sweeper of a table, which it opens unless the shard has.
func (s *Shard) Sweeper(id plan.TableID) *Sweeper {
	t := s.opened(id)
	t.sweeper = &Sweeper{table: t}
	return t.sweeper
}

// ErrEnough, from the function that Sweep calls, stops the sweep before that key. The next
// Sweep goes on from there, to the same limit.
var ErrEnough = errors.New("enough has been swept for now")

// Sweep deletes the keys whose parts are below limit, and calls visit with each one's
// value. It uses the table's cursor. Visit may write keys that are not below limit.
func (w *Sweeper) Sweep(limit []byte, visit func(value []byte) error) error {
	if w.halt == nil {
		w.target = append(w.target[:0], limit...)
	}
	if bytes.Compare(w.target, w.limit) <= 0 {
		return nil
	}
	for v := range w.table.shard.vnodes.All() {
		if err := w.survey(v); err != nil {
			return err
		}
		for length := range w.occupied[v].all {
			if err := w.sweepSection(v, length, visit); errors.Is(err, ErrEnough) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	w.limit, w.halt = append(w.limit[:0], w.target...), nil
	return nil
}

// Key returns, while Sweep visits a value, that value's key.
func (w *Sweeper) Key() Key { return w.table.cursor.Key() }

// survey finds the sections that an earlier run left in a vnode.
func (w *Sweeper) survey(v Vnode) error {
	if w.surveyed.Has(v) {
		return nil
	}
	w.surveyed |= 1 << v
	for length := 0; length <= math.MaxUint8; length++ {
		w.key = append(w.key[:0], byte(v), byte(length))
		cursor := w.table.ScanFrom(w.key[:1], w.key)
		if !cursor.Next() {
			return cursor.Err()
		}
		w.occupied[v].add(cursor.Key()[1])
		length = int(cursor.Key()[1])
	}
	return nil
}

func (w *Sweeper) sweepSection(v Vnode, length byte, visit func(value []byte) error) error {
	if w.key = append(w.key[:0], byte(v), length); !w.fenced[v].has(length) {
		w.fenced[v].add(length)
		if err := w.table.Put(append(w.key, fence), nil); err != nil {
			return err
		}
	}
	if w.key = append(w.key, w.limit...); bytes.HasPrefix(w.halt, w.key[:keyHeader]) {
		w.key = append(w.key[:0], w.halt...)
	} else if bytes.Compare(w.halt, w.key) > 0 {
		return nil
	}
	w.occupied[v].remove(length) // first, since visit may write behind the cursor's back
	cursor := w.table.ScanFrom(w.key[:keyHeader], w.key)
	for cursor.Next() {
		if parts := cursor.Key().Parts(); bytes.Compare(parts, w.target) >= 0 {
			if parts[0] != fence {
				w.occupied[v].add(length)
			}
			return nil
		}
		if err := visit(cursor.Value()); err != nil {
			w.halt = append(w.halt[:0], cursor.Key()...)
			w.occupied[v].add(length)
			return err
		}
		if err := cursor.remove(); err != nil {
			return err
		}
	}
	return cursor.Err()
}
