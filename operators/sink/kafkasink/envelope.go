package kafkasink

import (
	"context"
	"strconv"

	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// none is the row of an image that a change lacks.
const none = -1

// change is the rows of a chunk that make up one, with Debezium's letter for it.
type change struct {
	outbox.Chunk
	before, after int
	op            byte
}

// latest returns the row that has the key.
func (c change) latest() int { return max(c.before, c.after) }

// encoder appends the key or the value of a change's record.
type encoder func(dst []byte, c change) ([]byte, error)

// encoding is an ENCODE clause.
type encoding interface {
	// encoders returns that of the keys, if it is wanted, and that of the values.
	encoders(ctx context.Context, keyed bool) (keys, values encoder, err error)
}

// envelope makes records of changes, as the sink's FORMAT has them.
type envelope struct {
	format   string
	columns  []catalog.Column
	encoding encoding
	// keyed is set if the keys are in the encoding too.
	keyed bool
	// keys is nil if the records have none, and values until prepare has succeeded.
	keys, values encoder
	key, value   []byte
}

func newEnvelope(r *catalog.Relation, topic string) (e *envelope, err error) {
	d := r.Delivery
	e = &envelope{format: d.Format, columns: r.Visible(), keyed: len(d.Key) > 0 && d.KeyEncoding == ""}
	options := option.Read("ENCODE "+d.Encoding, d.FormatOptions)
	options.Text(catalog.OptionForceAppend)
	switch d.Encoding {
	case "", "JSON":
		e.encoding, err = jsonEncoding{r}, options.Err("schemas.enable", "timestamptz.handling.mode", "jsonb.handling.mode")
	case "AVRO":
		e.encoding, err = newAvroEncoding(r, topic, options)
	default:
		err = sqlerr.Unsupported("ENCODE %s for a kafka sink", d.Encoding).WithHint("Use ENCODE JSON or ENCODE AVRO.")
	}
	if err == nil && d.KeyEncoding != "" {
		e.keys, err = bareKeys(r)
	}
	return e, err
}

// bareKeys returns the encoder of a KEY ENCODE clause.
func bareKeys(r *catalog.Relation) (encoder, error) {
	d := r.Delivery
	if d.KeyEncoding != "TEXT" && d.KeyEncoding != "BYTES" {
		return nil, sqlerr.Unsupported("KEY ENCODE %s", d.KeyEncoding).WithHint("Use KEY ENCODE TEXT or KEY ENCODE BYTES.")
	} else if len(d.Key) != 1 {
		return nil, option.Invalid("KEY ENCODE %s needs a %s of one column, not %d", d.KeyEncoding, catalog.OptionPrimaryKey, len(d.Key))
	}
	column := r.Columns[d.Key[0]]
	encode := column.Type.Print
	switch {
	case d.KeyEncoding == "BYTES" && column.Type != types.Bytea:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "KEY ENCODE BYTES needs a key of type bytea, but %q is of type %.200s", column.Name, column.Type)
	case d.KeyEncoding == "BYTES":
		encode = func(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }
	case column.Type == types.Bool:
		encode = func(dst, raw []byte) ([]byte, error) { return strconv.AppendBool(dst, types.Load[bool](raw)), nil }
	}
	return func(dst []byte, c change) ([]byte, error) {
		switch key := c.Columns[d.Key[0]].Element(c.latest()); {
		case !key.Null:
			return encode(dst, key.Raw)
		case d.Format == catalog.FormatPlain:
			return nil, nil
		}
		return nil, sqlerr.New(sqlerr.NotNullViolation, "a row has NULL in its key %q, which KEY ENCODE %s cannot say", column.Name, d.KeyEncoding)
	}, nil
}

// prepare finds the encoders, unless it has.
func (e *envelope) prepare(ctx context.Context) error {
	if e.values != nil {
		return nil
	}
	keys, values, err := e.encoding.encoders(ctx, e.keyed)
	if err != nil {
		return err
	}
	if e.values = values; e.keyed {
		e.keys = keys
	}
	return nil
}

// each lends emit the records of a chunk. A delete is a tombstone, which in Debezium's
// format follows a record of its own.
func (e *envelope) each(chunk outbox.Chunk, emit func(key, value []byte) error) (err error) {
	for row := 0; row < chunk.Len() && err == nil; row++ {
		c := change{Chunk: chunk, before: none, after: row, op: 'c'}
		switch op := chunk.Ops[row]; {
		case op == batch.UpdateDelete:
			continue
		case op == batch.Delete:
			c.before, c.after, c.op = row, none, 'd'
		case op == batch.UpdateInsert:
			c.before, c.op = row-1, 'u'
		case chunk.Epoch == outbox.SnapshotEpoch:
			c.op = 'r'
		}
		if e.keys != nil {
			if e.key == nil {
				e.key = []byte{} // an empty key is still one
			}
			e.key, err = e.keys(e.key[:0], c)
		}
		valued := c.after != none || e.format == catalog.FormatDebezium
		if err == nil && valued {
			e.value, err = e.values(e.value[:0], c)
		}
		if err != nil {
			e.values = nil // by the next attempt the registry may have a schema that takes the row
			return sink.InRow(err, e.columns, chunk.Batch, row)
		}
		if valued {
			err = emit(e.key, e.value)
		}
		if err == nil && c.after == none {
			err = emit(e.key, nil)
		}
	}
	return err
}

func (e *envelope) capacity() int { return cap(e.key) + cap(e.value) }
func (e *envelope) release()      { e.key, e.value = nil, nil }
