// Package layout turns the records of a topic into the rows of a relation.
package layout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Layout turns a record into a row, taking each column from its origin.
//
// Under FORMAT UPSERT the primary key comes from the record's key alone, and the
// value's fields of the same names are not read. A tombstone has nothing else to
// go by, and neither has compaction, so any other rule would make the table
// depend on how much of the topic had been compacted.
type Layout struct {
	columns []catalog.Column
	format  *format.Format
	upsert  bool
	// changes replaces the decoders of value and key under FORMAT DEBEZIUM.
	changes *debezium.Decoder
	parts   []*part
	// value and key are the columns that are decoded from each.
	value, key fields
	// checked are the columns of the envelope that can refuse a record, and
	// keyed is set if a record without a key is refused.
	checked []int
	keyed   bool

	// ids is the row id and others are the columns that no decoder fills, as far
	// as they are built.
	ids    *batch.Column
	others []other
	clock  func() int64
}

// fields is the columns that one decoder fills.
type fields struct {
	decoder format.Decoder
	places  []int           // in the relation
	into    []*batch.Column // nil for those that are not built
}

type other struct {
	origin catalog.Origin
	column *batch.Column
}

var errNoKey = errors.New("the record has no key")

// New checks that records can give the relation's columns. The clock is for those that ask for the time.
func New(rel *catalog.Relation, f *format.Format, clock func() int64) (l *Layout, err error) {
	l = &Layout{columns: slices.Clone(rel.Columns), format: f, upsert: rel.Connector.Format == catalog.FormatUpsert, clock: clock}
	identified := false
	var listed []catalog.Column // those that a value has, of which some are passed over
	var passed []int
	for i := range l.columns {
		c := &l.columns[i]
		if c.Type == types.RowID {
			continue
		}
		primary := slices.Contains(rel.Key, i)
		c.NotNull = c.NotNull || primary
		if primary && (c.Origin == catalog.FromValue || c.Origin == catalog.FromKey) {
			identified, l.keyed = true, l.keyed || l.upsert || c.Origin == catalog.FromKey
		} else if primary && l.upsert && c.Origin != catalog.FromPartition {
			return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "column %q cannot be in the primary key under FORMAT UPSERT", c.Name).
				WithHint("A tombstone names the row to delete by the record's key alone.")
		}
		switch {
		case c.Origin == catalog.FromValue && primary && l.upsert:
			l.key.places, passed, listed = append(l.key.places, i), append(passed, len(listed)), append(listed, *c)
		case c.Origin == catalog.FromValue:
			l.value.places, listed = append(l.value.places, i), append(listed, *c)
		case c.Origin == catalog.FromHeader, c.Origin == catalog.FromPayload:
			l.parts = append(l.parts, newPart(c, i))
		case c.Origin == catalog.FromKey, c.Origin == catalog.FromTimestamp && c.NotNull:
			l.checked = append(l.checked, i)
		}
	}
	if l.upsert && !identified {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "FORMAT UPSERT needs a table with a primary key that the record's key gives")
	}
	l.value.into, l.key.into = make([]*batch.Column, len(l.value.places)), make([]*batch.Column, len(l.key.places))
	if rel.Upsert.Follows {
		l.changes, err = f.NewChangeDecoder(rel)
		return l, err
	}
	if l.value.decoder, err = f.NewDecoder(listed, passed); err != nil {
		return nil, err
	}
	l.key.decoder, err = f.NewKeyDecoder(l.columnsOf(&l.key))
	return l, err
}

// ValueColumns returns the columns that are decoded from a record's value.
func (l *Layout) ValueColumns() []catalog.Column { return l.columnsOf(&l.value) }

func (l *Layout) columnsOf(f *fields) (columns []catalog.Column) {
	for _, i := range f.places {
		columns = append(columns, l.columns[i])
	}
	return columns
}

// buffers is a decoder, as far as its memory goes.
type buffers interface {
	Capacity() int
	Release()
}

func (l *Layout) decoders() []buffers {
	if l.changes != nil {
		return []buffers{l.changes}
	}
	return []buffers{l.value.decoder, l.key.decoder}
}

// Capacity returns the bytes that the buffers occupy.
func (l *Layout) Capacity() (bytes int) {
	for _, d := range l.decoders() {
		bytes += d.Capacity()
	}
	for _, p := range l.parts {
		bytes += p.row[0].Capacity()
	}
	return bytes
}

// Release lets go of the buffers.
func (l *Layout) Release() {
	for _, d := range l.decoders() {
		d.Release()
	}
	for _, p := range l.parts {
		p.row[0] = batch.NewColumn(p.declared.Type)
	}
}

// Aim makes rows go to built, which has nil for each column that nobody uses.
func (l *Layout) Aim(built []*batch.Column) {
	for _, f := range []*fields{&l.value, &l.key} {
		for at, i := range f.places {
			f.into[at] = built[i]
		}
	}
	if l.changes != nil {
		l.changes.Aim(built)
	}
	for _, p := range l.parts {
		p.into = built[p.place]
	}
	l.ids, l.others = nil, nil
	filled := []catalog.Origin{catalog.FromValue, catalog.FromHeader, catalog.FromPayload, catalog.FromChange}
	for i, c := range l.columns {
		if c.Type == types.RowID {
			l.ids = built[i]
		} else if !slices.Contains(filled, c.Origin) && built[i] != nil {
			l.others = append(l.others, other{c.Origin, built[i]})
		}
	}
}

// Append adds the current record's rows to the columns and their ops to ops, or nothing and
// the reason why not. A record can stand for no row, and one of Debezium's for two.
func (l *Layout) Append(ops []batch.Op, r *client.Records, partition int32, id types.ID) (_ []batch.Op, err error) {
	if l.keyed || len(l.checked)+len(l.parts) > 0 {
		if err := l.check(r); err != nil {
			return ops, err
		}
	}
	before, op := len(ops), batch.Insert
	switch {
	case l.changes != nil:
		ops, err = l.changes.Append(ops, r.Key, r.Value, partition)
	case l.upsert:
		op, err = l.appendKeyed(r)
	default:
		err = l.value.decoder.Decode(r.Value, l.value.into)
	}
	if err == nil && l.changes == nil {
		ops = append(ops, op)
	} else if errors.Is(err, fill.ErrNoRow) {
		err = nil
	}
	for range len(ops) - before {
		l.appendOthers(r, partition, id)
	}
	return ops, err
}

// appendOthers fills the columns that no decoder has.
func (l *Layout) appendOthers(r *client.Records, partition int32, id types.ID) {
	for _, p := range l.parts {
		if p.into != nil {
			p.into.AppendRow(p.row[0], 0)
		}
	}
	if l.ids != nil {
		batch.Append(l.ids, id)
	}
	for _, o := range l.others {
		switch {
		case o.origin == catalog.FromKey && r.Key != nil:
			o.column.AppendRaw(r.Key)
		case o.origin == catalog.FromPartition:
			batch.Append(o.column, partition)
		case o.origin == catalog.FromOffset:
			batch.Append(o.column, r.Offset)
		case o.origin == catalog.FromTimestamp && hasTimestamp(r):
			batch.Append(o.column, r.Timestamp*1000)
		case o.origin == catalog.FromClock:
			batch.Append(o.column, l.clock())
		default:
			o.column.AppendNull()
		}
	}
}

// hasTimestamp is false for -1, which is Kafka's none, and for what no timestamptz holds.
func hasTimestamp(r *client.Records) bool {
	return r.Timestamp >= 0 && r.Timestamp <= datetime.MaxTimestamp/1000
}

// check reads all of a record but its fields.
func (l *Layout) check(r *client.Records) error {
	if l.keyed && len(r.Key) == 0 {
		return errNoKey
	}
	for _, i := range l.checked {
		if err := checkEnvelope(&l.columns[i], r); err != nil {
			return err
		}
	}
	// A delete needs none of the parts, and a tombstone may lack them.
	deletes := (l.upsert || l.changes != nil) && l.format.IsTombstone(r.Value)
	for _, p := range l.parts {
		if err := p.read(r); err != nil && !deletes {
			return err
		} else if p.row[0].Len() == 0 {
			p.row[0].AppendNull()
		}
	}
	return nil
}

// appendKeyed decodes a record under FORMAT UPSERT.
func (l *Layout) appendKeyed(r *client.Records) (batch.Op, error) {
	if len(l.key.places) > 0 {
		if err := l.key.decoder.Decode(r.Key, l.key.into); err != nil {
			return 0, unusableKey(r.Key, err)
		}
	}
	if l.format.IsTombstone(r.Value) {
		fill.AppendNulls(l.value.into...)
		return batch.Delete, nil
	}
	err := l.value.decoder.Decode(r.Value, l.value.into)
	if err != nil {
		fill.Retract(l.key.into...)
	}
	return batch.Insert, err
}

// checkEnvelope says why a record's key or timestamp does not fit its column.
func checkEnvelope(c *catalog.Column, r *client.Records) error {
	switch {
	case c.Origin == catalog.FromTimestamp:
		if !hasTimestamp(r) {
			return fmt.Errorf("the record has no timestamp, but column %q is NOT NULL", c.Name)
		}
	case r.Key == nil && c.NotNull:
		return fmt.Errorf("%w, but column %q is NOT NULL", errNoKey, c.Name)
	case c.Type == types.Text && !isText(r.Key):
		return unusableKey(r.Key, fmt.Errorf("column %q is text, which is UTF-8 without zero bytes", c.Name))
	}
	return nil
}

func unusableKey(key []byte, why error) error {
	const quoted = 64 // bytes, which leaves room for the cause in a dead letter's reason
	return fmt.Errorf("the key %q cannot be used: %w", key[:min(len(key), quoted)], why)
}
