// Package batch holds the unit of data that operators exchange: columns in
// Arrow's layout, and one op per row. It is not part of weir's public API.
package batch

import "github.com/weirdb/weir/sql/types"

const (
	// MaxRows is the size at which a batch is sent on. It is enough to spread
	// the cost of a call, and keeps a few columns within the L2 cache.
	MaxRows = 1024
	// MaxBytes sends a batch of wide rows on sooner. The row that crosses the
	// limit still belongs to the batch, so one huge value is no special case.
	MaxBytes = 256 << 10
)

// Op says what a row does to its relation.
type Op uint8

// An update is two adjacent rows of one batch with the same stream key.
const (
	Insert Op = iota
	Delete
	UpdateInsert // the new half of an update
	UpdateDelete // the old half, which comes first
)

// Retracts reports whether the row leaves the relation.
func (op Op) Retracts() bool { return op&Delete != 0 }

// Alone returns the op of an update's half that has lost its other half.
func (op Op) Alone() Op { return op & Delete }

// Sign is +1 for a row that arrives and -1 for one that leaves.
func (op Op) Sign() int64 { return 1 - 2*int64(op&Delete) }

func (op Op) String() string { return [...]string{"+", "-", "U+", "U-"}[op] }

// Batch is a sequence of changes to a relation.
//
// A batch that is passed to a function is lent: the callee neither changes it
// nor keeps any part of it, and the caller may reuse its buffers afterwards.
// Batches may share columns on the same terms.
type Batch struct {
	Ops     []Op
	Columns []*Column
}

// New returns an empty batch with a column for each type.
func New(columns []types.Type) *Batch {
	b := &Batch{Columns: make([]*Column, len(columns))}
	for i, t := range columns {
		b.Columns[i] = NewColumn(t)
	}
	return b
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Ops) }

// Size returns the bytes that the rows occupy.
func (b *Batch) Size() int {
	size := len(b.Ops)
	for _, c := range b.Columns {
		size += c.Size()
	}
	return size
}

// Capacity returns the bytes that the buffers occupy.
func (b *Batch) Capacity() int {
	size := cap(b.Ops)
	for _, c := range b.Columns {
		size += c.Capacity()
	}
	return size
}

// Full reports whether the batch has reached a limit. It is never true between
// the halves of an update.
func (b *Batch) Full() bool {
	n := len(b.Ops)
	return n > 0 && b.Ops[n-1] != UpdateDelete && (n >= MaxRows || b.Size() >= MaxBytes)
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() { b.Truncate(0) }

// Truncate drops the rows from n on.
func (b *Batch) Truncate(n int) {
	b.Ops = b.Ops[:n]
	for _, c := range b.Columns {
		c.Truncate(n)
	}
}

// AppendRow adds the values of row i of src, under op.
func (b *Batch) AppendRow(op Op, src *Batch, i int) {
	b.Ops = append(b.Ops, op)
	for at, c := range b.Columns {
		c.AppendRow(src.Columns[at], i)
	}
}

// AppendValues adds a row given value by value.
func (b *Batch) AppendValues(op Op, row ...types.Value) {
	b.Ops = append(b.Ops, op)
	for at, c := range b.Columns {
		c.AppendValue(row[at])
	}
}

// AppendRows adds the listed rows of src, which ascend. The half of an update
// whose other half is not listed becomes a plain delete or insert.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	var room [MaxRows / leastRun]run
	if runs, ok := findRuns(room[:0], rows); ok {
		b.appendRuns(src, runs...)
		return
	}
	for at, i := range rows {
		op := src.Ops[i]
		if op == UpdateDelete && (at+1 == len(rows) || rows[at+1] != i+1) ||
			op == UpdateInsert && (at == 0 || rows[at-1] != i-1) {
			op = op.Alone()
		}
		b.Ops = append(b.Ops, op)
	}
	for at, c := range b.Columns {
		c.AppendRows(src.Columns[at], rows)
	}
}

// AppendAll adds every row of src.
func (b *Batch) AppendAll(src *Batch) {
	b.Ops = append(b.Ops, src.Ops...)
	for at, c := range b.Columns {
		c.appendRun(src.Columns[at], run{0, src.Columns[at].length})
	}
}

// Part returns a copy of the rows in [from, to), on the terms of AppendRows.
func (b *Batch) Part(from, to int) *Batch {
	part, rows := &Batch{}, make([]int32, to-from)
	for _, c := range b.Columns {
		part.Columns = append(part.Columns, NewColumn(c.typ))
	}
	for i := range rows {
		rows[i] = int32(from + i)
	}
	part.AppendRows(b, rows)
	return part
}

// Select makes b a view of the listed columns of src, without copying them.
func (b *Batch) Select(src *Batch, columns []int) *Batch {
	b.Ops, b.Columns = src.Ops, b.Columns[:0]
	for _, i := range columns {
		b.Columns = append(b.Columns, src.Columns[i])
	}
	return b
}
