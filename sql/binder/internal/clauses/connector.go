package clauses

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Connector checks the shape of a source's or a table's clauses, and returns nil if they name
// no topic. The options and the format themselves are for the connector to judge.
func Connector(c *parser.Create) (*catalog.Connector, error) {
	options, err := connectorOptions(c)
	if err != nil || c.Kind != catalog.Source && len(options) == 0 && c.Format == "" {
		return nil, err
	}
	for _, o := range c.Options {
		if o.Name == catalog.OptionConnector && !strings.EqualFold(o.Value, "kafka") {
			return nil, sqlerr.Unsupported(`connector "%.63s" for a %s`, o.Value, c.Kind).WithHint("Use connector = 'kafka'.").At(o.Position)
		}
	}
	if len(options) == 0 || c.Format == "" {
		return nil, sqlerr.New(sqlerr.SyntaxError, `%s "%s" needs both WITH and FORMAT to read a topic`, c.Kind, c.Name.Relation).
			WithHint("End the statement with WITH (connector = 'kafka', topic = '...', properties.bootstrap.server = '...') FORMAT PLAIN ENCODE JSON.").At(c.FormatPosition)
	}
	ofFormat, err := Options(c.FormatOptions)
	return &catalog.Connector{Options: options, Format: c.Format, Encoding: c.Encoding, FormatOptions: ofFormat}, err
}

// connectorOptions returns those of WITH that are not the table's own.
func connectorOptions(c *parser.Create) (map[string]string, error) {
	given, err := Options(c.Options)
	if err != nil {
		return nil, err
	}
	_, connected := given["connector"]
	for _, o := range c.Options {
		switch where := o.Position; {
		case slices.Contains(tableOptions, o.Name) && c.Kind == catalog.Source:
			return nil, mistake.InvalidTable(`a source cannot have option "%s"`, o.Name).WithHint("A source keeps no rows. Use CREATE TABLE.").At(where)
		case slices.Contains(tableOptions, o.Name):
			delete(given, o.Name)
		case c.Kind == catalog.Source:
		case !connected && c.Format == "", strings.HasPrefix(o.Name, mergePrefix), sqlerr.Nearest(o.Name, tableOptions) != "":
			err := sqlerr.New(sqlerr.InvalidParameterValue, `a table has no option "%s"`, o.Name).
				WithHint("The options are %s and, with connector = 'kafka', those of the connector.", strings.Join(tableOptions, ", "))
			return nil, mistake.Suggesting(err, o.Name, append([]string{"connector"}, tableOptions...)).At(where)
		}
	}
	return given, nil
}

// IsTableOption reports whether an option of WITH is a table's own, and not its connector's.
func IsTableOption(name string) bool { return slices.Contains(tableOptions, name) }

// includable gives the types that a part of a record can have, the usual one first.
var includable = map[catalog.Origin][]types.Type{
	catalog.FromKey:       {types.Bytea, types.Text},
	catalog.FromPartition: {types.Int32},
	catalog.FromOffset:    {types.Int64},
	catalog.FromTimestamp: {types.Timestamptz},
	catalog.FromHeader:    {types.Bytea, types.Text},
	catalog.FromPayload:   {types.JSONB, types.Bytea, types.Text},
}

// IncludedAs returns the name that a part has without AS, and the types that it can have.
func IncludedAs(include parser.Include, encoding string) (name string, allowed []types.Type) {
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

// Include fills a column from a part of each record. It returns the column to add, unless
// that is declared already, which is how a key comes to be text.
func Include(r *catalog.Relation, include parser.Include) (added *catalog.Column, _ error) {
	where, clause := include.Position, "INCLUDE "+strings.ToUpper(string(include.Part))
	switch {
	case r.Connector == nil:
		return nil, mistake.InvalidTable("%s needs a connector", clause).WithHint("It takes a column from each Kafka record.").At(where)
	case included(r, include.Part) >= 0 && include.Part != catalog.FromHeader:
		return nil, sqlerr.New(sqlerr.SyntaxError, "%s is given more than once", clause).At(where)
	}
	name, allowed := IncludedAs(include, r.Connector.Encoding)
	name = cmp.Or(include.Name, name)
	i := slices.Index(ColumnNames(r), name)
	if i < 0 || r.Columns[i].Origin != catalog.FromValue {
		return &catalog.Column{Name: name, Type: allowed[0], Origin: include.Part, Header: include.Header}, nil
	}
	c := &r.Columns[i]
	if !slices.Contains(allowed, c.Type) || c.Modifier.Set {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, `%s cannot fill column "%s" of type %s`, clause, name, c.Type.Format(c.Modifier)).
			WithHint("Declare it as %s, or leave it out of the list of columns.", allowed[len(allowed)-1]).At(where)
	}
	c.Origin, c.Header = include.Part, include.Header
	return nil, nil
}

// included returns the column that holds a part of the record, or -1.
func included(r *catalog.Relation, part catalog.Origin) int {
	return slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Origin == part })
}

// Derives reports whether a table or a source takes columns from its records' schema: it has
// a * among its columns, or names a schema and declares no column that records would fill.
func Derives(c *parser.Create) bool {
	namesSchema := slices.ContainsFunc(c.FormatOptions, func(o parser.Option) bool { return strings.HasPrefix(o.Name, "schema.") })
	return c.Star.Given || namesSchema && !slices.ContainsFunc(c.Elements, func(n *pg.Node) bool {
		d := n.GetColumnDef()
		included := func(i parser.Include) bool { return i.Name == d.Colname }
		generated := func(n *pg.Node) bool { return n.GetConstraint().Contype == pg.ConstrType_CONSTR_GENERATED }
		return d != nil && !slices.ContainsFunc(c.Includes, included) && !slices.ContainsFunc(d.Constraints, generated)
	})
}
