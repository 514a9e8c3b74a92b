package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A selectList is what a SELECT computes: its visible outputs, then those that
// only ORDER BY needs.
type selectList struct {
	clause
	outputs []output
	visible int
}

type output struct {
	name  string
	value *expr.Expr
}

func (b *binder) newSelectList(s *scope) *selectList {
	return &selectList{clause: clause{name: "ORDER BY", scope: s, aggregates: newAggregation(s)}}
}

func (l *selectList) show(name string, value *expr.Expr) {
	l.outputs = append(l.outputs, output{name, value})
	l.visible++
}

func (l *selectList) project(in *plan.Node) *plan.Node {
	node := plan.NewProject(in)
	for _, o := range l.outputs {
		node.Add(o.name, o.value)
	}
	return node
}

// selection binds a plain SELECT.
func (b *binder) selection(s *pg.SelectStmt) *plan.Node {
	from := b.from(s.FromClause)
	list := b.newSelectList(from)
	b.allowWindows(list, s.WindowClause)
	tableless := len(s.FromClause) == 0
	if tableless && len(s.GroupClause) == 0 && s.HavingClause == nil {
		list.clock = clockIn(from.node)
	}
	b.outputs(list, s.TargetList, tableless)
	list.clock = nil
	node := b.where(from, s.WhereClause)

	var having *expr.Expr
	if s.HavingClause != nil {
		having = b.condition(&clause{name: "HAVING", scope: from, aggregates: list.aggregates}, s.HavingClause)
	}
	order := b.orderBy(list, s)
	if groups := b.groupBy(list, s); len(s.GroupClause) > 0 || having != nil || len(list.aggregates.calls) > 0 {
		b.refuse(tableless && len(from.node.Columns) > 0, startOf(s), "in a materialized view or a sink, the current time beside an aggregate")
		node = b.aggregate(node, list, groups, having)
	}

	if node = list.project(b.windows(node, list)); tableless {
		b.checkClock(startOf(s), from.node, node)
	}
	if distinctRows(s) {
		node = plan.Distinct(b.typed(node))
	}
	if !ordered(s) {
		return node
	}
	return b.sortAndLimit(s, b.typed(node), list.visible, order)
}

// outputs binds the items of a select list or of RETURNING.
func (b *binder) outputs(list *selectList, items []*pg.Node, tableless bool) {
	for i := 0; i < len(items); i++ {
		target := items[i].GetResTarget()
		if ref := target.Val.GetColumnRef(); isStar(ref) {
			if tableless && len(ref.Fields) == 1 {
				panic(b.fail(ref, sqlerr.New(sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")))
			}
			var except []*column
			if call := first(items[i+1:]).node.GetResTarget().GetVal().GetFuncCall(); builtin(call.GetFuncname()) == parser.StarExcept {
				except, i = b.excepted(list.scope, call), i+1
			}
			b.expand(ref, list, b.qualifier(list.scope, ref), except...)
		} else if fields, ok := b.starredFields(&list.clause, target.Val); ok {
			for _, f := range fields {
				list.show(f.name, f.value)
			}
		} else {
			list.show(cmp.Or(target.Name, outputName(target.Val)), b.expression(&list.clause, target.Val))
		}
		b.checkWidth(target, list.visible)
	}
}

// expand adds the columns of table.*, or of * if table is "".
func (b *binder) expand(where place, list *selectList, table string, except ...*column) {
	for _, c := range list.scope.visible(table) {
		if !slices.Contains(except, c) {
			list.show(c.name, b.repeat(where, list.use(where, c)))
		}
	}
}

// excepted resolves the list of * EXCEPT.
func (b *binder) excepted(s *scope, list *pg.FuncCall) (columns []*column) {
	if len(list.Args) == 0 || !proto.Equal(list, &pg.FuncCall{Funcname: list.Funcname, Args: list.Args, Funcformat: list.Funcformat, Location: list.Location}) {
		panic(b.fail(list, sqlerr.New(sqlerr.SyntaxError, "* EXCEPT takes a list of columns")))
	}
	for _, arg := range list.Args {
		ref := arg.GetColumnRef()
		if ref == nil || isStar(ref) {
			panic(b.fail(at{arg}, sqlerr.New(sqlerr.SyntaxError, "* EXCEPT takes only the names of columns")))
		}
		switch c := b.find(ref, s, b.qualifier(s, ref), ownName(arg)); {
		case c == nil:
			panic(b.fail(ref, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, ownName(arg))))
		case slices.Contains(columns, c):
			panic(b.fail(ref, mistake.DuplicateColumn(c.name)))
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

// where returns the node of s, filtered by a condition that may be nil.
func (b *binder) where(s *scope, condition *pg.Node) *plan.Node {
	if condition == nil {
		return s.node
	}
	return b.filter(s.node, b.condition(&clause{name: "WHERE", scope: s}, condition))
}

// reference returns the output that a term of ORDER BY or GROUP BY names by its
// number or its name, or -1 if the term is an expression.
func (b *binder) reference(list *selectList, clause string, term *pg.Node) int {
	if constant := term.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			panic(b.fail(constant, sqlerr.New(sqlerr.SyntaxError, "non-integer constant in %s", clause)))
		}
		n := int(constant.GetIval().Ival)
		if n < 1 || n > list.visible {
			panic(b.fail(constant, sqlerr.New(sqlerr.InvalidColumnReference, "%s position %d is not in select list", clause, n)))
		}
		return n - 1
	}
	found, name := -1, bareName(term)
	for i, o := range list.outputs[:list.visible] {
		switch {
		case o.name != name:
		case found < 0:
			found = i
		case !expr.Equal(o.value, list.outputs[found].value):
			panic(b.fail(at{term}, sqlerr.New(sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, clause, name)))
		}
	}
	return found
}

// outputName is the name that PostgreSQL gives to an output with no alias.
func outputName(n *pg.Node) string {
	if name := ownName(n); name != "" {
		return name
	}
	switch n := n.Node.(type) {
	case *pg.Node_TypeCast:
		names := n.TypeCast.TypeName.Names
		return names[len(names)-1].GetString_().GetSval()
	case *pg.Node_CaseExpr:
		return "case"
	}
	return "?column?"
}

// ownName is the name of an expression that keeps it through a cast or an ELSE.
func ownName(n *pg.Node) string {
	last := func(names []*pg.Node) string { return names[len(names)-1].GetString_().GetSval() }
	switch n := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return last(n.ColumnRef.Fields)
	case *pg.Node_FuncCall:
		return strings.TrimSuffix(last(n.FuncCall.Funcname), "{}") // as in parser.MapLiteral
	case *pg.Node_TypeCast:
		return ownName(n.TypeCast.Arg)
	case *pg.Node_CaseExpr:
		return ownName(n.CaseExpr.Defresult)
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_AIndirection:
		return cmp.Or(indirectionName(n.AIndirection), ownName(n.AIndirection.Arg))
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_SubLink:
		return subqueryName(n.SubLink)
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_MinMaxExpr:
		return keyword(n.MinMaxExpr.Op, "IS_")
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	}
	return ""
}
