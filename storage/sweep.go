package storage

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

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
	// occupied has the sections that may have keys, and fenced those that have their fence.
	occupied, fenced [VnodeCount]lengths
	surveyed         bool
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
	at := slices.IndexFunc(s.tables, func(t *Table) bool { return t.id == id })
	if at < 0 {
		at = len(s.tables)
		s.Table(id)
	}
	t := s.tables[at]
	t.sweeper = &Sweeper{table: t}
	return t.sweeper
}

// Sweep deletes the keys whose parts are below limit, and calls visit with each one's
// value. It uses the table's cursor.
func (w *Sweeper) Sweep(limit []byte, visit func(value []byte) error) error {
	if bytes.Compare(limit, w.limit) <= 0 {
		return nil
	}
	for v := range w.table.shard.vnodes.All() {
		if !w.surveyed {
			if err := w.survey(v); err != nil {
				return err
			}
		}
		for length := range w.occupied[v].all {
			if err := w.sweepSection(v, length, limit, visit); err != nil {
				return err
			}
		}
	}
	w.surveyed, w.limit = true, append(w.limit[:0], limit...)
	return nil
}

// survey finds the sections that an earlier run left in a vnode.
func (w *Sweeper) survey(v Vnode) error {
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

func (w *Sweeper) sweepSection(v Vnode, length byte, limit []byte, visit func(value []byte) error) error {
	if w.key = append(w.key[:0], byte(v), length); !w.fenced[v].has(length) {
		w.fenced[v].add(length)
		if err := w.table.Put(append(w.key, fence), nil); err != nil {
			return err
		}
	}
	w.key = append(w.key, w.limit...)
	cursor := w.table.ScanFrom(w.key[:keyHeader], w.key)
	for cursor.Next() {
		if parts := cursor.Key().Parts(); bytes.Compare(parts, limit) >= 0 {
			if parts[0] == fence {
				w.occupied[v].remove(length)
			}
			return nil
		}
		if err := visit(cursor.Value()); err != nil {
			return err
		}
		if err := w.table.Delete(cursor.Key()); err != nil {
			return err
		}
	}
	return cursor.Err()
}
