package binder

import (
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (b *binder) explainRelation(s *parser.ExplainRelation) stmt.Statement {
	r := b.relationOfKind(s.Name, s.Kind, "")
	switch {
	case s.Analyze && (r.Plan != nil || r.Connector != nil):
		return &stmt.Analyze{Relation: r}
	case r.Plan == nil:
		panic(b.fail(position(s.Name.Position), sqlerr.New(sqlerr.WrongObjectType, "%s runs no plan of its own", r)))
	}
	return &stmt.Explain{Lines: r.Plan.Explain(b.Catalog.NameOf, true)}
}

func (b *binder) explain(s *parser.Statement) stmt.Statement {
	name := func(id plan.RelationID) string { return b.Catalog.NameOf(id) }
	switch bound := b.statement(s).(type) {
	case *stmt.Query:
		return &stmt.Explain{Lines: bound.Plan.Explain(name, false)}
	case *stmt.Write:
		heading := string(bound.Verb) + " " + bound.Table.Name
		return &stmt.Explain{Lines: append([]string{heading}, bound.Plan.Explain(name, false)...)}
	case *stmt.CreateFilled:
		return &stmt.Explain{Lines: bound.Rows.Explain(name, false)}
	case *stmt.Create:
		if r := bound.Relation; r.Plan != nil {
			b.Catalog = b.Catalog.With(r)
			return &stmt.Explain{Lines: r.Plan.Explain(name, true)}
		}
	}
	panic(b.fail(nil, sqlerr.Unsupported("EXPLAIN of a statement that has no plan")))
}
