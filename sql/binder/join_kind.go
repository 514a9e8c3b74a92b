package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
)

// What an inner or a left join is with ASOF, and with FOR SYSTEM_TIME.
var (
	asOfKinds     = map[plan.JoinKind]plan.JoinKind{plan.InnerJoin: plan.AsOfJoin, plan.LeftJoin: plan.LeftAsOfJoin}
	temporalKinds = map[plan.JoinKind]plan.JoinKind{plan.InnerJoin: plan.TemporalJoin, plan.LeftJoin: plan.LeftTemporalJoin}
)

// joinWith pairs left with an item, which may make the join an ASOF or a temporal one. It
// returns what the item reads of left.
func (b *binder) joinWith(where place, kind plan.JoinKind, left *scope, item *pg.Node) (*scope, []subquery.Link) {
	if right := parser.AsOfSide(item); right != nil {
		b.refuse(asOfKinds[kind] == "", at{item}, "ASOF in a right or a full join")
		kind, item = asOfKinds[kind], right
	}
	if relation := parser.AtProcessingTime(item); relation != nil {
		b.refuse(temporalKinds[kind] == "", at{relation}, "FOR SYSTEM_TIME AS OF PROCTIME() in a right, a full or an ASOF join")
		if item = relation; b.view { // a query reads all at one time anyway
			kind = temporalKinds[kind]
		}
	}
	right, links := b.beside(left, item)
	b.refuse(kind.AsOf() && len(links) > 0, at{item}, "LATERAL in an ASOF join")
	if kind.Temporal() {
		right.node.Walk(func(n *plan.Node) {
			if _, streams := n.Op.(*plan.SourceScan); streams {
				panic(b.fail(at{item}, sqlerr.New(sqlerr.WrongObjectType, "the right side of a temporal join cannot read a source").
					WithHint("A source keeps no rows to look up. Use a table with a connector, or a materialized view.")))
			}
		})
	}
	return b.pair(where, kind, left, right), links
}

// checkAsOf folds the condition of an ASOF join, so that the planner finds what was checked.
func (b *binder) checkAsOf(where place, n *plan.Node) {
	op := n.Op.(*plan.Join)
	if op.Condition != nil {
		b.refuse(bounds.Moves(op.Condition) || op.Condition.Contains((*expr.Expr).Deferred), where,
			"in the ON of an ASOF join, a subquery, now() or a column of an enclosing query")
		op.Condition = expr.Fold(op.Condition)
	}
	b.check(where, planner.CheckAsOf(n))
}
