package ordered

import (
	"bytes"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
)

// firsts finds the first row of each partition in one batch.
type firsts struct {
	partitions keymap.Map
	rows       []placed // by partition
	keys       []byte
}

// placed is a row whose key is in keys from start on.
type placed struct {
	row, start int
	layout
}

func (f *firsts) size() int { return f.partitions.Size() + keymap.SliceSize(f.rows) + cap(f.keys) }

func (f *firsts) key(p placed) []byte { return f.keys[p.start:][:p.end] }

// AddFirsts is Add for inserts of which only each partition's first is of any use. It
// spares the others of the batch their encoding.
func (c *Changes) AddFirsts(b *batch.Batch, wanted Filter) error {
	f := &c.firsts
	f.partitions.Reset()
	f.rows, f.keys = f.rows[:0], f.keys[:0]
	for row, hash := range c.hasher.Hash(b) {
		p := placed{row, len(f.keys), c.place(b, row, hash)}
		switch id, added := f.partitions.Add(c.key[:p.partitionEnd]); {
		case added:
			f.rows = append(f.rows, p)
		case bytes.Compare(c.key, f.key(f.rows[id])) < 0:
			f.rows[id] = p
		default:
			continue
		}
		f.keys = append(f.keys, c.key...)
	}
	for _, p := range f.rows {
		if err := c.put(f.key(p), p.layout, b, p.row, wanted); err != nil {
			return err
		}
	}
	return nil
}
