// Package format turns the records of a topic into columns. Each encoding has
// a package of its own below this one. It is not part of weir's public API.
package format

import (
	"context"
	"slices"

	"github.com/weirdb/weir/operators/format/avro"
	"github.com/weirdb/weir/operators/format/csv"
	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/operators/format/protobuf"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage/budget"
)

// Decoder reads records of one declaration.
type Decoder = fill.Decoder

// Format is a connector's FORMAT and ENCODE, and what its decoders share. It is safe for
// concurrent use.
type Format struct {
	options
	// value and key are the schemas that the columns were declared against, where there are any.
	value, key *schema
	// writers is nil without a registry.
	writers *writers
}

// Open says what is wrong with a connector's FORMAT, its ENCODE or their options. It does no
// I/O. The schemas that are fetched later are charged to owner.
func Open(c *catalog.Connector, memory *budget.Budget, owner string) (f *Format, err error) {
	f = &Format{}
	if f.options, err = readOptions(c); err != nil {
		return nil, err
	}
	if f.value, err = f.parse(context.Background(), c.Schemas.Value, f.message); err != nil {
		return nil, err
	}
	if f.key, err = f.parse(context.Background(), c.Schemas.Key, f.keyMessage); err != nil {
		return nil, err
	}
	if f.value == nil && f.location != "" {
		return nil, errNoSchema(f.encoding)
	}
	if f.registry != nil {
		f.writers = newWriters(f, memory.Open(budget.Caches, owner))
	}
	return f, nil
}

// Close drops the connections to the registry, and its schemas.
func (f *Format) Close() {
	if f.writers != nil {
		f.writers.client.Close()
		f.writers.account.Close()
	}
}

// Expands reports whether a row can be much larger than its record.
func (f *Format) Expands() bool { return f.hasSchema() }

// IsTombstone reports whether a record has no value. An empty one counts, unless it means something.
func (f *Format) IsTombstone(value []byte) bool {
	return value == nil || len(value) == 0 && f.encoding != encodeBytes && (f.encoding != encodeProtobuf || f.writers != nil)
}

// NewDecoder returns a decoder for the columns that a record's value has. Those whose indexes
// are in passed are not read, and Decode's into leaves them out. If a writer's schema is not
// at hand, Decode returns a *Pending.
func (f *Format) NewDecoder(columns []catalog.Column, passed []int) (Decoder, error) {
	if f.encoding == encodeCSV {
		return csv.NewDecoder(columns, passed, f.csv), nil
	}
	var read []catalog.Column
	for i, c := range columns {
		if !slices.Contains(passed, i) {
			read = append(read, c)
		}
	}
	switch {
	case f.encoding == encodeBytes:
		return newBytesDecoder(read)
	case f.hasSchema():
		return f.schemaDecoder(f.value, read, f.message != ""), nil
	}
	return json.NewDecoder(read, f.json)
}

// NewKeyDecoder is NewDecoder for the columns that come from a record's key.
func (f *Format) NewKeyDecoder(columns []catalog.Column) (Decoder, error) {
	switch {
	case f.encoding == encodeCSV:
		return csv.NewKeyDecoder(columns, f.csv), nil
	case f.key != nil && f.writers == nil:
		return f.schemaDecoder(f.key, columns, true), nil
	}
	text, err := json.NewKeyDecoder(columns, f.json)
	if err != nil || f.writers == nil {
		return text, err
	}
	return &keyDecoder{text: text, framed: f.schemaDecoder(f.key, columns, f.key != nil)}, nil
}

// compiled is a decoder of one writer's schema.
type compiled interface {
	Decoder
	// Check returns the columns that the schema lacks, or why it does not fit the others.
	Check() (absent []string, _ error)
	Size() int
}

// compile returns the decoder of a writer's records. declared may be nil.
func (f *Format) compile(writer, declared *schema, columns []catalog.Column, exact bool) compiled {
	if declared == nil {
		declared = &schema{}
	}
	switch {
	case f.encoding == encodeAvro:
		return avro.NewDecoder(writer.avro, declared.avro, columns, exact)
	case f.writers == nil:
		return protobuf.NewDecoder(writer.protobuf, columns)
	}
	return protobuf.NewIndexedDecoder(writer.protobuf, declared.protobuf, columns, exact)
}

func (f *Format) schemaDecoder(declared *schema, columns []catalog.Column, exact bool) Decoder {
	if f.writers == nil {
		return f.compile(declared, declared, columns, exact)
	}
	return &framedDecoder{byWriter[compiled]{writers: f.writers, compile: func(w *schema) compiled { return f.compile(w, declared, columns, exact) }}}
}

// NewChangeDecoder returns the decoder of a table under FORMAT DEBEZIUM.
func (f *Format) NewChangeDecoder(r *catalog.Relation) (*debezium.Decoder, error) {
	t := debezium.NewTable(r)
	if f.encoding == encodeJSON {
		return debezium.NewJSONDecoder(t, f.debezium, f.json)
	}
	key, err := f.NewKeyDecoder(t.Key)
	if err != nil {
		return nil, err
	}
	var declared *avro.Schema
	if f.value != nil {
		declared = f.value.avro
	}
	if f.writers == nil {
		return debezium.NewDecoder(t, f.debezium, debezium.NewAvroEnvelope(declared, declared, t), key), nil
	}
	compile := func(w *schema) *debezium.AvroEnvelope { return debezium.NewAvroEnvelope(w.avro, declared, t) }
	return debezium.NewDecoder(t, f.debezium, &framedEnvelope{byWriter[*debezium.AvroEnvelope]{writers: f.writers, compile: compile}}, key), nil
}
