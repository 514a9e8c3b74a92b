package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func bigint(n int64) *expr.Expr { return expr.Const(types.ValueOf(types.Int64, n)) }

// limit applies LIMIT and OFFSET to rows in an order. The result may have more columns.
func (b *binder) limit(s *pg.SelectStmt, rows *plan.Node, order []plan.SortKey) *plan.Node {
	where, ties := at{cmp.Or(s.LimitCount, s.LimitOffset)}, s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if ties && s.LimitCount.GetAConst().GetIsnull() {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")))
	}
	count := b.rowCount("LIMIT", s.LimitCount, sqlerr.InvalidRowCountInLimit)
	offset := b.rowCount("OFFSET", s.LimitOffset, sqlerr.InvalidRowCountInOffset)
	if count.Kind != expr.KindConst || offset.Kind != expr.KindConst {
		return b.numberedLimit(where, rows, order, count, offset, ties)
	}
	op := &plan.TopN{Order: slices.Clone(order), Count: -1}
	if !count.Value.Null {
		op.Count = types.Load[int64](count.Value.Raw)
	}
	if !offset.Value.Null {
		op.Offset = types.Load[int64](offset.Value.Raw)
	}
	if ties {
		op.Ties = plan.WithTies
	}
	return plan.Over(rows, op)
}

// rowCount binds the argument of LIMIT or OFFSET, which is NULL if it is missing. It is a
// constant unless it has a subquery, or reads an enclosing query.
func (b *binder) rowCount(name string, n *pg.Node, negative sqlerr.Code) *expr.Expr {
	absent := expr.Const(types.Null(types.Int64))
	if n == nil {
		return absent
	}
	e := b.expression(&clause{name: name, scope: &scope{}}, n)
	if !expr.CanCast(e.Type, types.Int64, expr.Assignment) {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", name, e.Type)))
	}
	if e = b.cast(at{n}, e, types.Int64, types.Modifier{}, expr.Assignment); b.inferring() {
		return absent
	}
	varies := len(e.Columns()) > 0 || e.Contains((*expr.Expr).Deferred)
	if !varies {
		e = expr.Const(b.constant(at{n}, e, types.Int64))
	}
	b.refuse(e.Volatile(), at{n}, "a volatile function beside a subquery in "+name)
	checked := b.choice(at{n}, []*expr.Expr{expr.Require(expr.Test(">=", e, bigint(0)), negative, name+" must not be negative"), e})
	if varies {
		return checked
	}
	return expr.Const(b.constant(at{n}, checked, types.Int64))
}

// numberedLimit serves the counts that a TopN cannot know in advance. It numbers all the
// rows, and compares. The peers of the last row are those of no later rank.
func (b *binder) numberedLimit(where place, rows *plan.Node, order []plan.SortKey, count, offset *expr.Expr, ties bool) *plan.Node {
	op := &plan.Window{Order: slices.Clone(order), Calls: []plan.WindowCall{{AggregateCall: plan.AggregateCall{Name: plan.RowNumber, Filter: -1}}}}
	if ties {
		op.Calls = append(op.Calls, plan.WindowCall{AggregateCall: plan.AggregateCall{Name: plan.Rank, Filter: -1}})
	}
	numbered := plan.NewWindow(rows, op, []types.Type{types.Int64, types.Int64})
	number, place := numbered.Ref(len(rows.Columns)), numbered.Ref(len(numbered.Columns)-1)
	// No query has this many rows, and two such counts can be added. least skips a NULL.
	all := bigint(1 << 61)
	count, offset = b.call(where, "least", count, all), b.call(where, "least", b.coalesce(where, []*expr.Expr{offset, bigint(0)}), all)
	last := b.choice(where, []*expr.Expr{expr.Test(">", count, bigint(0)), b.call(where, "+", offset, count), bigint(0)})
	return b.filter(numbered, expr.And(expr.Test(">", number, offset), expr.Test("<=", place, last)))
}
