package fn

import (
	"errors"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Run is what the nodes of a program share while they evaluate one batch.
type Run struct {
	// Tolerant makes a row that fails NULL. Otherwise its failure ends the run.
	Tolerant bool
	// Length is the number of rows in the batch.
	Length int
	// Failures holds each row's first, or is empty if there is none.
	Failures []error

	meter
	outputs []*batch.Column // of every node that computes
	all     []int32         // 0, 1, 2, ...
}

// Start begins on a batch of some length, of which it lists the rows from and before to.
func (r *Run) Start(length, from, to int) []int32 {
	for len(r.all) < to {
		r.all = append(r.all, int32(len(r.all)))
	}
	r.Length, r.meter, r.Failures = length, meter{oneRow: to-from <= 1}, r.Failures[:0]
	return r.all[from:to]
}

// NewColumn returns a column for a node's results.
func (r *Run) NewColumn(t types.Type) *batch.Column {
	c := batch.NewColumn(t)
	r.outputs = append(r.outputs, c)
	return c
}

// Capacity returns the bytes that the program's computed columns occupy. Its other
// buffers take a few words for each row and node, whatever the values.
func (r *Run) Capacity() int {
	size := 0
	for _, c := range r.outputs {
		size += c.Capacity()
	}
	return size
}

// Failed makes row i of c NULL, and returns an error if the run is to end.
func (r *Run) Failed(c *batch.Column, i int32, err error) error {
	c.SetNull(int(i))
	switch {
	case errors.Is(err, ErrNull):
		return nil
	case !r.Tolerant || errors.Is(err, ErrSplit):
		return err
	case len(r.Failures) == 0:
		r.Failures = Sized(r.Failures, r.Length)
		clear(r.Failures)
	}
	if r.Failures[i] == nil {
		r.Failures[i] = err
	}
	return nil
}

// Put appends raw to c as row i.
func (r *Run) Put(c *batch.Column, i int32, raw []byte) error {
	if c.Len() < int(i) {
		Pad(c, int(i))
	}
	if err := r.Spend(len(raw)); err != nil {
		return r.Failed(c, i, err)
	}
	c.AppendRaw(raw)
	return nil
}
