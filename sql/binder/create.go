package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (b *binder) create(c *parser.Create) stmt.Statement {
	r := &catalog.Relation{Name: c.Name.Relation, Kind: c.Kind, SQL: b.source.Text}
	old := b.replaced(c, r)
	switch where := position(c.Name.Position); {
	case old != nil:
		r.Schema = old.Schema
	case c.Kind == catalog.Table && catalog.IsTemporary(b.ownSchema(where, c.Name.Schema)), c.Temporary && c.Name.Schema == "":
		b.refuse(len(c.Options) > 0, where, "WITH on a temporary table")
		r.Schema = b.Temporary
	case c.Temporary:
		panic(b.fail(where, mistake.InvalidTable("cannot create temporary relation in non-temporary schema")))
	default:
		r.Schema = b.creationSchema(c.Name)
	}
	var named []catalog.Input // outside the query
	switch {
	case c.Query == nil && clauses.Derives(c):
		if c.IfNotExists && b.Catalog.Named(r.FullName()) != nil { // and the schema may be out of reach
			b.skip(`relation "%s" already exists`, r.Name)
			return &stmt.Amend{Tag: "CREATE " + strings.ToUpper(string(r.Kind))}
		}
		r = b.deriveTable(r, c)
	case c.Query == nil:
		b.defineTable(r, c)
	case c.Kind == catalog.Table:
		return b.createTableAs(r, c)
	case c.Kind == catalog.View:
		b.definePlainView(r, c)
	case c.Into != nil:
		b.defineInto(r, c)
		named = []catalog.Input{catalog.NewInput(catalog.Name{Schema: c.Into.Schema, Relation: c.Into.Relation}, b.Catalog.Relation(r.Into.Table))}
	case c.Kind == catalog.Sink:
		b.defineSink(r, c)
	case c.Kind == catalog.Subscription:
		b.defineSubscription(r, c)
	default:
		b.defineView(r, c)
	}
	b.checkTemporary(position(c.Name.Position), r)
	b.qualify(r, append(named, r.Inputs...))
	b.conceal(r, c)
	return &stmt.Create{Relation: r, Replaces: old, Alter: c.Alter, IfNotExists: c.IfNotExists}
}

// systemColumns are those that every stored relation has in PostgreSQL. Tools take the names to mean that.
var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

func (b *binder) addColumn(where place, r *catalog.Relation, c catalog.Column) {
	if slices.ContainsFunc(r.Columns, func(other catalog.Column) bool { return other.Name == c.Name }) {
		panic(b.fail(where, mistake.DuplicateColumn(c.Name)))
	}
	b.checkStorable(where, r, c)
	if slices.Contains(systemColumns, c.Name) && (r.Kind == catalog.Table || r.Kind == catalog.MaterializedView) {
		panic(b.fail(where, sqlerr.New(sqlerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, c.Name)))
	}
	c.ID = uint32(len(r.Columns))
	r.Columns = append(r.Columns, c)
	b.checkWidth(where, len(r.Columns))
}

func (b *binder) defineView(r *catalog.Relation, c *parser.Create) {
	if b.view = true; r.Kind == catalog.MaterializedView {
		b.viewOptions(c.Options)
	}
	root := b.defineColumns(r, c)
	b.check(position(c.EmitOnClose.Position), planner.View(r, b.finishView(root), b.Catalog, c.EmitOnClose.Given, b.poll))
}

func (b *binder) defineTable(r *catalog.Relation, c *parser.Create) {
	var primary *pg.Constraint
	var key []string
	setKey := func(constraint *pg.Constraint, names []string) {
		b.refuse(r.Kind == catalog.Source, constraint, "a primary key on a source, as opposed to a table with a connector,")
		if primary != nil {
			panic(b.fail(constraint, mistake.InvalidTable(`multiple primary keys for table "%s" are not allowed`, r.Name)))
		}
		primary, key = constraint, names
	}
	generations := map[int]*pg.Constraint{}
	for _, element := range c.Elements {
		switch n := element.Node.(type) {
		case *pg.Node_ColumnDef:
			column, generation := b.columnDefinition(n.ColumnDef, setKey)
			generations[len(r.Columns)] = generation
			b.addColumn(n.ColumnDef, r, column)
		case *pg.Node_Constraint:
			if b.checkConstraint(n.Constraint); n.Constraint.Contype == pg.ConstrType_CONSTR_PRIMARY {
				setKey(n.Constraint, identifiers(n.Constraint.Keys))
			}
		default:
			panic(b.unsupportedNode(element))
		}
	}
	r.Connector = b.connector(c)
	for _, include := range c.Includes {
		added, err := clauses.Include(r, include)
		if b.checkClause(err); added != nil {
			b.addColumn(position(include.Position), r, *added)
		}
	}
	if len(r.Columns) == 0 && r.Connector != nil {
		panic(b.fail(position(c.ListPosition), mistake.InvalidTable(`%s "%s" has no columns, and names no schema to take them from`, r.Kind, r.Name).
			WithHint("Declare the columns after the name, as in (id bigint, name text), or name a schema of Avro or Protobuf.")))
	}
	b.refuse(len(r.Columns) == 0 && (r.Kind != catalog.Table || c.Format != ""), position(c.Name.Position), "a "+string(r.Kind)+" that reads no columns from its records")
	b.defineDefaults(r, c.Elements)
	b.generateColumns(r, generations)
	for _, name := range key {
		i := b.declaredColumn(primary, r, name, "key")
		if slices.Contains(r.Key, i) {
			panic(b.fail(primary, mistake.DuplicateColumn(name)))
		}
		r.Key, r.Columns[i].NotNull = append(r.Key, i), true
	}
	b.checkClause(clauses.Upsert(r, c))
	for i := range r.Columns {
		if generations[i] != nil {
			b.checkGenerated(generations[i], r, i)
		}
	}
	b.defineChecks(r, c.Elements)
	b.defineWatermark(r, c)
	planner.Table(r)
}

// declaredColumn resolves a column that a clause of its own table names.
func (b *binder) declaredColumn(where place, r *catalog.Relation, name, clause string) int {
	i, err := clauses.Column(b.offset(where), r, name, clause)
	b.checkClause(err)
	return i
}

// columnDefinition returns a column and, if it is generated, the constraint that says how.
func (b *binder) columnDefinition(d *pg.ColumnDef, setKey func(*pg.Constraint, []string)) (c catalog.Column, generation *pg.Constraint) {
	b.refuse(d.Compression != "" || d.StorageName != "" || len(d.Fdwoptions) > 0, d, "COMPRESSION, STORAGE or OPTIONS on a column")
	if c.Name = d.Colname; d.TypeName != nil {
		c.Type, c.Modifier = b.typeName(d.TypeName)
	}
	if d.CollClause != nil {
		b.checkCollation(d.CollClause, c.Type)
	}
	nullable := false
	for _, item := range d.Constraints {
		constraint := item.GetConstraint()
		b.checkConstraint(constraint)
		switch constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL:
			c.NotNull = true
		case pg.ConstrType_CONSTR_PRIMARY:
			setKey(constraint, []string{c.Name})
		case pg.ConstrType_CONSTR_GENERATED:
			if generation != nil {
				panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `multiple generation clauses specified for column "%s"`, c.Name)))
			}
			c.Origin, generation = catalog.Computed, constraint
		}
		if nullable && c.NotNull {
			panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `conflicting NULL/NOT NULL declarations for column "%s"`, c.Name)))
		}
	}
	return c, generation
}

// checkConstraint passes NULL, NOT NULL, DEFAULT, GENERATED, CHECK and a plain PRIMARY KEY.
// The name of any but a CHECK is kept only in the relation's SQL.
func (b *binder) checkConstraint(c *pg.Constraint) {
	switch c.Contype {
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_CHECK:
	case pg.ConstrType_CONSTR_PRIMARY:
		b.refuse(c.Deferrable || c.Initdeferred, c, "DEFERRABLE")
		b.refuse(len(c.Including)+len(c.Options) > 0 || c.Indexname+c.Indexspace != "", c, "an index option on a primary key")
	case pg.ConstrType_CONSTR_FOREIGN:
		b.refuse(true, c, "FOREIGN KEY")
	default:
		b.refuse(true, c, strings.ToUpper(strings.TrimPrefix(keyword(c.Contype, "CONSTR_"), "attr "))+" as a constraint")
	}
}

// finishView is finish for the query of a materialized view or a sink.
func (b *binder) finishView(root *plan.Node) *plan.Node {
	root = b.finish(root)
	root.Walk(func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Aggregate); ok {
			op.Phases = b.Phases
		}
	})
	return root
}
