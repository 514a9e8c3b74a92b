package kafkasink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirdb/weir/operators/format/avro"
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// debeziumSchema takes the envelope's name, and the schema and the name of the rows.
const debeziumSchema = `{"type":"record","name":"%s","fields":[{"name":"before","type":["null",%s],"default":null},` +
	`{"name":"after","type":["null","%s"],"default":null},{"name":"source","type":{"type":"record","name":"weir.Source","fields":[` +
	`{"name":"connector","type":"string"},{"name":"db","type":"string"},{"name":"schema","type":"string"},{"name":"table","type":"string"},` +
	`{"name":"epoch","type":"long"},{"name":"ts_ms","type":"long"}]}},{"name":"op","type":"string"},{"name":"ts_ms","type":["null","long"],"default":null}]}`

var sourceFields = []types.Field{
	{Name: "connector", Type: types.Text}, {Name: "db", Type: types.Text}, {Name: "schema", Type: types.Text}, {Name: "table", Type: types.Text},
	{Name: "epoch", Type: types.Int64}, {Name: "ts_ms", Type: types.Int64},
}

// avroEncoding writes records by schemas in a registry.
type avroEncoding struct {
	sink                *catalog.Relation
	topic               string
	registry            *registry.Options
	message, keyMessage string
}

func newAvroEncoding(r *catalog.Relation, topic string, options *option.List) (encoding, error) {
	a := &avroEncoding{sink: r, topic: topic, registry: registry.ReadOptions(options), message: options.Text("message"), keyMessage: options.Text("key.message")}
	if a.registry == nil {
		options.Required("http://localhost:8081", registry.OptionURL)
	}
	return a, options.Err(append([]string{"schema.location"}, registry.Unbuilt...)...)
}

// part is the keys or the values.
type part struct {
	// name is "key" or "value", and message the name of their record, if that was given.
	name, message string
	fields        []types.Field
	// describe returns a schema that fits, and gather appends a List with an element for each field.
	describe func() (string, error)
	gather   func(dst []byte, c change) []byte
}

func (a *avroEncoding) encoders(ctx context.Context, keyed bool) (keys, values encoder, err error) {
	client := registry.New(a.registry)
	defer client.Close()
	value := a.rows("value", a.message, "weir.Value", plan.Range(len(a.sink.Visible())))
	if a.sink.Delivery.Format == catalog.FormatDebezium {
		value, err = a.debezium()
	}
	if err == nil {
		values, err = a.encoder(ctx, client, value)
	}
	if err == nil && keyed {
		keys, err = a.encoder(ctx, client, a.rows("key", a.keyMessage, "weir.Key", a.sink.Delivery.Key))
	}
	return keys, values, err
}

func appendRow(dst []byte, b *batch.Batch, row int, listed []int) []byte {
	for _, c := range listed {
		dst = types.AppendElement(dst, b.Columns[c].Element(row))
	}
	return dst
}

func (a *avroEncoding) rows(name, message, otherwise string, listed []int) part {
	var columns []catalog.Column
	for _, c := range listed {
		columns = append(columns, a.sink.Columns[c])
	}
	return part{
		name: name, message: message, fields: fill.FieldsOf(columns),
		describe: func() (string, error) { return avro.Describe(cmp.Or(message, otherwise), columns) },
		gather:   func(dst []byte, c change) []byte { return appendRow(dst, c.Batch, c.latest(), listed) },
	}
}

func (a *avroEncoding) debezium() (part, error) {
	const imageName = "weir.Value"
	columns := a.sink.Visible()
	image, err := types.StructOf(fill.FieldsOf(columns))
	source, _ := types.StructOf(sourceFields) // it is small
	p := part{name: "value", message: a.message, fields: []types.Field{
		{Name: "before", Type: image}, {Name: "after", Type: image}, {Name: "source", Type: source}, {Name: "op", Type: types.Text}, {Name: "ts_ms", Type: types.Int64},
	}}
	p.describe = func() (string, error) {
		rows, err := avro.Describe(imageName, columns)
		return fmt.Sprintf(debeziumSchema, avro.FullName(cmp.Or(a.message, "weir.Envelope")), rows, imageName), err
	}
	var origin []byte
	for _, text := range []string{"weir", "dev", a.sink.Schema, a.sink.Name} {
		origin = types.AppendElement(origin, types.Element{Raw: []byte(text)})
	}
	listed := plan.Range(len(columns))
	number := func(dst []byte, n int64) []byte { return types.FinishElement(types.Store(dst, n), len(dst)) }
	p.gather = func(dst []byte, c change) []byte {
		for _, row := range [...]int{c.before, c.after} {
			if row == none {
				dst = types.AppendElement(dst, types.Element{Null: true})
			} else {
				dst = types.FinishElement(appendRow(dst, c.Batch, row, listed), len(dst))
			}
		}
		dst = types.FinishElement(number(number(append(dst, origin...), int64(c.Epoch)), c.Now/1000), len(dst))
		return number(types.FinishElement(append(dst, c.op), len(dst)), time.Now().UnixMilli())
	}
	return p, err
}

// encoder gathers a record in the caller's buffer, encodes it behind that, and moves it down.
func (a *avroEncoding) encoder(ctx context.Context, client *registry.Client, p part) (encoder, error) {
	subject, err := a.registry.Subject(a.topic, p.name, p.message)
	if err != nil {
		return nil, err
	}
	id, e, err := settle(ctx, client, subject, p)
	return func(dst []byte, c change) ([]byte, error) {
		gathered := p.gather(dst, c)
		out, err := e.Append(registry.AppendFrame(gathered, id), gathered[len(dst):])
		if err != nil {
			return dst, fmt.Errorf("a row does not fit schema %d of subject %q: %w", id, subject, err)
		}
		return append(out[:len(dst)], out[len(gathered):]...), nil
	}, err
}

// settle takes the subject's latest schema if that fits, and else registers one that does.
func settle(ctx context.Context, client *registry.Client, subject string, p part) (id int32, e *avro.Encoder, _ error) {
	compile := func(files catalog.SchemaFiles) (*avro.Encoder, error) {
		schema, err := avro.Parse(files)
		if err != nil {
			return nil, err
		}
		return avro.NewEncoder(schema, p.fields)
	}
	var misfit error
	switch latest, err := client.Latest(ctx, subject); {
	case registry.NotFound(err):
	case err != nil:
		return 0, nil, err
	case latest.Type != registry.Avro:
		return 0, nil, sqlerr.New(sqlerr.DatatypeMismatch, "the schema of subject %q is of type %.20s, not %s", subject, latest.Type, registry.Avro)
	default:
		if e, misfit = compile(latest.Files); misfit == nil {
			return latest.ID, e, nil
		}
	}
	schema, err := p.describe()
	if err == nil {
		if e, err = compile(catalog.SchemaFiles{{Name: "the sink's schema", Content: []byte(schema)}}); err != nil {
			return 0, nil, option.Invalid("%v", err) // a message has the name of another type
		}
	}
	if err == nil {
		id, err = client.Register(ctx, subject, registry.Avro, schema)
	}
	if _, refused := errors.AsType[*registry.Error](err); refused && misfit != nil {
		err = sqlerr.New(sqlerr.DatatypeMismatch, "the sink's columns do not fit the latest schema of subject %q (%v), and the registry refuses another: %v", subject, misfit, err)
	} else if refused {
		err = option.Invalid("%v", err)
	}
	return id, e, err
}
