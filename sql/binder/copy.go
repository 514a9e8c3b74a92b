package binder

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func (b *binder) copy(s *pg.CopyStmt) stmt.Statement {
	if s.Filename != "" || s.IsProgram {
		panic(b.fail(nil, sqlerr.Unsupported("COPY with a file or a program on the server").
			WithHint(`Use STDIN or STDOUT. psql's \copy does that for a file of the client.`)))
	}
	b.refuse(s.WhereClause != nil, at{s.WhereClause}, "COPY with WHERE")
	c := &stmt.Copy{Options: map[string]string{}, Forced: map[string][]int{}}
	switch {
	case s.IsFrom:
		b.copyIn(c, s)
	case s.Relation != nil:
		b.copyOut(c, b.copiedRelation(s))
	default:
		b.copyOut(c, b.standard(&parser.Standard{Node: s.Query, Command: "MERGE"}))
	}
	for _, item := range s.Options {
		b.copyOption(c, item.GetDefElem())
	}
	return c
}

// copiedColumns returns the columns that a COPY lists, or else all but the generated ones.
func (b *binder) copiedColumns(s *pg.CopyStmt, r *catalog.Relation) []int {
	if len(s.Attlist) == 0 {
		return slices.DeleteFunc(plan.Range(len(r.Visible())), func(i int) bool { return !r.Columns[i].Writable() })
	}
	var targets []*pg.Node
	for _, name := range identifiers(s.Attlist) {
		targets = append(targets, pg.MakeResTargetNodeWithName(name, s.Relation.Location))
	}
	return b.targetColumns(stmt.Insert, r, targets)
}

func (b *binder) copyIn(c *stmt.Copy, s *pg.CopyStmt) {
	table := b.target(stmt.Insert, s.Relation, catalog.Insert)
	columns, data := b.copiedColumns(s, table), &plan.Node{Op: &plan.SystemScan{View: "stdin"}}
	for _, i := range columns {
		column := table.Columns[i]
		b.checkWritable(s.Relation, column)
		c.Columns, data.Columns = append(c.Columns, column), append(data.Columns, types.Field{Name: column.Name, Type: column.Type})
	}
	c.In = &stmt.Write{Verb: stmt.Insert, Table: table, Plan: b.plan(b.inserted(s.Relation, table, columns, data))}
}

func (b *binder) copiedRelation(s *pg.CopyStmt) stmt.Statement {
	r := b.relation(b.nameOf(s.Relation))
	from := b.scan(s.Relation, r)
	list := b.newSelectList(from)
	for _, i := range b.copiedColumns(s, r) {
		list.show(from.columns[i].name, from.columns[i].value)
	}
	root := list.project(from.node)
	fields := slices.Clone(root.Columns)
	return &stmt.Query{Fields: fields, Plan: b.plan(root)}
}

func (b *binder) copyOut(c *stmt.Copy, rows stmt.Statement) {
	c.Out = rows
	fields := stmt.Fields(rows)
	if _, writes := rows.(*stmt.Write); writes && fields == nil {
		panic(b.fail(nil, sqlerr.New(sqlerr.FeatureNotSupported, "COPY query must have a RETURNING clause")))
	}
	for _, f := range fields {
		c.Columns = append(c.Columns, catalog.Column{Name: f.Name, Type: f.Type})
	}
}

func (b *binder) copyOption(c *stmt.Copy, option *pg.DefElem) {
	name := option.Defname
	_, valued := c.Options[name]
	if _, forced := c.Forced[name]; valued || forced {
		panic(b.fail(option, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")))
	}
	if strings.HasPrefix(name, "force_") {
		c.Forced[name] = b.forcedColumns(c, option)
		return
	}
	switch arg := option.Arg.GetNode().(type) {
	case nil:
		c.Options[name] = "true"
	case *pg.Node_Boolean:
		c.Options[name] = strconv.FormatBool(arg.Boolean.Boolval)
	case *pg.Node_Integer:
		c.Options[name] = strconv.Itoa(int(arg.Integer.Ival))
	case *pg.Node_String_:
		c.Options[name] = arg.String_.Sval
	default:
		panic(b.fail(option, sqlerr.New(sqlerr.SyntaxError, `option "%s" takes a word or a string`, name)))
	}
	if name == "freeze" {
		b.notify(sqlerr.Notice{Message: "FREEZE has no effect in weir"})
	}
}

func (b *binder) forcedColumns(c *stmt.Copy, option *pg.DefElem) (columns []int) {
	if option.Arg.GetAStar() != nil {
		return plan.Range(len(c.Columns))
	}
	if option.Arg.GetList() == nil {
		panic(b.fail(option, sqlerr.New(sqlerr.InvalidParameterValue, `argument to option "%s" must be a list of column names`, option.Defname)))
	}
	for _, name := range identifiers(option.Arg.GetList().Items) {
		i := slices.IndexFunc(c.Columns, func(c catalog.Column) bool { return c.Name == name })
		if i < 0 {
			panic(b.fail(option, sqlerr.New(sqlerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, strings.ToUpper(option.Defname), name)))
		}
		columns = append(columns, i)
	}
	return columns
}
