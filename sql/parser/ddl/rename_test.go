package ddl

import (
	"cmp"
	"testing"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// renamedInPublic is Renamed for relations that stay in schema public.
func renamedInPublic(t *testing.T, sql string, names map[string]string) (string, error) {
	public := func(name string) catalog.Name { return catalog.Name{Schema: catalog.Public, Relation: name} }
	full := map[catalog.Name]catalog.Name{}
	for from, to := range names {
		full[public(from)] = public(to)
	}
	statements, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	var own string
	switch s := statements[0].Syntax.(type) {
	case *parser.Create:
		own = s.Name.Relation
	case *parser.CreateIndex:
		own = s.Name.Relation
	}
	return Renamed(sql, public(cmp.Or(names[own], own)), full)
}

func TestRenamedAcrossSchemas(t *testing.T) {
	names := map[catalog.Name]catalog.Name{{Schema: "public", Relation: "a"}: {Schema: "S", Relation: "a"}, {Schema: "x", Relation: "t"}: {Schema: "x", Relation: "u"}}
	for sql, want := range map[string]string{
		`CREATE VIEW v AS SELECT a.n, public.a.n FROM a, y.b`:            `CREATE VIEW z.v AS SELECT a.n, "S".a.n FROM "S".a, y.b`,
		`CREATE VIEW y.v AS SELECT x.t.n, y.t.n FROM x.t, y.t`:           `CREATE VIEW z.v AS SELECT x.u.n, y.t.n FROM x.u, y.t`,
		`CREATE VIEW z.v AS SELECT t.n FROM t UNION SELECT t.n FROM x.t`: `CREATE VIEW z.v AS SELECT t.n FROM t UNION SELECT t.n FROM x.u AS t`,
		`CREATE INDEX v ON a (n)`:                                        `CREATE INDEX v ON "S".a (n)`,
	} {
		if got, err := Renamed(sql, catalog.Name{Schema: "z", Relation: "v"}, names); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
		}
	}
}

func TestRenamed(t *testing.T) {
	rename, swap := map[string]string{"a": "b"}, map[string]string{"a": "b", "b": "a"}
	const view = "CREATE MATERIALIZED VIEW v AS "
	for _, c := range []struct {
		names     map[string]string
		sql, want string
	}{
		{rename, `SELECT a, 'é a', a.a, dev.public.a.a, "a".* FROM /* a */ A`, `SELECT a, 'é a', b.a, dev.public.b.a, b.* FROM /* a */ b`},
		{rename, `SELECT x.a FROM public . a x`, `SELECT x.a FROM public . b x`},
		{rename, `SELECT a.n FROM a a`, `SELECT a.n FROM b a`},
		{rename, `SELECT a.n FROM c a WHERE n > (SELECT max(a.n) FROM a)`, `SELECT a.n FROM c a WHERE n > (SELECT max(a.n) FROM b AS a)`},
		{rename, `SELECT public.a.n, b.n FROM a, c b`, `SELECT a.n, b.n FROM b AS a, c b`},
		{rename, `SELECT 1 FROM ONLY (a), c b UNION SELECT 1 FROM a *`, `SELECT 1 FROM ONLY (b) AS a, c b UNION SELECT 1 FROM b * AS a`},
		{rename, `WITH a AS (SELECT * FROM a) SELECT a.n FROM a`, `WITH a AS (SELECT * FROM b AS a) SELECT a.n FROM a`},
		{rename, `WITH a AS (SELECT 1) SELECT a.n FROM public.a`, `WITH a AS (SELECT 1) SELECT b.n FROM public.b`},
		{rename, `(WITH a AS (SELECT 1) TABLE a) UNION TABLE a`, `(WITH a AS (SELECT 1) TABLE a) UNION TABLE b`},
		{rename, `WITH b AS (TABLE a), c AS (TABLE a) SELECT a.n FROM a, b`, `WITH b AS (TABLE b), c AS (TABLE public.b) SELECT a.n FROM public.b AS a, b`},
		{swap, `SELECT a.n, b.m FROM a JOIN b ON a.k = b.k`, `SELECT b.n, a.m FROM b JOIN a ON b.k = a.k`},
		{map[string]string{"a": `Two "words"`}, `SELECT a.n FROM a`, `SELECT "Two ""words""".n FROM "Two ""words"""`},
		{map[string]string{"a": "left"}, `TABLE a`, `TABLE "left"`},
	} {
		if got, err := renamedInPublic(t, view+c.sql, c.names); got != view+c.want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", c.sql, got, err, view+c.want)
		}
	}
	for sql, want := range map[string]string{
		`CREATE MATERIALIZED VIEW a (a) AS TABLE b`:                             `CREATE MATERIALIZED VIEW b (a) AS TABLE a`,
		`CREATE TABLE IF NOT EXISTS public.a (a int, b AS a.a + 1)`:             `CREATE TABLE IF NOT EXISTS public.b (a int, b AS b.a + 1)`,
		`CREATE SOURCE a (a int, c int AS a.a) WITH (topic = 'a')`:              `CREATE SOURCE b (a int, c int AS b.a) WITH (topic = 'a')`,
		`CREATE SINK s FROM a WITH (connector = 'a')`:                           `CREATE SINK s FROM b WITH (connector = 'a')`,
		`CREATE INDEX i ON a (a.a + 1, a) INCLUDE (b) DISTRIBUTED BY (a.a + 1)`: `CREATE INDEX i ON b (b.a + 1, a) INCLUDE (b) DISTRIBUTED BY (b.a + 1)`,
	} {
		if got, err := renamedInPublic(t, sql, swap); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
		}
	}
}
