// Package debezium turns Debezium's change events into requests to a table. It is not part
// of weir's public API.
//
// An event is an envelope around two images of a row, before and after. A request is the
// image after as an insert, which replaces the row of its key, or the key of the image before
// as a delete. Neither depends on what the table holds, so events that are delivered again
// lead to the same rows.
package debezium

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Table is the columns that events fill.
type Table struct {
	// Row has those of an image, and Key those of the primary key.
	Row, Key []catalog.Column
	// The places of the same in the relation, and that of the catalog.Change.
	row, key []int
	change   int
}

// NewTable takes a table whose primary key is among the columns that come from the value.
func NewTable(r *catalog.Relation) *Table {
	t := &Table{key: r.Key}
	for i, c := range r.Columns {
		switch c.Origin {
		case catalog.FromValue:
			t.Row, t.row = append(t.Row, c), append(t.row, i)
		case catalog.FromChange:
			t.change = i
		}
	}
	for _, i := range r.Key {
		t.Key = append(t.Key, catalog.Column{Name: r.Columns[i].Name, Type: r.Columns[i].Type, Modifier: r.Columns[i].Modifier, NotNull: true})
	}
	return t
}

// Envelope takes events of one encoding apart.
type Envelope interface {
	// Open returns parts that last until the next call, or nil for an envelope around nothing.
	Open(record []byte) (*Parts, error)
	Capacity() int
	Release()
}

// The members of an envelope.
const (
	before = iota
	after
	operation
	source
	memberCount
)

var memberNames = [memberCount]string{"before", "after", "op", "source"}

// Parts is the members of an event, nil where they are null or absent, and a decoder for each.
// That of before reads only the key.
type Parts struct {
	members  [memberCount][]byte
	decoders [memberCount]fill.Decoder
}

// The columns that op and source are read into. Connectors differ in the types of these fields.
var (
	operationColumns = []catalog.Column{{Name: "op", Type: types.Text}}
	sourceColumns    = []catalog.Column{{Name: "ts_ms", Type: types.Text}, {Name: "lsn", Type: types.Text}, {Name: "pos", Type: types.Text}}
)

func (p *Parts) decode(member int, into []*batch.Column) error {
	if p.members[member] == nil {
		return sqlerr.New(sqlerr.DataException, "the event has no %q", memberNames[member])
	}
	if err := p.decoders[member].Decode(p.members[member], into); err != nil {
		return fmt.Errorf("%s: %w", memberNames[member], err)
	}
	return nil
}

func (p *Parts) capacity() (bytes int) {
	for _, d := range p.decoders {
		if d != nil {
			bytes += d.Capacity()
		}
	}
	return bytes
}

func (p *Parts) release() {
	clear(p.members[:])
	for _, d := range p.decoders {
		if d != nil {
			d.Release()
		}
	}
}

// maxKeptKey is the most bytes of a key that an idle decoder remembers.
const maxKeptKey = 1 << 10

// Decoder reads the events of one table. It serves one goroutine at a time.
type Decoder struct {
	table    *Table
	envelope Envelope
	keys     fill.Decoder
	// placeholders has, for each column of Row, the values that stand for an unchanged one.
	placeholders [][][]byte

	// row and change are where requests go, and key is the key's columns among row.
	row, key []*batch.Column
	change   *batch.Column
	// old holds the key of a row to delete, and fields what is read of op and source.
	old, fields *batch.Batch
	// deleted is the key of the last delete, until a row comes under it.
	deleted []byte
}

// NewDecoder returns a decoder whose events come in an envelope, and whose tombstones have
// keys that another decoder reads.
func NewDecoder(t *Table, o Options, envelope Envelope, keys fill.Decoder) *Decoder {
	d := &Decoder{table: t, envelope: envelope, keys: keys, old: &batch.Batch{}, fields: batch.New([]types.Type{types.Text, types.Text, types.Text})}
	if o.ignoreKey {
		d.keys = nil
	}
	for i, c := range t.Row {
		d.placeholders = append(d.placeholders, nil)
		if !slices.Contains(t.key, t.row[i]) {
			d.placeholders[i] = placeholdersOf(c, o.placeholder)
		}
	}
	for _, c := range t.Key {
		d.old.Columns = append(d.old.Columns, batch.NewColumn(c.Type))
	}
	return d
}

// Aim makes requests go to the table's columns, all of which are built.
func (d *Decoder) Aim(built []*batch.Column) {
	d.row, d.key, d.change = nil, nil, built[d.table.change]
	for _, i := range d.table.row {
		d.row = append(d.row, built[i])
	}
	for _, i := range d.table.key {
		d.key = append(d.key, built[i])
	}
}

// Append adds a record's requests, of which there may be none or two, to the columns and
// to ops. If it fails, it adds nothing.
func (d *Decoder) Append(ops []batch.Op, key, value []byte, partition int32) (_ []batch.Op, err error) {
	var p *Parts
	if len(value) > 0 {
		if p, err = d.envelope.Open(value); err != nil {
			return ops, err
		}
	}
	if d.old.Reset(); p == nil {
		return d.appendTombstone(ops, key)
	}
	d.fields.Reset()
	if err := p.decode(operation, d.fields.Columns[:1]); err != nil {
		return ops, fmt.Errorf("%w, so it is not Debezium's: records that hold only the row are FORMAT UPSERT", err)
	}
	switch op := d.fields.Columns[0].Raw(0); string(op) {
	case "c", "r", "u":
		if bytes.Equal(key, d.deleted) {
			d.deleted = d.deleted[:0]
		}
		return d.appendRow(ops, p, partition)
	case "d":
		if p.members[before] == nil && len(key) > 0 && d.keys != nil {
			err = d.readKey(key)
		} else {
			err = p.decode(before, d.old.Columns)
		}
		if err != nil {
			return ops, err
		}
		d.deleted = append(d.deleted[:0], key...)
		return d.appendDelete(ops), nil
	case "t":
		fill.AppendNulls(d.row...)
		d.change.Finish(d.place(p, partition))
		return append(ops, batch.Delete), nil
	case "m": // a message that an application wrote to the log
		return ops, nil
	default:
		return ops, sqlerr.New(sqlerr.DataException, "op is %.20q, not c, r, u, d or t", op)
	}
}

// appendRow adds the image after. If the image before has another key, that row is deleted.
func (d *Decoder) appendRow(ops []batch.Op, p *Parts, partition int32) ([]batch.Op, error) {
	if err := p.decode(after, d.row); err != nil {
		return ops, err
	}
	change, last := d.place(p, partition), len(ops)
	for i, c := range d.row {
		if slices.ContainsFunc(d.placeholders[i], func(form []byte) bool { return bytes.Equal(c.Raw(last), form) }) {
			c.Truncate(last)
			c.AppendNull()
			change = change.Without(d.table.row[i])
		}
	}
	d.change.Finish(change)
	ops = append(ops, batch.Insert)
	// The image before may lack the key's columns: it has only what the upstream log keeps.
	if p.members[before] == nil || p.decode(before, d.old.Columns) != nil {
		return ops, nil
	}
	for i, c := range d.key {
		if c.Type().Compare(c.Raw(last), d.old.Columns[i].Raw(0)) != 0 {
			return d.appendDelete(ops), nil
		}
	}
	return ops, nil
}

// appendTombstone deletes by the record's key, since compaction may have removed the delete
// before it. If that delete has just been read, the key need not even be the table's.
func (d *Decoder) appendTombstone(ops []batch.Op, key []byte) ([]batch.Op, error) {
	if len(key) == 0 || d.keys == nil || bytes.Equal(key, d.deleted) {
		return ops, nil
	}
	if err := d.readKey(key); err != nil {
		return ops, err
	}
	return d.appendDelete(ops), nil
}

var errUnusableKey = errors.New("the record's key does not give the primary key")

func (d *Decoder) readKey(key []byte) error {
	if err := d.keys.Decode(key, d.old.Columns); err != nil {
		return fmt.Errorf("%w: %w", errUnusableKey, err)
	}
	return nil
}

// appendDelete adds a request to delete the key in old.
func (d *Decoder) appendDelete(ops []batch.Op) []batch.Op {
	for i, c := range d.key {
		c.AppendRow(d.old.Columns[i], 0)
	}
	for _, c := range d.row {
		if c.Len() == len(ops) {
			c.AppendNull()
		}
	}
	d.change.AppendNull()
	return append(ops, batch.Delete)
}

// place appends the event's Change to the buffer of its column.
func (d *Decoder) place(p *Parts, partition int32) catalog.Change {
	var numbers [3]uint64
	if d.fields.Reset(); p.members[source] != nil && p.decode(source, d.fields.Columns) == nil {
		for i, c := range d.fields.Columns {
			n, _ := wholeNumber(c.Raw(0))
			numbers[i] = uint64(max(n, 0))
		}
	}
	return catalog.AppendChange(d.change.Buffer(), partition, numbers[0], max(numbers[1], numbers[2]))
}

// Capacity returns the bytes that the buffers occupy.
func (d *Decoder) Capacity() int {
	size := d.envelope.Capacity() + d.old.Capacity() + d.fields.Capacity() + cap(d.deleted)
	if d.keys != nil {
		size += d.keys.Capacity()
	}
	return size
}

// Release lets go of them. The decoder can still be used.
func (d *Decoder) Release() {
	if d.envelope.Release(); d.keys != nil {
		d.keys.Release()
	}
	for _, c := range slices.Concat(d.old.Columns, d.fields.Columns) {
		*c = *batch.NewColumn(c.Type())
	}
	if cap(d.deleted) > maxKeptKey {
		d.deleted = nil
	}
}
