package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// layout turns a record into a row, taking each column from its origin.
//
// Under FORMAT UPSERT the primary key comes from the record's key alone, and the
// value's fields of the same names are not read. A tombstone has nothing else to
// go by, and neither has compaction, so any other rule would make the table
// depend on how much of the topic had been compacted.
type layout struct {
	columns []catalog.Column
	upsert  bool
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

func newLayout(rel *catalog.Relation, clock func() int64) (l *layout, err error) {
	l = &layout{columns: slices.Clone(rel.Columns), upsert: rel.Connector.Format == format.Upsert, clock: clock}
	identified := false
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
			l.key.places = append(l.key.places, i)
		case c.Origin == catalog.FromValue:
			l.value.places = append(l.value.places, i)
		case c.Origin == catalog.FromKey, c.Origin == catalog.FromTimestamp && c.NotNull:
			l.checked = append(l.checked, i)
		}
	}
	if l.upsert && !identified {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "FORMAT UPSERT needs a table with a primary key that the record's key gives")
	}
	if l.value.decoder, err = format.NewDecoder(rel.Connector, l.value.declare(l.columns)); err != nil {
		return nil, err
	}
	l.key.decoder, err = format.NewKeyDecoder(rel.Connector, l.key.declare(l.columns))
	return l, err
}

func (f *fields) declare(all []catalog.Column) (columns []catalog.Column) {
	for _, i := range f.places {
		columns = append(columns, all[i])
	}
	f.into = make([]*batch.Column, len(columns))
	return columns
}

// aim makes rows go to built, which has nil for each column that nobody uses.
func (l *layout) aim(built []*batch.Column) {
	for _, f := range []*fields{&l.value, &l.key} {
		for at, i := range f.places {
			f.into[at] = built[i]
		}
	}
	l.ids, l.others = nil, nil
	for i, c := range l.columns {
		if c.Type == types.RowID {
			l.ids = built[i]
		} else if c.Origin != catalog.FromValue && built[i] != nil {
			l.others = append(l.others, other{c.Origin, built[i]})
		}
	}
}

// append adds the current record to the columns, or nothing and the reason why not.
func (l *layout) append(r *client.Records, partition int32, id types.ID) (op batch.Op, err error) {
	if l.keyed || len(l.checked) > 0 {
		op, err = l.appendKeyed(r)
	} else {
		err = l.value.decoder.Decode(r.Value, l.value.into)
	}
	if err != nil {
		return op, err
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
	return op, nil
}

// hasTimestamp is false for -1, which is Kafka's none, and for what no timestamptz holds.
func hasTimestamp(r *client.Records) bool {
	return r.Timestamp >= 0 && r.Timestamp <= datetime.MaxTimestamp/1000
}

// appendKeyed decodes a record of which more than the value matters.
func (l *layout) appendKeyed(r *client.Records) (batch.Op, error) {
	if l.keyed && len(r.Key) == 0 {
		return 0, errNoKey
	}
	tombstone := l.upsert && len(r.Value) == 0
	for _, i := range l.checked {
		if err := checkEnvelope(&l.columns[i], r); err != nil {
			return 0, err
		}
	}
	if len(l.key.places) > 0 {
		if err := l.key.decoder.Decode(r.Key, l.key.into); err != nil {
			return 0, unusableKey(r.Key, err)
		}
	}
	if tombstone {
		for _, c := range l.value.into {
			if c != nil {
				c.AppendNull()
			}
		}
		return batch.Delete, nil
	}
	err := l.value.decoder.Decode(r.Value, l.value.into)
	if err != nil {
		for _, c := range l.key.into {
			if c != nil {
				c.Truncate(c.Len() - 1)
			}
		}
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
	case c.Type == types.Text && (!utf8.Valid(r.Key) || bytes.IndexByte(r.Key, 0) >= 0):
		return unusableKey(r.Key, fmt.Errorf("column %q is text, which is UTF-8 without zero bytes", c.Name))
	}
	return nil
}

func unusableKey(key []byte, why error) error {
	const quoted = 64 // bytes, which leaves room for the cause in a dead letter's reason
	return fmt.Errorf("the key %q cannot be used: %w", key[:min(len(key), quoted)], why)
}
