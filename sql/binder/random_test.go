package binder_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

const smallTables = `
	create table keyed (a int primary key, b int, c bigint);
	create table pairs (a bigint, b smallint, c int, primary key (b, a));
	create table loose (a int, b int, c int);
	create table empty (a int, b int, c int);
	insert into keyed values (0, 1, 2), (1, 1, null), (2, null, 0), (3, 0, 1);
	insert into pairs values (1, 1, 0), (2, 1, null), (1, 2, 2), (0, 3, 1);
	insert into loose values (1, 2, 0), (1, 2, 0), (null, null, null), (2, 0, 1), (null, 1, 3)`

func newTwin(t *testing.T) (*database, *twin) {
	d, w := newDatabase(t, ""), &twin{tables: map[plan.RelationID][]row{}}
	for sql := range strings.SplitSeq(smallTables, ";") {
		if insert, ok := d.must(sql).(*stmt.Write); ok {
			for i, r := range w.run(insert.Plan) {
				w.tables[insert.Table.ID] = append(w.tables[insert.Table.ID], append(r[:3:3], rowID(i)))
			}
		}
	}
	return d, w
}

// grammar generates queries of three integer columns: a, b and c. The first
// choice of each rule does not recurse.
var grammar = map[string][]string{
	"query": {
		"select <l> a, <l> b, <l> c from <table> l where <test_l>",
		"select <l> a, <l> b, <l> c from <input> l where <test_l> and <test_l>",
		"select <any> a, <any> b, <any> c from <input> l <kind> join <input> r on <l> = <r>",
		"select <any> a, <any> b, <any> c from <input> l <kind> join <input> r on <r> = <l> and <test> where <test>",
		"select <any> a, <any> b, <any> c from <input> l left join <input> r on <test>",
		"select <any> a, <any> b, m.c from <input> l, <input> r, <table> m where <l> = <r> and <any> = m.a and <test>",
		"select a, l.b, r.c from <input> l <kind> join <input> r using (a) where a <op> <n>",
		"select * from <input> l natural <kind> join <input> r",
		"select <l> a, count(*) filter (where <test_l>) b, max(<l>) c from <input> l group by 1 having min(<l>) <op> <n>",
		"select count(<l>) a, l.b, l.a c from <input> l group by l.b, l.a having l.a <op> <n>",
		"select count(*) a, min(<l>) b, max(<l>) c from <input> l",
		"select distinct <l> a, <l> b, <l> c from <input> l",
		"(<query>) union all (<query>)",
		"(<query>) union (<query>) union all select 1, null, 2",
		"with w as (<query>) select <any> a, <any> b, <any> c from w l <kind> join w r on <l> = <r>",
		"select 6 / l.a a, l.b, l.c from (select * from <input> l where l.a != 0) l where 6 / l.a <op> <n>",
		"select l.a, r.b, r.c from <input> l join (select * from <input> l where l.a != 0) r on l.b = r.a where 6 / l.b > 2",
	},
	"input":  {"<table>", "(<query>)", "(<query>)"},
	"table":  {"keyed", "pairs", "loose", "keyed", "pairs", "loose", "empty", "(select * from (values (1, 2, 3), (1, null, 0)) v(a, b, c))"},
	"kind":   {"inner", "left", "right", "full"},
	"l":      {"l.a", "l.a", "l.b", "l.b", "l.c", "l.a + 1", "coalesce(l.b, 0)", "case when l.c is null then 1 end"},
	"r":      {"r.a", "r.a", "r.b", "r.b", "r.c", "r.b - 1", "coalesce(r.c, 2)"},
	"any":    {"<l>", "<r>", "<l>", "<r>", "<n>"},
	"test":   {"<test_l>", "<r> <op> <n>", "<r> is null", "<l> <op> <r>", "(<test_l> or <r> <op> <n>)", "<n> <op> <n>"},
	"test_l": {"<l> <op> <n>", "<l> is not null", "<l> is null", "<l> not in (0, 3)", "<l> between 1 and 2", "true"},
	"op":     {"=", "!=", ">=", "is distinct from"},
	"n":      {"0", "1", "2"},
}

var ruleName = regexp.MustCompile(`<[a-z_]+>`)

func generate(random *rand.Rand, rule string, depth int) string {
	choice := grammar[rule][random.IntN(len(grammar[rule]))]
	if rule == "query" {
		depth--
	}
	if depth <= 0 && rule == "input" || depth < 0 && rule == "query" {
		choice = grammar[rule][0]
	}
	return ruleName.ReplaceAllStringFunc(choice, func(name string) string { return generate(random, strings.Trim(name, "<>"), depth) })
}

// randomQueries calls visit with each query and its rows, once its plans as a
// query and as a view have kept their invariants and agreed.
func randomQueries(t *testing.T, count int, visit func(sql, rows string)) {
	d, w := newTwin(t)
	tables := d.Catalog
	for seed := range count {
		sql := generate(rand.New(rand.NewPCG(uint64(seed), 0)), "query", 1+seed%3)
		rows, err := w.result(d.must(sql).(*stmt.Query).Plan, 3)
		d.must("create materialized view v as " + sql)
		viewRows, viewErr := w.result(d.Catalog.Named(catalog.Name{Schema: catalog.Public, Relation: "v"}).Plan, 3)
		if err != nil || viewErr != nil || rows != viewRows {
			t.Fatalf("seed %d: %s\nas a query (%v):\n%s\nas a view (%v):\n%s", seed, sql, err, rows, viewErr, viewRows)
		}
		d.Catalog = tables
		visit(sql, rows)
	}
}

func TestRandomPlansKeepTheirKeysAndGuards(t *testing.T) {
	const count = 600
	answered := 0
	randomQueries(t, count, func(_, rows string) {
		if rows != "" {
			answered++
		}
	})
	if answered < count/2 {
		t.Errorf("only %d of %d queries have rows", answered, count)
	}
}

func TestFullJoinTellsUnmatchedRowsApart(t *testing.T) {
	d, w := newTwin(t)
	const nulls = "(select a from loose where a is null group by a)"
	rows, err := w.result(d.must(fmt.Sprintf("select * from %s l full join %s r on l.a = r.a", nulls, nulls)).(*stmt.Query).Plan, 2)
	if null := (row{types.Null(types.Int32), types.Null(types.Int32)}).String(); err != nil || rows != null+"\n"+null {
		t.Errorf("got %q, %v", rows, err)
	}
}
