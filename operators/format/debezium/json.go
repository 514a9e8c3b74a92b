package debezium

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// maxSchemaBytes bounds the schema in a record, and maxKnownBytes those that a decoder remembers.
	maxSchemaBytes, maxKnownBytes = 1 << 20, 256 << 10
	// readingBytes is roughly what a column's reading takes for each of them.
	readingBytes = 128
)

// Kafka Connect can wrap a key or a value with its schema.
const (
	wrappedSchema = memberCount + iota
	wrappedPayload
)

var wrapperNames = append(memberNames[:], "schema", "payload")

// connectSchema is a type as Kafka Connect describes it.
type connectSchema struct {
	Type, Name, Field string
	Parameters        struct{ Scale string }
	Fields            []connectSchema
	Items             *connectSchema
}

// image decodes objects into some columns, by the schema that came with them.
type image struct {
	decoder interface {
		fill.Decoder
		Reinterpret(column int, reading json.Reading)
	}
	columns []catalog.Column
	reader  *reader
	// member is where the schema of the objects is within the record's, if that is an envelope's.
	member string

	// known holds each column's reading by the schema's text, which is empty if there is none.
	known   map[string]*readings
	current *readings
	bytes   int
}

type readings struct {
	schema  string
	columns []json.Reading
}

// use prepares for an object that came with a schema, or with nil.
func (m *image) use(schema []byte) error {
	if m.current != nil && m.current.schema == string(schema) {
		return nil
	}
	found := m.known[string(schema)]
	if found == nil {
		var err error
		if found, err = m.compile(schema); err != nil {
			return err
		}
		if m.known == nil || m.bytes > maxKnownBytes {
			m.known, m.bytes = map[string]*readings{}, 0
		}
		m.known[found.schema], m.bytes = found, m.bytes+len(schema)+readingBytes*len(m.columns)
	}
	m.current = found
	for i, reading := range found.columns {
		m.decoder.Reinterpret(i, reading)
	}
	return nil
}

func (m *image) compile(text []byte) (*readings, error) {
	var schema connectSchema
	if len(text) > maxSchemaBytes || bytes.Count(text, []byte("{")) > fill.MaxFields {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the schema in the record has more than %d MiB or %d fields", maxSchemaBytes>>20, fill.MaxFields)
	} else if text != nil && stdjson.Unmarshal(text, &schema) != nil {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "the schema in the record is not one of Kafka Connect")
	}
	if i := slices.IndexFunc(schema.Fields, func(f connectSchema) bool { return f.Field == m.member }); i >= 0 && m.member != "" {
		schema = schema.Fields[i]
	}
	offered := make([]fill.Names, len(schema.Fields))
	for j, f := range schema.Fields {
		offered[j] = fill.Names{f.Field}
	}
	r := &readings{schema: string(text)}
	for i, j := range fill.Pair(fill.NamesOf(fill.FieldsOf(m.columns)), offered) {
		var described *connectSchema
		if j >= 0 {
			described = &schema.Fields[j]
		}
		r.columns = append(r.columns, m.reader.readingOf(m.columns[i], described))
	}
	return r, nil
}

func (m *image) Decode(object []byte, into []*batch.Column) error {
	return m.decoder.Decode(object, into)
}

func (m *image) Capacity() int { return m.bytes + m.decoder.Capacity() }

// Release keeps the schema in use, if it is of a usual size: a trickle would compile it for each record.
func (m *image) Release() {
	m.decoder.Release()
	if m.known, m.bytes = nil, 0; m.current != nil && len(m.current.schema) > maxKnownBytes/8 {
		m.current = nil
	}
}

// jsonEnvelope is the Envelope of events in JSON, each with or without its schema.
type jsonEnvelope struct {
	parts    Parts
	images   [2]*image
	reader   *reader
	splitter json.Splitter
	members  [wrappedPayload + 1][]byte
}

// NewJSONDecoder returns a decoder of events in JSON.
func NewJSONDecoder(t *Table, o Options, forJSON *json.Options) (*Decoder, error) {
	e := &jsonEnvelope{reader: &reader{Options: o}}
	old, oldErr := json.NewDecoder(t.Key, forJSON)
	row, rowErr := json.NewDecoder(t.Row, forJSON)
	key, keyErr := json.NewKeyDecoder(t.Key, forJSON)
	op, opErr := json.NewKeyDecoder(operationColumns, nil)
	from, fromErr := json.NewDecoder(sourceColumns, nil)
	if err := errors.Join(oldErr, rowErr, keyErr, opErr, fromErr); err != nil {
		return nil, err
	}
	e.images[before] = &image{decoder: old, columns: t.Key, reader: e.reader, member: memberNames[before]}
	e.images[after] = &image{decoder: row, columns: t.Row, reader: e.reader, member: memberNames[after]}
	e.parts.decoders = [memberCount]fill.Decoder{e.images[before], e.images[after], op, from}
	return NewDecoder(t, o, e, &jsonKey{image: image{decoder: key, columns: t.Key, reader: e.reader}}), nil
}

func (e *jsonEnvelope) Open(record []byte) (*Parts, error) {
	if string(record) == "null" {
		return nil, nil
	}
	if err := e.splitter.Split(record, wrapperNames, e.members[:]); err != nil {
		return nil, err
	}
	schema, payload := e.members[wrappedSchema], e.members[wrappedPayload]
	if e.members[operation] != nil {
		schema = nil
	} else if payload != nil {
		if err := e.splitter.Split(payload, memberNames[:], e.members[:]); err != nil {
			return nil, fmt.Errorf("payload: %w", err)
		}
	} else if e.splitter.Has(wrappedPayload) {
		return nil, nil
	}
	copy(e.parts.members[:], e.members[:])
	clear(e.members[:])
	for member, m := range e.images {
		if e.parts.members[member] == nil {
			continue
		}
		if err := m.use(schema); err != nil {
			return nil, err
		}
	}
	return &e.parts, nil
}

func (e *jsonEnvelope) Capacity() int {
	return e.parts.capacity() + e.splitter.Capacity() + e.reader.splitter.Capacity() + cap(e.reader.unscaled)
}

func (e *jsonEnvelope) Release() {
	e.parts.release()
	e.splitter.Release()
	clear(e.members[:])
	*e.reader = reader{Options: e.reader.Options}
}

// jsonKey reads a record's key, with or without its schema.
type jsonKey struct {
	image
	splitter json.Splitter
}

func (k *jsonKey) Decode(key []byte, into []*batch.Column) error {
	var schema []byte
	var members [2][]byte
	if key[0] == '{' && k.splitter.Split(key, wrapperNames[wrappedSchema:], members[:]) == nil && k.splitter.Has(0) && members[1] != nil {
		schema, key = members[0], members[1]
	}
	if err := k.use(schema); err != nil {
		return err
	}
	return k.image.Decode(key, into)
}

func (k *jsonKey) Capacity() int { return k.image.Capacity() + k.splitter.Capacity() }

func (k *jsonKey) Release() {
	k.image.Release()
	k.splitter.Release()
}
