package binder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxCommentBytes bounds a comment, which is stored again with each change to its object.
const maxCommentBytes = 64 << 10

func (b *binder) skip(format string, args ...any) {
	b.notify(sqlerr.Notice{Message: fmt.Sprintf(format, args...) + ", skipping"})
}

func (b *binder) createSchema(s *parser.CreateSchema) stmt.Statement {
	a, owner := &stmt.Amend{Tag: "CREATE SCHEMA"}, b.schemaOwner(s)
	name := cmp.Or(s.Name, owner.Name)
	if s.IfNotExists && b.Catalog.HasSchema(name) {
		b.skip(`schema "%s" already exists`, name)
		return a
	}
	a.Apply = func(c *catalog.Catalog) (*catalog.Catalog, error) {
		if s.IfNotExists && c.HasSchema(name) {
			return c, nil
		}
		if c.Role(owner.ID) == nil {
			return nil, catalog.ErrNoRole(owner.Name)
		}
		return c.AddSchema(catalog.Schema{Name: name, Rights: c.NewRights(owner.ID, "", catalog.SchemaKind)})
	}
	return a
}

func (b *binder) dropSchemas(s *parser.DropSchemas) stmt.Statement {
	d := &stmt.DropSchemas{Cascade: s.Cascade}
	for _, name := range s.Names {
		if s.IfExists && !b.schemaExists(name) {
			b.skip(`schema "%s" does not exist`, name)
			continue
		}
		b.check(nil, b.Catalog.CheckSchema(name))
		d.Names = append(d.Names, name)
	}
	return d
}

func (b *binder) renameSchema(s *parser.RenameSchema) stmt.Statement {
	b.refuse(catalog.IsTemporary(s.From), nil, "renaming a temporary schema")
	return &stmt.Amend{Tag: "ALTER SCHEMA", Relations: b.Catalog.In(s.From), Rewires: true, Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) {
		return c.RenameSchema(s.From, s.To, ddl.Renamed)
	}}
}

// shownSchemas returns the one schema that a SHOW names, or else those of the search path.
func (b *binder) shownSchemas(name string) []string {
	if name == "" {
		return b.searchPath()
	}
	if !b.schemaExists(name) {
		b.check(nil, b.Catalog.CheckSchema(name))
	}
	return []string{name}
}

// showRelations qualifies a name only where it would not find its relation otherwise.
func (b *binder) showRelations(s *parser.ShowRelations) stmt.Statement {
	var names []string
	for _, r := range b.Catalog.In(b.shownSchemas(s.Schema)...) {
		switch {
		case r.Kind != s.Kind || !b.matches(s.Like, r.Name):
		case s.Schema == "" && b.lookup(parser.Name{Relation: r.Name}) != r:
			names = append(names, qualified(r.Schema, r.Name))
		default:
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return &stmt.ShowNames{Names: names}
}

func (b *binder) showSchemas(s *parser.ShowSchemas) stmt.Statement {
	names := []string{catalog.System}
	for _, schema := range b.Catalog.Schemas() {
		names = append(names, schema.Name)
	}
	slices.Sort(names)
	return &stmt.ShowNames{Names: slices.DeleteFunc(names, func(name string) bool { return !b.matches(s.Like, name) })}
}

func (b *binder) matches(p parser.Pattern, name string) bool {
	if p.Operator == "" {
		return true
	}
	v, err := expr.Constant(b.call(nil, p.Operator, expr.Const(types.TextValue(name)), expr.Const(types.TextValue(p.Text))))
	b.check(nil, err)
	return types.Load[bool](v.Raw)
}

// currentSchemas binds current_schemas(include_implicit).
func (b *binder) currentSchemas(c *clause, f *pg.FuncCall) *expr.Expr {
	b.checkSession(f, "current_schemas")
	array := func(names []string) *expr.Expr {
		t, err := types.Nest(types.Text, 1)
		b.check(f, err)
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
		}
		return b.implicit(f, untyped("{"+strings.Join(quoted, ",")+"}"), t)
	}
	explicit := b.searchPath()
	all := b.Catalog.Searched(explicit, b.Temporary)
	return b.once(b.boolean(c, "current_schemas", f.Args[0]), func(implicit *expr.Expr) *expr.Expr {
		return b.choice(f, []*expr.Expr{implicit, array(all), b.call(f, "is false", b.repeat(f, implicit)), array(explicit)})
	})
}

func (b *binder) checkComment(text string) {
	if len(text) > maxCommentBytes {
		panic(b.fail(nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a comment can have at most %d bytes", maxCommentBytes)))
	}
}

func (b *binder) comment(s *parser.Comment) stmt.Statement {
	b.checkComment(s.Text)
	var r *catalog.Relation
	switch {
	case s.Kind != "":
		r = b.relationOfKind(s.Name, s.Kind, "COMMENT ON")
	case s.Column != "":
		r = b.relation(s.Name)
	default:
		return &stmt.Amend{Tag: "COMMENT", Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.CommentSchema(s.Name.Schema, s.Text) }}
	}
	b.check(position(s.Name.Position), b.Catalog.CheckSchema(r.Schema))
	commented := *r
	if s.Column == "" {
		commented.Comment = s.Text
	} else {
		commented.Columns = slices.Clone(r.Columns)
		commented.Columns[b.declaredColumn(position(s.Name.Position), r, s.Column, "COMMENT")].Comment = s.Text
	}
	return &stmt.Amend{Tag: "COMMENT", Relations: []*catalog.Relation{r}, Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.With(&commented), nil }}
}

func (b *binder) commentFunction(s *pg.CommentStmt) stmt.Statement {
	b.checkComment(s.Comment)
	f := b.namedFunction(s.Object.GetObjectWithArgs(), false)
	return &stmt.Amend{Tag: "COMMENT", Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.CommentFunction(f, s.Comment) }}
}

func (b *binder) moveFunction(s *pg.AlterObjectSchemaStmt) stmt.Statement {
	f := b.namedFunction(s.Object.GetObjectWithArgs(), false)
	return &stmt.Amend{Tag: "ALTER FUNCTION", Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.MoveFunction(f, s.Newschema) }}
}
