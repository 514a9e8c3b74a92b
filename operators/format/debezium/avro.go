package debezium

import (
	"github.com/weirdb/weir/operators/format/avro"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// AvroEnvelope is the Envelope of one writer's schema.
type AvroEnvelope struct {
	parts    Parts
	splitter *avro.Splitter
	refusal  error
	size     int
}

// RowSchema returns the schema of the images in an envelope.
func RowSchema(envelope *avro.Schema) (*avro.Schema, error) {
	row := envelope.Field(memberNames[after])
	if row == nil || envelope.Field(memberNames[operation]) == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, `the schema is not Debezium's: it lacks "after" or "op"`).
			WithHint("Records that hold only the row are FORMAT UPSERT.")
	}
	return row, nil
}

// NewAvroEnvelope compiles a writer's schema. declared may be nil.
func NewAvroEnvelope(writer, declared *avro.Schema, t *Table) *AvroEnvelope {
	e := &AvroEnvelope{}
	if _, e.refusal = RowSchema(writer); e.refusal != nil {
		return e
	}
	e.splitter = avro.NewSplitter(writer, memberNames[:]...)
	for member, columns := range [memberCount][]catalog.Column{t.Key, t.Row, operationColumns, sourceColumns} {
		if s := writer.Field(memberNames[member]); s != nil {
			d := avro.NewDecoder(s, declared.Field(memberNames[member]), columns, false)
			e.parts.decoders[member], e.size = d, e.size+d.Size()
		}
	}
	return e
}

// Open implements Envelope.
func (e *AvroEnvelope) Open(record []byte) (*Parts, error) {
	if e.refusal != nil {
		return nil, e.refusal
	}
	return &e.parts, e.splitter.Split(record, e.parts.members[:])
}

// Size estimates the bytes that the compiled schema occupies.
func (e *AvroEnvelope) Size() int { return e.size }

// Capacity implements Envelope.
func (e *AvroEnvelope) Capacity() int { return e.parts.capacity() }

// Release implements Envelope.
func (e *AvroEnvelope) Release() { e.parts.release() }
