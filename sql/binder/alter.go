package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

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

// checkElsewhere is check for an error whose position is in some other text.
func (b *binder) checkElsewhere(where place, err error) {
	if err != nil {
		moved := *sqlerr.From(err)
		moved.Offset = 0
		panic(b.fail(where, &moved))
	}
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

func (b *binder) truncate(s *pg.TruncateStmt) stmt.Statement {
	t := &stmt.Truncate{}
	for _, item := range s.Relations {
		t.Writes = append(t.Writes, b.delete(&pg.DeleteStmt{Relation: item.GetRangeVar()}, catalog.Truncate).(*stmt.Write))
	}
	slices.SortFunc(t.Writes, func(a, b *stmt.Write) int { return cmp.Compare(a.Table.ID, b.Table.ID) })
	t.Writes = slices.CompactFunc(t.Writes, func(a, b *stmt.Write) bool { return a.Table == b.Table })
	return t
}

// defineDefaults checks the DEFAULT of each column, and computes those that are constant.
func (b *binder) defineDefaults(r *catalog.Relation, elements []*pg.Node) {
	var outline *ddl.Outline
	for _, element := range elements {
		d := element.GetColumnDef()
		for _, item := range d.GetConstraints() {
			if constraint := item.GetConstraint(); constraint.Contype == pg.ConstrType_CONSTR_DEFAULT {
				if outline == nil {
					outline = ddl.NewOutline(b.source)
				}
				b.defineDefault(r, &r.Columns[b.declaredColumn(d, r, d.Colname, "DEFAULT")], constraint, outline.Default(d.Colname))
			}
		}
	}
}

func (b *binder) defineDefault(r *catalog.Relation, c *catalog.Column, constraint *pg.Constraint, text string) {
	switch {
	case c.Default != nil:
		panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `multiple default values specified for column "%s"`, c.Name)))
	case !c.Writable():
		panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `both default and generation expression specified for column "%s"`, c.Name)))
	}
	each(constraint, func(s *pg.SubLink) { b.refuse(true, s, "a subquery in DEFAULT") })
	each(constraint, func(p *pg.ParamRef) { b.refuse(true, p, "a parameter in DEFAULT") })
	b.varies, c.Default = false, &catalog.Default{SQL: text}
	e := b.assigned(&clause{name: "DEFAULT expressions", scope: &scope{}}, constraint.RawExpr, *c)
	switch {
	case !b.varies:
		v, err := expr.Constant(e)
		b.check(at{constraint.RawExpr}, err)
		c.Default.Value = &v
	case r.Kind == catalog.Source:
		b.refuse(true, constraint, "on a source, a DEFAULT that is not constant")
	case r.Connector != nil:
		b.notify(sqlerr.Notice{Message: `the DEFAULT of column "` + c.Name + `" is not constant, so it does not apply to Kafka records`})
	}
}

// defaultOf returns the value of a column in a row that is written without one.
func (b *binder) defaultOf(where place, c catalog.Column) *expr.Expr {
	return b.defaultAt(where, c, nil)
}

// defaultAt is defaultOf for a sink, which needs a clock.
func (b *binder) defaultAt(where place, c catalog.Column, clock func() *expr.Expr) *expr.Expr {
	switch {
	case c.Default == nil:
		return expr.Const(types.Null(c.Type))
	case c.Default.Value != nil:
		return expr.Const(*c.Default.Value)
	}
	b.grow(where, len(c.Default.SQL)/bytesPerTerm)
	defer b.detach(where)()
	if b.defaults == nil {
		b.defaults = map[*catalog.Default]*pg.Node{}
	}
	if b.defaults[c.Default] == nil {
		b.defaults[c.Default] = b.parseOne("SELECT " + c.Default.SQL).GetSelectStmt().TargetList[0].GetResTarget().Val
	}
	return b.assigned(&clause{name: "DEFAULT expressions", scope: &scope{}, clock: clock}, b.defaults[c.Default], c)
}

func (b *binder) alterColumns(s *parser.AlterColumns) stmt.Statement {
	a := &stmt.Amend{Tag: "ALTER " + strings.ToUpper(string(s.Kind)), Rewires: true}
	if s.IfExists && b.lookup(s.Name) == nil {
		b.skip(`%s "%s" does not exist`, s.Kind, s.Name.Relation)
		return a
	}
	old := b.relationOfKind(s.Name, s.Kind, "")
	heir := old
	for _, change := range s.Changes {
		heir = b.changeColumn(heir, change)
	}
	if heir == old {
		return a
	}
	a.Relations = []*catalog.Relation{old}
	a.Apply = func(c *catalog.Catalog) (*catalog.Catalog, error) {
		c, err := c.Reshape(heir)
		if rename := s.Changes[0]; err == nil && rename.Action == parser.RenameColumn {
			return c.RewriteIndexes(heir, func(sql string) (string, error) { return ddl.RenamedColumn(sql, rename.Column.Name, rename.Text) })
		}
		return c, err
	}
	return a
}

// changeColumn returns the heir of old, or old itself if the change is skipped.
func (b *binder) changeColumn(old *catalog.Relation, change parser.ColumnChange) *catalog.Relation {
	where, name := position(change.Column.Position), change.Column.Name
	adds, exists := change.Action == parser.AddColumn, slices.Contains(clauses.ColumnNames(old), name)
	renamed := map[string]string{}
	switch {
	case change.Optional && adds && exists:
		b.skip(`column "%s" of relation "%s" already exists`, name, old.Name)
		return old
	case change.Optional && !adds && !exists:
		b.skip(`column "%s" of relation "%s" does not exist`, name, old.Name)
		return old
	case adds && exists:
		panic(b.fail(where, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, old.Name)))
	case !adds:
		b.checkChange(where, old, b.declaredColumn(where, old, name, "ALTER"), change)
	}
	if change.Action == parser.RenameColumn {
		renamed[change.Text] = name
	}
	statements, err := parser.Parse(old.SQL)
	b.checkElsewhere(where, err)
	edited, err := ddl.NewOutline(statements[0]).Apply(change)
	b.checkElsewhere(where, err)
	heir := b.rebind(where, old, edited)
	b.refuse(heir.Forgets() != old.Forgets(), where, "adding or removing WITH TTL")
	if b.check(where, heir.Inherit(old, renamed, change.Action == parser.SetWatermark)); adds {
		b.fillColumn(where, heir, &heir.Columns[slices.Index(clauses.ColumnNames(heir), name)])
	}
	return heir
}

// checkChange refuses a change to column i that its part in the relation rules out.
func (b *binder) checkChange(where place, r *catalog.Relation, i int, change parser.ColumnChange) {
	c := r.Columns[i]
	if change.Action == parser.SetWatermark {
		if !c.Watermarked {
			panic(b.fail(where, mistake.InvalidTable(`column "%s" of %s has no watermark`, c.Name, r)))
		}
		b.refuse(r.Kind == catalog.Source, where, "changing the watermark of a source, whose views must all find the same records late,")
		return
	}
	b.refuse(c.Writable() && c.Origin != catalog.FromValue, where, "changing a column of INCLUDE")
	b.refuse(!c.Writable() && change.Action == parser.SetType, where, "changing the type of a generated column")
	switch change.Action {
	case parser.DropColumn:
		b.check(where, r.CheckDrop(i))
		b.refuse(change.Cascade && len(b.Catalog.ColumnReaders(r, i)) > 0, where, "DROP COLUMN with CASCADE to what reads the column")
	case parser.SetDefault:
		if !c.Writable() {
			panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, `column "%s" of relation "%s" is a generated column`, c.Name, r.Name)))
		}
	case parser.RenameColumn:
		if r.Connector != nil && c.Origin == catalog.FromValue {
			b.notify(sqlerr.Notice{Message: `the column reads the field "` + change.Text + `" of each record from now on`})
		}
		for _, reader := range b.Catalog.Users(r) {
			if reader.Mentions(r, i) && r.Kind == catalog.Table {
				b.notify(sqlerr.Notice{Message: reader.String() + ` goes on reading the column, though its definition keeps the old name`})
			}
		}
	}
}

// fillColumn sets what the rows of a table show for a column that is younger than they are.
func (b *binder) fillColumn(where place, r *catalog.Relation, c *catalog.Column) {
	if r.Kind != catalog.Table {
		return
	}
	e := b.defaultOf(where, *c)
	if e.Volatile() {
		panic(b.fail(where, sqlerr.Unsupported("adding a column with a volatile DEFAULT").WithHint("Add it without one, SET DEFAULT, and UPDATE the rows that are there.")))
	}
	v, err := expr.Constant(e)
	b.check(where, err)
	b.refuse(v.Null && c.NotNull, where, "adding a NOT NULL column without a DEFAULT")
	if !v.Null {
		c.Missing = &v
	}
}
