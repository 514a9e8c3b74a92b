package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// deriveTable defines the relation by a statement that lists the schema's columns, which
// is then its SQL. So it is altered and restored like any other, and without the schema's source.
// A column that is declared takes the place of the field of its name.
func (b *binder) deriveTable(like *catalog.Relation, c *parser.Create) *catalog.Relation {
	where := position(c.ListPosition)
	if c.Format == "" || b.Derive == nil {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "* stands for the columns of a schema, and there is none").
			WithHint("Declare the columns, as in (id bigint, name text).")))
	}
	connector := b.connector(c)
	fields, err := b.Derive(&catalog.Relation{Connector: connector, Credentials: b.credentials(slices.Concat(c.Options, c.FormatOptions))})
	b.check(position(c.FormatPosition), err)
	var columns []string
	for _, f := range fields {
		declared := func(n *pg.Node) bool {
			return n.GetColumnDef() != nil && strings.EqualFold(n.GetColumnDef().Colname, f.Name)
		}
		if !slices.ContainsFunc(c.Elements, declared) {
			columns = append(columns, parser.Quote(f.Name)+" "+f.Type.String())
		}
	}
	listed, err := ddl.WithColumns(b.source.Text, columns)
	b.checkElsewhere(where, err)
	r := b.rebind(where, like, listed)
	r.Connector.Schemas = connector.Schemas
	return r
}

// createTableAs defines the table by a plain CREATE TABLE, which is then its SQL.
func (b *binder) createTableAs(r *catalog.Relation, c *parser.Create) stmt.Statement {
	rows := b.defineColumns(r, c)
	columns := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		columns[i] = parser.Quote(column.Name) + " " + column.Type.Format(b.Catalog.ModifierOf(rows, i))
	}
	statements, err := parser.Parse("CREATE TABLE " + parser.Quote(r.Name) + " (" + strings.Join(columns, ", ") + ")")
	b.checkElsewhere(startOf(c.Query), err)
	create := stmt.Create{Relation: b.rebind(startOf(c.Query), r, statements[0]), IfNotExists: c.IfNotExists}
	if b.qualify(create.Relation, nil); c.NoData {
		return &create
	}
	node := plan.NewProject(rows)
	for i, column := range create.Relation.Columns {
		value := expr.Const(types.Null(column.Type))
		if !column.Hidden {
			value = b.assign(startOf(c.Query), rows.Ref(i), column)
		}
		node.Add(column.Name, value)
	}
	return &stmt.CreateFilled{Create: create, Rows: b.plan(node)}
}

// rebind defines a table or a source by a CREATE statement that the user did not write
// as it is. Errors point at where.
func (b *binder) rebind(where place, like *catalog.Relation, s *parser.Statement) *catalog.Relation {
	r := &catalog.Relation{Schema: like.Schema, Name: like.Name, Kind: like.Kind, SQL: s.Text}
	inner := &binder{Context: b.Context, source: s}
	err := func() (err error) {
		defer catch(&err)
		inner.defineTable(r, s.Syntax.(*parser.Create))
		return nil
	}()
	b.checkElsewhere(where, err)
	return r
}
