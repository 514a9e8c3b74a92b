package binder

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/sqlerr"
)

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
