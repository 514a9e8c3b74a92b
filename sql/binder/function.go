package binder

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func (b *binder) function(c *clause, f *pg.FuncCall) *expr.Expr {
	name := builtin(f.Funcname)
	if scalar, found := strings.CutPrefix(name, "aggregate."); found {
		return b.arrayAggregate(c, scalar, f)
	}
	if f.Over != nil {
		return b.over(c, name, f)
	}
	b.refuse(f.AggWithinGroup && aggregates.Find(name) == nil, f, name+" with WITHIN GROUP")
	if e := b.variadicJSON(c, name, f); e != nil {
		return e
	}
	b.refuse(f.FuncVariadic && !expr.Exists(name+expr.Spread), f, "VARIADIC in a call of "+name)
	if aggregates.Find(name) != nil {
		if outer := b.aggregator(c.scope, f); outer != nil {
			return b.outside(outer, func(c *clause) *expr.Expr { return b.function(c, f) })
		}
		return b.aggregateCall(c, name, f)
	}
	b.requireOver(name, f)
	if f.AggStar || f.AggDistinct || f.AggFilter != nil || len(f.AggOrder) > 0 {
		panic(b.fail(f, sqlerr.New(sqlerr.WrongObjectType, "%s is not an aggregate function, so it takes no *, DISTINCT, ORDER BY or FILTER", name)))
	}
	if function, ok := setFunctions[name]; ok {
		return b.setCall(c, f, function)
	}
	if e := b.nestedCall(c, name, f); e != nil {
		return e
	}
	if e := b.settingCall(c, name, f); e != nil {
		return e
	}
	if name == "current_schemas" && len(f.Args) == 1 {
		return b.currentSchemas(c, f)
	}
	if len(f.Args) == 0 {
		if e := b.environment(c, f, name); e != nil {
			return e
		}
	}
	return b.scalarCall(c, name, f)
}

// valueFunction binds a function that SQL writes without parentheses.
func (b *binder) valueFunction(c *clause, f *pg.SQLValueFunction) *expr.Expr {
	name := valueFunctionName(f)
	e := b.environment(c, f, name)
	b.refuse(e == nil, f, strings.ToUpper(name))
	if f.Typmod < 0 {
		return e
	}
	return b.cast(f, e, e.Type, types.Modifier{Set: true, Size: min(int(f.Typmod), maxSecondsPrecision)}, expr.Explicit)
}

func valueFunctionName(f *pg.SQLValueFunction) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(f.Op.String(), "SVFOP_")), "_n")
}

// environment returns the value of a function that depends on when, where or by
// whom the statement is run, or nil if name is no such function.
func (b *binder) environment(c *clause, where place, name string) *expr.Expr {
	text := func(s string) *expr.Expr {
		b.checkSession(where, name)
		return expr.Const(types.TextValue(s))
	}
	now := func(t types.Type) *expr.Expr {
		b.checkImmutable(where, name+"()")
		return b.cast(where, b.now(c, where), t, types.Modifier{}, expr.Explicit)
	}
	switch name {
	case "now", "current_timestamp", "transaction_timestamp", "statement_timestamp":
		return now(types.Timestamptz)
	case "localtimestamp":
		return now(types.Timestamp)
	case "current_date":
		return now(types.Date)
	case "localtime":
		return now(types.Time)
	case "proctime":
		return b.proctime(where)
	case "version":
		return text(b.Version)
	case "current_database", "current_catalog":
		return text(b.database())
	case "current_schema":
		if path := b.searchPath(); len(path) > 0 {
			return text(path[0])
		}
		b.checkSession(where, name)
		return expr.Const(types.Null(types.Text))
	case "current_user", "current_role", "session_user", "user":
		return text(cmp.Or(b.User, defaultUser))
	}
	return nil
}

// checkSession refuses a function that depends on the session, in what outlasts that.
func (b *binder) checkSession(where place, name string) {
	b.checkImmutable(where, name+"()")
	b.refuse(b.view, where, name+"() in a materialized view or a sink")
}

func (b *binder) database() string { return cmp.Or(b.Database, defaultDatabase) }
