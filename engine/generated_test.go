//go:build integration

package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	queryCount     = flag.Int("queries", 400, "how many queries the differential test generates")
	clusterQueries = flag.Int("cluster-queries", 100, "how many of them also run on three nodes")
)

// TestGeneratedQueriesEqualPostgreSQL is the differential test over random queries.
func TestGeneratedQueriesEqualPostgreSQL(t *testing.T) {
	const viewsPerSeed, steps = 20, 14
	small := domain{usual: func(r *rand.Rand) string { return fmt.Sprint(r.IntN(5)) }}
	columns := []randomColumn{{"k", "int", small}, {"m", "bigint", small}, {"n", "int", small}}
	tables := []randomTable{{"t1", columns, 1}, {"t2", columns, 2}, {"t3", columns, 0}}
	for i := range uint64(*queryCount / viewsPerSeed) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{rand: rand.New(rand.NewPCG(seed, 1)), relations: []string{"t1", "t2", "t3"}}
			var views []namedQuery
			for v := range viewsPerSeed {
				views = append(views, namedQuery{fmt.Sprint("v", v), g.expand("query", setting{depth: 1 + v%3})})
			}
			weirs := embed(t, joinOptions...)
			if int(i)*viewsPerSeed < *clusterQueries {
				weirs = append(weirs, threeProcesses(t))
			}
			d := newDifferential(t, seed, workload{tables: tables, views: views, steps: steps, mostRows: 12}, weirs)
			d.run()
			for _, v := range views {
				d.compare(v.query)
			}
		})
	}
}

// grammar generates queries whose columns are the integers k, m and n. In a rule,
// {l} and {r} are new aliases, <l> and <r> are values from their rows, and <outer> is
// one from any enclosing query. The first choice of each rule does not recurse.
var grammar = map[string][]string{
	"query": {
		"select <l> k, <l> m, <l> n from <table> {l} where <where>",
		"select <l> k, <l> m, <value> n from <input> {l} where <where>",
		"select * from <input> {l} where <nested>",
		"select * from <input> {l} where <nested> <connective> <where>",
		"select <l> k, <scalar> m, case when <nested> then 1 when not (<test>) then 2 end n from <input> {l}",
		"select <lr> k, <lr> m, <lr> n from <input> {l} <kind> join <input> {r} on <l> = <r>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} <kind> join <input> {r} on <r> = <l> and <pair> where <pair>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} <side> join <table> {r} on <l> is not distinct from <r>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} left join <table> {r} on <l> <op> <r> and <pair>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} left join <table> {r} on <l> = <r> and <nested>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} <kind> join <input> {r} on <l> = <r> and <band>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} <side> join <table> {r} on <band> and <pair>",
		"select * from <input> {l} where <exists> (select from <table> {r} where <band> and <link>)",
		"select <l> k, min(<r>) m, count(*) n from <input> {l} <side> join (<many>) {r} on <band> group by 1",
		"select <r> k, min(<l>) m, count(*) n from (<many>) {l} <kind> join <table> {r} on {l}.k % 1 = {r}.k % 2 and <band> group by 1",
		"select <l> k, <r> m, z.n from <table> {l}, <input> {r}, <table> z where z.k = <r> and <l> = z.m and <pair>",
		"select k, {l}.m, {r}.n from <input> {l} <kind> join <input> {r} using (k)",
		"select <lr> k, <lr> m, <lr> n from <input> {l}, lateral (<inner>) {r} where <pair>",
		"select <lr> k, <lr> m, <lr> n from <input> {l} left join lateral (<inner>) {r} on <pair>",
		"select <l> k, <l> m, g n from <input> {l} <lateral> generate_series({l}.k % 3, {l}.n % 3) g on g <op> <n>",
		"select <l> k, unnest(array[<l>, <l>]) m, <l> n from <input> {l} where <where>",
		"select <l> k, <aggregate> m, <aggregate> n from <input> {l} where <where> group by 1",
		"select {l}.k, {l}.m, <aggregate> n from <input> {l} group by {l}.m, {l}.k having <aggregate> <op> <n>",
		"select <aggregate> k, <aggregate> m, <aggregate> n from <input> {l} where <where>",
		"select {l}.k, {l}.m, <aggregate> + grouping({l}.k) n from <input> {l} where <where> group by <sets>({l}.k, {l}.m)",
		"select distinct <l> k, <l> m, <l> n from <input> {l} where <where>",
		"select * from <input> {l} where <where> order by <sort>, k, m, n limit <n> + 1 offset <n> / 2",
		"select * from <input> {l} where <where> order by <sort> fetch first 2 rows with ties",
		"select distinct on (m) * from <input> {l} where <where> order by m, <sort>, k, n",
		"select <l> k, <peers> over (<partition> order by <sort>) m, n from <input> {l} where <where>",
		"select k, m, <placed> over (<partition> order by <sort>, k, m, n <rows>) n from (select distinct * from <input> {l} where <where>) {l}",
		"select <l> k, m, sum(<l>) over (<partition> order by <sort> <range>) n from <input> {l}",
		"select k, m, r n from (select *, <rank>() over (<partition> order by <sort>, k, m) r from <input> {l} where <where>) s where r <= <n>",
		"(<query>) <setop> (<query>)",
		"(<query>) <setop> select <outer>, <n>, null",
		"with w{l} as (<query>) select <lr> k, <lr> m, <lr> n from w{l} {l} <kind> join w{l} {r} on <l> = <r>",
	},
	"input":  {"<table>", "(<query>)", "(<query>)"},
	"kind":   {"inner", "left", "right", "full"},
	"side":   {"inner", "left", "right"}, // PostgreSQL's full join needs an equality
	"exists": {"exists", "not exists"},
	"link":   {"true", "true", "<l> = <r>", "<r> <op> <n>"},
	"than":   {">", ">=", "<", "<="},
	"band": {"<l> <than> <r>", "<r> <than> <l> + <n>", "{r}.<name> between {l}.k - <n> and {l}.k + <n>", "<l> between <r> and <r>",
		"<l> - <r> <than> <n>", "abs(<r> - <l>) <than> <n>", "<n> - <l> <than> <r> and <l> <than> <r>",
		"{l}.k between {r}.k and {r}.m", "{l}.k <= {r}.m and {r}.n < {l}.m", "<l> <> <r>"},
	// A join searches a group by range only if it is too large to cache.
	"many":       {"select k + g % 3 k, m - g % 2 m, n from <table>, generate_series(1, 70) g"},
	"lateral":    {"join", "left join"},
	"setop":      {"union all", "union", "intersect", "intersect all", "except", "except all"},
	"connective": {"and", "or"},
	"aggregate": {"count(*)", "count(<l>)", "sum(<l>)", "min(<l>)", "max(<l>)", "count(*) filter (where <test>)",
		"count(distinct <l>)", "sum(distinct <l>)", "bit_xor(<l>)", "bool_or(<test>)::int", "percentile_disc(0.5) within group (order by <l>)",
		"mode() within group (order by <l>)", "(array_agg(<l> order by {l}.k, {l}.m desc, {l}.n))[2]"},
	"nested": {
		"<test>", "exists (<inner>)", "not exists (<inner>)", "<l> in (<column>)", "<l> not in (<column>)",
		"<l> <order> any (<column>)", "<l> <order> all (<column>)", "<l> <op> <scalar>", "(<l>, <l>) <in> (select k, m from (<inner>) s)",
	},
	"column": {"select <name> from (<inner>) s"},
	"scalar": {"<l>", "(select <fold>(<name>) from (<inner>) s)", "(select count(*) + <l> from (<inner>) s)", "(select n from t1 where k = <l>)",
		"(select m from (<inner>) s order by <sort>, m limit 1)", "(array(select n from (<inner>) s order by <sort>, n))[2]"},
	"fold":      {"min", "max", "sum", "count"},
	"name":      {"k", "m", "n"},
	"sort":      {"<name>", "<name> desc", "<name> nulls first", "<name> desc nulls last"},
	"sets":      {"rollup", "cube"},
	"partition": {"", "partition by <name>"},
	"rank":      {"row_number", "rank", "dense_rank"},
	"peers":     {"rank()", "dense_rank()", "count(*)", "sum(<l>)", "max(<l>)"},
	"placed":    {"row_number()", "lag(<l>)", "lead(<l>, 2)", "first_value(<l>)", "last_value(<l>)", "sum(<l>)", "min(<l>)"},
	"rows":      {"", "rows <n> preceding", "rows between 1 preceding and <n> following", "rows between current row and unbounded following exclude current row"},
	"range":     {"range <n> preceding", "range between current row and <n> following", "groups <n> preceding exclude ties"},
	"in":        {"in", "not in"},
	"l":         {"{l}.<name>", "{l}.<name>", "{l}.<name>", "{l}.<name>", "{l}.<name> + 1", "coalesce({l}.<name>, 0)"},
	"r":         {"{r}.<name>", "{r}.<name>", "{r}.<name>", "{r}.<name>", "{r}.<name> - 1", "coalesce({r}.<name>, 2)"},
	"lr":        {"<l>", "<r>", "<l>", "<r>", "<outer>"},
	"value":     {"<l>", "<outer>", "<l> + <outer>"},
	"where":     {"<test>", "<l> = <outer>", "<l> <op> <outer>", "<l> = <outer> and <test>", "true"},
	"test":      {"<l> <op> <n>", "<l> is not null", "<l> is null", "<l> not in (0, 3)", "<l> between 1 and 3", "<l> <op> <l>"},
	"pair":      {"<test>", "<r> <op> <n>", "<r> is null", "<l> <op> <r>", "(<test> or <r> <op> <outer>)", "true", "true"},
	"op":        {"=", "!=", ">=", "<=", "is distinct from", "is not distinct from"},
	"order":     {"=", "!=", ">", ">=", "<", "<="},
	"n":         {"0", "1", "2", "3"},
}

type generator struct {
	rand      *rand.Rand
	relations []string
	aliases   int
}

// setting is where in a query a rule is expanded.
type setting struct {
	depth       int
	left, right string
	enclosing   []string
}

var ruleName = regexp.MustCompile(`<[a-z]+>`)

func (g *generator) expand(rule string, c setting) string {
	pick := func(choices []string) string { return choices[g.rand.IntN(len(choices))] }
	switch rule {
	case "table":
		return pick(g.relations)
	case "outer":
		if len(c.enclosing) == 0 {
			return g.expand("n", c)
		}
		return pick(c.enclosing) + "." + g.expand("name", c)
	case "inner":
		c.enclosing = append(slices.Clip(c.enclosing), c.left)
		return g.expand("query", c)
	case "query":
		g.aliases++
		c.depth, c.left, c.right = c.depth-1, fmt.Sprint("l", g.aliases), fmt.Sprint("r", g.aliases)
	}
	choice := pick(grammar[rule])
	if c.depth <= 0 && rule == "input" || c.depth < 0 && rule == "query" {
		choice = grammar[rule][0]
	}
	choice = strings.NewReplacer("{l}", c.left, "{r}", c.right).Replace(choice)
	return ruleName.ReplaceAllStringFunc(choice, func(name string) string { return g.expand(strings.Trim(name, "<>"), c) })
}
