package batch

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// leastRun is the mean length from which runs of consecutive rows are copied faster than single rows.
const leastRun = 8

// run is the rows from one up to another.
type run struct{ from, to int }

// findRuns appends the runs of some rows, or reports false if they are short or dst has no room.
func findRuns(dst []run, rows []int32) (_ []run, ok bool) {
	most := min(len(rows)/leastRun, cap(dst))
	for at := 0; at < len(rows); {
		if len(dst) == most {
			return nil, false
		}
		start, shift := at, int(rows[at])-at
		for at < len(rows) && int(rows[at])-at == shift {
			at++
		}
		dst = append(dst, run{start + shift, at + shift})
	}
	return dst, true
}

// appendRuns is AppendRows for runs.
func (b *Batch) appendRuns(src *Batch, runs ...run) {
	for _, r := range runs {
		first := len(b.Ops)
		b.Ops = append(b.Ops, src.Ops[r.from:r.to]...)
		if b.Ops[first] == UpdateInsert {
			b.Ops[first] = Insert
		}
		if last := len(b.Ops) - 1; b.Ops[last] == UpdateDelete {
			b.Ops[last] = Delete
		}
	}
	for at, c := range b.Columns {
		for _, r := range runs {
			c.appendRun(src.Columns[at], r)
		}
	}
}

func (c *Column) appendRun(src *Column, r run) {
	const step = 56 // the bits that a word has at any shift
	for row, end := r.from, min(r.to, 8*len(src.valid)); row < end; row += step {
		if nulls := src.nullsFrom(row) & (1<<min(end-row, step) - 1); nulls != 0 {
			c.setNulls(c.length+row-r.from, nulls)
		}
	}
	if c.length += r.to - r.from; c.width != 0 {
		c.data = append(c.data, src.data[r.from*c.width:r.to*c.width]...)
		return
	}
	start, ends, known := src.offsets[r.from], src.offsets[r.from+1:r.to+1], len(c.offsets)
	shift := int32(len(c.data)) - start
	if c.data = append(c.data, src.data[start:src.offsets[r.to]]...); len(c.data) > math.MaxInt32 {
		panic(offsetOverflow)
	}
	c.offsets = slices.Grow(c.offsets, len(ends))[:known+len(ends)]
	added := c.offsets[known:][:len(ends)]
	for i, end := range ends {
		added[i] = end + shift
	}
}

// nullsFrom returns a bit for each NULL from a row on, which must lie within the bitmap.
func (c *Column) nullsFrom(row int) uint64 {
	rest := c.valid[row>>3:]
	if len(rest) >= 8 {
		return ^binary.LittleEndian.Uint64(rest) >> (row & 7)
	}
	var nulls uint64
	for i, valid := range rest {
		nulls |= uint64(^valid) << (8 * i)
	}
	return nulls >> (row & 7)
}

// setNulls makes NULL the rows from one on that have their bit set. Some must.
func (c *Column) setNulls(row int, nulls uint64) {
	c.SetNull(row + bits.Len64(nulls) - 1)
	nulls <<= row & 7
	for at := row >> 3; nulls != 0; at, nulls = at+1, nulls>>8 {
		c.valid[at] &^= byte(nulls)
	}
}
