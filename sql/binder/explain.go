package binder

import (
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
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
