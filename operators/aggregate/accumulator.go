package aggregate

import (
	"encoding/binary"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage/codec"
)

// accumulator holds one call's state for every cached group. Each is exact:
// taking a row out leaves the state that it would have had without that row.
type accumulator interface {
	// grow adds an empty group, and clear drops all groups.
	grow()
	clear()
	// shed drops what can be read again, and keeps the groups.
	shed()
	// reset empties the one group of a Fold, and keeps its memory if it can.
	reset()
	size() int
	// update applies the listed rows of b, each to the group groupOf[row].
	update(b *batch.Batch, rows, groupOf []int32) error
	// settle does the reads that result and save need after an update.
	settle(group int32) error
	// unsettle frees what the last settle read. Its group is of no use after that.
	unsettle()
	// result appends the group's value, unless that is out of range or the error is fatal.
	result(group int32, to *batch.Column) error
	save(dst []byte, group int32) []byte
	// load reads what save wrote into an empty group or, if the state is
	// mergeable, adds it to any group.
	load(group int32, in *codec.Reader)
}

// states is the part that accumulators share: a T for each group, and a count of
// the bytes that those point to.
type states[T any] struct {
	of      []T
	outside int
}

func (s *states[T]) grow() {
	var empty T
	s.of = append(s.of, empty)
}

func (s *states[T]) clear()             { *s = states[T]{} }
func (s *states[T]) reset()             { clear(s.of); s.outside = 0 }
func (s *states[T]) size() int          { return keymap.SliceSize(s.of) + s.outside }
func (s *states[T]) settle(int32) error { return nil }
func (s *states[T]) shed()              {}
func (s *states[T]) unsettle()          {}

type counts struct{ states[int64] }

func (c *counts) update(b *batch.Batch, rows, groupOf []int32) error {
	for _, row := range rows {
		c.of[groupOf[row]] += b.Ops[row].Sign()
	}
	return nil
}

func (c *counts) result(group int32, to *batch.Column) error {
	batch.Append(to, c.of[group])
	return nil
}

func (c *counts) save(dst []byte, group int32) []byte { return binary.AppendVarint(dst, c.of[group]) }
func (c *counts) load(group int32, in *codec.Reader)  { c.of[group] += in.Int() }
