package format

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weirdb/weir/operators/format/avro"
	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/protobuf"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// schema is a parsed schema of the encoding at hand.
type schema struct {
	avro     *avro.Schema
	protobuf *protobuf.Schema
}

// parse returns nil for no files. message, if given, selects one of their types.
func (o *options) parse(ctx context.Context, files catalog.SchemaFiles, message string) (s *schema, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	if s = new(schema); o.encoding == encodeAvro {
		if s.avro, err = avro.Parse(files); err == nil && message != "" {
			s.avro, err = s.avro.Select(message)
		}
	} else if s.protobuf, err = protobuf.Parse(ctx, files); err == nil && message != "" {
		s.protobuf, err = s.protobuf.Select(message)
	}
	return s, asStatementError(err)
}

// asStatementError gives a SQLSTATE to an error that has none: the fault is in what an option names.
func asStatementError(err error) error {
	if _, coded := errors.AsType[*sqlerr.Error](err); coded || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return option.Invalid("%.1000v", err)
}

// Load fetches the schemas that a new connector names, unless it has them. A registry may
// have none yet for its topic.
func Load(ctx context.Context, c *catalog.Connector, topic string) error {
	o, err := readOptions(c)
	if err != nil || !o.hasSchema() || c.Schemas.Value != nil {
		return err
	}
	if o.registry == nil {
		if c.Schemas.Value, err = o.readLocation(ctx); o.keyMessage != "" {
			c.Schemas.Key = c.Schemas.Value
		}
		return asStatementError(err)
	}
	client := registry.New(o.registry)
	defer client.Close()
	latest := func(part, message string) (catalog.SchemaFiles, error) {
		subject, err := o.registry.Subject(topic, part, message)
		if err != nil {
			return nil, err
		}
		s, err := client.Latest(ctx, subject)
		if refusal, ok := errors.AsType[*registry.Error](err); ok && refusal.Code == registry.NoSubject && message == "" {
			return nil, nil
		} else if err == nil {
			err = o.checkType(s)
		}
		return s.Files, asStatementError(err)
	}
	if c.Schemas.Value, err = latest("value", o.message); err == nil && o.keyMessage != "" {
		c.Schemas.Key, err = latest("key", o.keyMessage)
	}
	return err
}

func (o *options) checkType(s registry.Schema) error {
	if s.Type != o.encoding {
		return sqlerr.New(sqlerr.DatatypeMismatch, "schema %d is of type %.20s, not %s", s.ID, s.Type, o.encoding)
	}
	return nil
}

// Derive is Load, and returns the columns that the schema of the values has.
func Derive(ctx context.Context, c *catalog.Connector, topic string) ([]types.Field, error) {
	if err := Load(ctx, c, topic); err != nil {
		return nil, err
	}
	o, _ := readOptions(c) // as Load has
	s, err := o.parse(ctx, c.Schemas.Value, o.message)
	switch {
	case err != nil:
		return nil, err
	case !o.hasSchema():
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "ENCODE %s has no schema to take the columns from", o.encoding).
			WithHint("Declare the columns, as in (id bigint, name text).")
	case s == nil:
		return nil, sqlerr.New(sqlerr.UndefinedObject, "the registry has no schema for the values of topic %q", topic).
			WithHint("Produce a record first, or declare the columns.")
	case s.protobuf != nil:
		return s.protobuf.Columns(o.messagesAsJSON)
	case o.format == catalog.FormatDebezium:
		if s.avro, err = debezium.RowSchema(s.avro); err != nil {
			return nil, err
		}
	}
	return s.avro.Columns(o.mapsAsJSON)
}

// Check refuses columns that the declared schema cannot fill, and tells of those that it lacks.
func (f *Format) Check(columns []catalog.Column) (notices []sqlerr.Notice, err error) {
	if !f.hasSchema() {
		return nil, nil
	} else if f.value == nil {
		return []sqlerr.Notice{{Message: "the registry has no schema for this topic yet, so the columns are not checked against one"}}, nil
	}
	s := *f.value
	if f.format == catalog.FormatDebezium {
		if s.avro, err = debezium.RowSchema(s.avro); err != nil {
			return nil, err
		}
	}
	absent, err := f.compile(&s, &s, columns, false).Check()
	if len(absent) > 0 {
		notices = append(notices, sqlerr.Notice{Message: fmt.Sprintf("the schema has no field for these columns: %.1000s", strings.Join(absent, ", "))})
	}
	return notices, err
}
