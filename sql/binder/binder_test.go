package binder_test

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func parseOne(t *testing.T, sql string) *parser.Statement {
	t.Helper()
	statements, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0]
}

func TestDescribeInfersParameters(t *testing.T) {
	d := newDatabase(t, schema(t))
	for _, c := range []struct {
		sql      string
		declared []types.Type
		want     string
	}{
		{"select 1", nil, "[]"},
		{"select 1", []types.Type{types.Int16}, "[smallint]"},
		{"select $1, $3::int", nil, "[text text integer]"},
		{"insert into orders values ($1, $2, $3), ($4, null, null)", nil, "[bigint integer numeric bigint]"},
		{"insert into customers select $1, $2", nil, "[integer text]"},
		{"update orders set amount = $2 where id = $1", nil, "[bigint numeric]"},
		{"select id from orders where customer in ($1, $2) and amount between $3 and $4 limit $5 offset $6", nil, "[integer integer numeric numeric bigint bigint]"},
		{"select $1, id from orders where id = $1", nil, "[bigint]"},
		{"select id from orders where id = $1 and $2", []types.Type{types.Int16, types.Unknown}, "[smallint boolean]"},
		{"select customer + $1, count(*) from orders group by customer + $1", nil, "[integer]"},
		{"select id from orders union all select $1", nil, "[bigint]"},
		{"with w as (select * from orders where id = $1) select * from w a, w b", nil, "[bigint]"},
		{"explain select * from orders where id = $1", nil, "[bigint]"},
	} {
		params, bound, err := binder.Describe(parseOne(t, c.sql), d.Context, c.declared)
		if got := fmt.Sprint(params); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.sql, got, err, c.want)
		} else if problems := check(bound, d.Catalog); len(problems) > 0 {
			t.Errorf("%s: %q", c.sql, problems)
		}
	}
}

func TestStatementBindsManyTimes(t *testing.T) {
	d := newDatabase(t, schema(t))
	s := parseOne(t, "with w as (select * from orders) select amount from w where id = $1 limit $2")
	bind := func(id int64) *stmt.Query {
		d.Params = []types.Value{types.ValueOf(types.Int64, id), {Type: types.Unknown, Raw: []byte("3")}}
		bound, err := binder.Bind(s, d.Context)
		if err != nil {
			t.Fatal(err)
		}
		return bound.(*stmt.Query)
	}
	first, other, again := bind(7), bind(8), bind(7)
	if !reflect.DeepEqual(first, again) {
		t.Error("the same parameters gave another plan")
	}
	text := strings.Join(other.Plan.Explain(d.name, false), "\n")
	if !strings.Contains(text, "at key (8)") || !strings.Contains(text, "Limit 3") {
		t.Errorf("parameters are not constants in\n%s", text)
	}
}

func TestOnlyAPlainReadByKeyIsALookup(t *testing.T) {
	d := newDatabase(t, schema(t))
	d.Params = []types.Value{types.ValueOf(types.Int32, int32(1)), types.ValueOf(types.Int64, int64(2))}
	for sql, want := range map[string][]int{
		"select * from orders where id = $2":                                {1},
		"select quantity from lines l where $1 = l.n and order_id = $2":     {1, 0},
		"select quantity from lines where order_id = $2":                    nil,
		"select * from orders where id = $2 or id = $1":                     nil,
		"select * from orders where id = $2 and id = $1":                    nil,
		"select * from orders where id = $2 and now() > '2020-01-01'":       nil,
		"select * from orders where id = $2 limit $1":                       nil,
		"select id, $1 from orders where id = $2":                           nil,
		"select distinct amount from orders where id = $2":                  nil,
		"select * from orders o (customer, id) where id = $1":               nil,
		"with orders as (table customers) select * from orders where id=$1": nil,
	} {
		var got []int
		if l := d.must(sql).(*stmt.Query).Lookup; l != nil {
			got = l.Params
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the key is in parameters %v, want %v", sql, got, want)
		}
	}
}

func TestRelationBeingCreatedCannotBeUsed(t *testing.T) {
	d := newDatabase(t, schema(t))
	creating := *d.Catalog.Named(catalog.Name{Schema: catalog.Public, Relation: "orders"})
	creating.Creating = true
	d.Catalog = d.Catalog.With(&creating)
	for _, sql := range []string{"table orders", "create materialized view v as table orders", "delete from orders"} {
		if _, err := d.run(sql); err == nil || sqlerr.From(err).Code != sqlerr.ObjectNotInPrerequisiteState {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	d.must("drop table orders")
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format))
	}
	return text.String()
}

func TestExponentialStatementsAreRefused(t *testing.T) {
	d := newDatabase(t, schema(t))
	for name, sql := range map[string]string{
		"CTEs":       "with c0 as (select 1 x)" + repeated(60, ", c# as (select x from c@ union all select x from c@)") + " table c60",
		"BETWEEN":    "select " + repeated(60, "(") + "true" + repeated(60, " between false and true)"),
		"IN":         "select " + repeated(60, "(") + "true" + repeated(60, " in (false, true))"),
		"CASE":       "select " + repeated(60, "case ") + "1" + repeated(60, " when 1 then 2 when 2 then 1 end"),
		"stars":      "with c0 as (select 1 x)" + repeated(60, ", c# as (select *, * from c@)") + " table c60",
		"subqueries": "select 1 where " + repeated(40, "(select true where ") + "true" + repeated(40, ") between false and true"),
		"now()":      "create materialized view v as select url from clicks where true" + repeated(300, " and at > now() - interval '# s'"),
		"FROM":       "select 1 from orders" + repeated(5000, ", orders o#"),
	} {
		if _, err := d.run(sql); err == nil || !strings.HasPrefix(string(sqlerr.From(err).Code), "54") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLargeStatementsArePlanned(t *testing.T) {
	d := newDatabase(t, schema(t))
	for i, query := range []string{
		"with c0 as (select id x from orders)" + repeated(100, ", c# as (select x + x as x from c@)") + " select * from c100 where x > 0",
		"select id from orders" + repeated(300, " union all select #"),
		"select o0.id from orders o0" + repeated(60, " join orders o# on o#.id = o@.customer"),
		"select id" + repeated(900, " + 1") + " from orders",
		"select id from orders where id in (0" + repeated(10_000, ", #") + ")",
		"select id from orders where true" + repeated(250, " and id > (select max(n) + # from lines)"),
		"select id from orders where true" + repeated(3000, " and id / # > 0"),
	} {
		d.must(query)
		d.must(fmt.Sprintf("create materialized view v%d as %s", i, query))
	}
}

// endingIn is a context that ends when it is asked from within a function.
type endingIn struct {
	context.Context
	cancel   context.CancelFunc
	function string
}

func (c endingIn) Err() error {
	if bytes.Contains(debug.Stack(), []byte(c.function)) {
		c.cancel()
	}
	return c.Context.Err()
}

func TestEachStageEndsWithTheStatement(t *testing.T) {
	d := newDatabase(t, schema(t))
	const query = `select id, (select max(n) from lines where order_id > o.id)
		from (select *, rank() over (partition by customer order by id) from orders) o where amount > 1 + 1`
	for _, stage := range []string{".untied(", "/subquery.", ".foldConstants(", ".pushIntoJoin(", ".dropUnreadWindows(", ".deriveKeys(", ".shareRepeats("} {
		for _, sql := range []string{query, "create materialized view v as " + query} {
			ctx, cancel := context.WithCancel(t.Context())
			d.Setting.Statement = endingIn{ctx, cancel, stage}
			if _, err := binder.Bind(parseOne(t, sql), d.Context); err == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled {
				t.Errorf("%.6s, cancelled in %s, gave %v", sql, stage, err)
			}
		}
	}
}
