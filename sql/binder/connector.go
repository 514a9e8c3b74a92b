package binder

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// options returns a list with its credentials redacted.
func (b *binder) options(list []parser.Option) map[string]string {
	if len(list) == 0 {
		return nil
	}
	options := map[string]string{}
	for _, o := range list {
		if _, twice := options[o.Name]; twice {
			panic(b.fail(position(o.Position), sqlerr.New(sqlerr.SyntaxError, `option "%s" is given more than once`, o.Name)))
		}
		if options[o.Name] = o.Value; o.Confidential() {
			options[o.Name] = option.Redacted
		}
	}
	return options
}

// checkConnectorName refuses a connector other than the one that there is.
func (b *binder) checkConnectorName(c *parser.Create, only string) {
	for _, o := range c.Options {
		if o.Name == "connector" && !strings.EqualFold(o.Value, only) {
			panic(b.fail(position(o.Position), sqlerr.Unsupported(`connector "%.63s" for a %s`, o.Value, c.Kind).
				WithHint("Use connector = '%s'.", only)))
		}
	}
}

// connector checks the shape of a source's or a table's clauses. The options
// and the format themselves are for the connector to judge.
func (b *binder) connector(c *parser.Create, options []parser.Option) *catalog.Connector {
	b.checkConnectorName(c, "kafka")
	where := position(c.FormatPosition)
	if len(options) == 0 || c.Format == "" {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, `%s "%s" needs both WITH and FORMAT to read a topic`, c.Kind, c.Name.Relation).
			WithHint("End the statement with WITH (connector = 'kafka', topic = '...', properties.bootstrap.server = '...') FORMAT PLAIN ENCODE JSON.")))
	}
	return &catalog.Connector{Options: b.options(options), Format: c.Format, Encoding: c.Encoding, FormatOptions: b.options(c.FormatOptions)}
}

// includable gives the types that a part of a record can have, the usual one first.
var includable = map[catalog.Origin][]types.Type{
	catalog.FromKey:       {types.Bytea, types.Text},
	catalog.FromPartition: {types.Int32},
	catalog.FromOffset:    {types.Int64},
	catalog.FromTimestamp: {types.Timestamptz},
	catalog.FromHeader:    {types.Bytea, types.Text},
	catalog.FromPayload:   {types.JSONB, types.Bytea, types.Text},
}

// includedAs returns the name that a part has without AS, and the types that it can have.
func includedAs(include parser.Include, encoding string) (name string, allowed []types.Type) {
	name, allowed = "_rw_kafka_"+string(include.Part), includable[include.Part]
	switch {
	case include.Part == catalog.FromPayload && encoding != "JSON":
		return name, allowed[1:]
	case include.Part != catalog.FromHeader:
		return name, allowed
	case include.Header == nil:
		header, _ := types.StructOf([]types.Field{{Name: "key", Type: types.Text}, {Name: "value", Type: types.Bytea}}) // it is within every limit
		return name, []types.Type{types.ArrayOf(header)}
	case include.Type == "":
		return name + "_" + *include.Header, allowed
	case include.Type == "bytea":
		allowed = allowed[:1]
	default:
		allowed = allowed[1:]
	}
	return name + "_" + *include.Header + "_" + include.Type, allowed
}

// include fills a column from a part of each record. It adds the column, unless
// that is declared already, which is how a key comes to be text.
func (b *binder) include(r *catalog.Relation, include parser.Include) {
	where, clause := position(include.Position), "INCLUDE "+strings.ToUpper(string(include.Part))
	switch {
	case r.Connector == nil:
		panic(b.fail(where, invalidTable("%s needs a connector", clause).WithHint("It takes a column from each Kafka record.")))
	case included(r, include.Part) >= 0 && include.Part != catalog.FromHeader:
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "%s is given more than once", clause)))
	}
	name, allowed := includedAs(include, r.Connector.Encoding)
	name = cmp.Or(include.Name, name)
	i := slices.Index(columnNames(r), name)
	if i < 0 || r.Columns[i].Origin != catalog.FromValue {
		b.addColumn(where, r, catalog.Column{Name: name, Type: allowed[0], Origin: include.Part, Header: include.Header})
		return
	}
	c := &r.Columns[i]
	if !slices.Contains(allowed, c.Type) || c.Modifier.Set {
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `%s cannot fill column "%s" of type %s`, clause, name, c.Type.Format(c.Modifier)).
			WithHint("Declare it as %s, or leave it out of the list of columns.", allowed[len(allowed)-1])))
	}
	c.Origin, c.Header = include.Part, include.Header
}

// included returns the column that holds a part of the record, or -1.
func included(r *catalog.Relation, part catalog.Origin) int {
	return slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Origin == part })
}

// checkUpsertFormat makes sure that a record says which row to delete: by its key alone or,
// if it is Debezium's, by the row as it was.
func (b *binder) checkUpsertFormat(where place, r *catalog.Relation, c *parser.Create) {
	format, keys := "FORMAT "+c.Format, "The primary key must be the column of INCLUDE KEY alone, or columns that are fields of the record's key."
	if r.Upsert.Follows {
		keys = "Declare the primary key that the table has upstream."
	}
	switch {
	case r.Kind == catalog.Source:
		panic(b.fail(where, invalidTable("a source cannot have %s", format).
			WithHint("A source keeps no rows to replace or delete. Use CREATE TABLE, with a primary key.")))
	case c.AppendOnly.Given:
		panic(b.fail(where, errAppendOnly(format)))
	case len(r.Key) == 0:
		panic(b.fail(where, invalidTable("%s needs a primary key", format).WithHint("%s", keys)))
	}
	for _, i := range r.Key {
		if column := r.Columns[i]; column.Origin != catalog.FromValue && (column.Origin != catalog.FromKey || len(r.Key) > 1 || r.Upsert.Follows) {
			panic(b.fail(where, invalidTable(`%s cannot have column "%s" in this primary key`, format, column.Name).WithHint("%s", keys)))
		}
	}
}

// altered finds the relation of an ALTER. weir.sources lists tables with a connector
// too, so ALTER SOURCE serves both.
func (b *binder) altered(kind catalog.Kind, name parser.Name) *catalog.Relation {
	if kind == catalog.Source {
		return b.relation(name)
	}
	return b.relationOfKind(name, kind, "ALTER")
}

func (b *binder) topicReader(kind catalog.Kind, name parser.Name) *catalog.Relation {
	r := b.altered(kind, name)
	if r.Connector == nil {
		panic(b.fail(position(name.Position), sqlerr.New(sqlerr.WrongObjectType, `%s "%s" does not read a topic`, r.Kind, r.Name)))
	}
	return r
}

func (b *binder) reconnect(s *parser.Reconnect) stmt.Statement {
	bound := &stmt.Reconnect{Options: b.options(s.Options), Credentials: b.credentials(s.Options), Written: s.Options}
	if s.Kind != catalog.Sink {
		bound.Relation = b.topicReader(s.Kind, s.Name)
		return bound
	}
	with := option.Read("a sink", bound.Options)
	bound.Relation, bound.MaxBacklog = b.outwardSink(s.Name), with.Size(0, catalog.OptionMaxBacklog)
	b.check(position(s.Options[0].Position), with.Failure())
	return bound
}

func (b *binder) resume(s *parser.Resume) stmt.Statement {
	r := b.altered(s.Kind, s.Name)
	if r.Suspended != "" && s.Mode == parser.ResumeInPlace {
		return &stmt.Revive{Relation: r}
	}
	if r.Connector == nil {
		panic(b.fail(position(s.Name.Position), sqlerr.New(sqlerr.WrongObjectType, `%s "%s" is not suspended, and has no connector to resume`, r.Kind, r.Name)))
	}
	bound := &stmt.Resume{Relation: r, Mode: s.Mode, Offsets: maps.Clone(s.Offsets)}
	if s.Mode == parser.ResumeAtTimestamp {
		raw, err := types.Timestamptz.InZone(b.Setting.Zone).ParseText(nil, []byte(s.Timestamp))
		b.check(position(s.TimestampPosition), err)
		bound.Timestamp = types.Load[int64](raw)
	}
	return bound
}
