package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/sqlerr"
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
