package binder

import (
	"cmp"
	"strings"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// replaced returns the view that a statement redefines, or nil if it makes a new one.
// The definition of r, which will outlive the statement, becomes a plain CREATE.
func (b *binder) replaced(c *parser.Create, r *catalog.Relation) *catalog.Relation {
	if !c.Replace {
		return nil
	}
	r.SQL = "CREATE " + strings.ToUpper(string(c.Kind)) + " " + r.SQL[c.Name.Position-b.source.Position:]
	name := c.Name
	if !c.Alter {
		if name.Schema = b.creationSchema(name); b.lookup(name) == nil {
			return nil
		}
	}
	return b.relationOfKind(name, c.Kind, "")
}

func (b *binder) refresh(s *parser.Refresh) stmt.Statement {
	return &stmt.Rebuild{Tag: "REFRESH MATERIALIZED VIEW", Relations: []*catalog.Relation{b.relationOfKind(s.Name, catalog.MaterializedView, "")}}
}

func (b *binder) cancel(s *parser.Cancel) stmt.Statement {
	r := b.relationOfKind(s.Name, s.Kind, "ALTER")
	if r.Creating && b.Catalog.Successor(r) == nil {
		panic(b.fail(position(s.Name.Position), sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `%s "%s" is being created, not rebuilt`, r.Kind, r.Name).
			WithHint("DROP it to cancel that.")))
	}
	return &stmt.Cancel{Relation: r}
}

func (b *binder) renameRelation(s *parser.Rename) stmt.Statement {
	if s.IfExists && b.lookup(s.Name) == nil {
		b.skip(`%s "%s" does not exist`, s.Kind, s.Name.Relation)
		return &stmt.Rename{Kind: s.Kind}
	}
	r := b.relation(s.Name)
	if s.Kind != catalog.Table || r.Kind != catalog.View && r.Kind != catalog.MaterializedView && r.Kind != catalog.Index { // which PostgreSQL lets ALTER TABLE do
		r = b.relationOfKind(s.Name, s.Kind, "ALTER")
	}
	var other *catalog.Relation
	to := catalog.Name{Schema: cmp.Or(s.To.Schema, r.Schema), Relation: cmp.Or(s.To.Relation, r.Name)}
	if s.Swap {
		other = b.relationOfKind(s.To, r.Kind, "")
		to = other.FullName()
	}
	b.refuse(to.Schema != r.Schema && (catalog.IsTemporary(to.Schema) || catalog.IsTemporary(r.Schema)), position(s.To.Position), "a move into or out of a temporary schema")
	switch {
	case r.Kind == catalog.Index && to.Schema != r.Schema:
		panic(b.fail(position(s.To.Position), sqlerr.New(sqlerr.WrongObjectType, `cannot change the schema of index "%s"`, r.Name).
			WithHint("It follows its relation.")))
	case s.To.Relation == "" && to.Schema == r.Schema:
		return &stmt.Rename{Kind: s.Kind}
	case !s.Swap:
		return &stmt.Rename{Kind: s.Kind, Relations: []*catalog.Relation{r}, Names: []catalog.Name{to}}
	}
	if other == r {
		panic(b.fail(position(s.To.Position), sqlerr.New(sqlerr.InvalidParameterValue, `cannot swap %s "%s" with itself`, r.Kind, r.Name)))
	}
	return &stmt.Rename{Kind: s.Kind, Relations: []*catalog.Relation{r, other}, Names: []catalog.Name{to, r.FullName()}}
}
