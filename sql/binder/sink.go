package binder

import (
	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (b *binder) defineSink(r *catalog.Relation, c *parser.Create) {
	d, err := clauses.Delivery(c)
	b.checkClause(err)
	b.defineView(r, c)
	op, err := clauses.Outbox(r, c, d, b.notify)
	if b.checkClause(err); op != nil {
		planner.Outbox(r, op, b.Catalog)
	}
}

func (b *binder) outwardSink(name parser.Name) *catalog.Relation {
	r := b.relationOfKind(name, catalog.Sink, "ALTER")
	if r.Delivery == nil {
		panic(b.fail(position(name.Position), sqlerr.New(sqlerr.WrongObjectType, `sink "%s" has no destination outside the database`, r.Name)))
	}
	return r
}

func (b *binder) alterSink(s *parser.AlterSink) stmt.Statement {
	if s.Resync {
		return &stmt.Rebuild{Tag: "ALTER SINK", Relations: []*catalog.Relation{b.outwardSink(s.Name)}}
	}
	return &stmt.TakeOver{Sink: b.outwardSink(s.Name)}
}
