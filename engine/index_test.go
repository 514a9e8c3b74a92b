package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

// expectRead checks how many stored rows a statement reads.
func (s *server) expectRead(sql string, want int64) {
	s.t.Helper()
	counter := &s.db.Inner().RowsRead
	before := counter.Load()
	if s.exec(sql); counter.Load()-before != want {
		s.t.Errorf("%s\nread %d rows; want %d", sql, counter.Load()-before, want)
	}
}

func TestKeysAndIndexesLimitTheRowsRead(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.execf(`CREATE TABLE t (a int, b int, k bigint, note text, PRIMARY KEY (a, b));
		INSERT INTO t SELECT i / 100, i %% 100, NULLIF(i %% 50, 0), 'N' || i FROM %s`, series(1000))
	s.expectRead("SELECT * FROM t WHERE k = 7", 1000)
	s.exec("CREATE INDEX ON t (k DESC, b); CREATE INDEX ON t (lower(note)) INCLUDE (a)")
	for where, rows := range map[string]int64{
		"a = 3 AND b = 4":                   1,
		"a = 3":                             100,
		"a IN (3, 4, 3, 77) AND b >= 90":    20,
		"a = ANY ('{1,2}') AND b IN (1, 2)": 4,
		"a > 2 AND a < 5":                   200,
		"a = 10000000000":                   0,
		"b = 4":                             1000,
		"k = 7":                             20,
		"k = 7 AND b > 7":                   10,
		"k > 47":                            40,
		"k < 3":                             40,
		"k IS NULL":                         20,
		"lower(note) = 'n5'":                1,
	} {
		s.expectRead("SELECT * FROM t WHERE "+where, rows)
	}
	s.expectRead("UPDATE t SET k = 8 WHERE k = 7", 20)
	s.expectRead("DELETE FROM t WHERE k = 8", 40)
	s.expect("SELECT count(*) FROM t", "960")
}

// indexedValues are the literals of each column of the tables that are compared.
var indexedValues = map[string][]string{
	"i": {"-32768", "-1", "0", "1", "255", "256", "32767"},
	"s": {"''", "'a'", "'A'", "'ab'", "'b'", "'é'"},
	"f": {"'-Infinity'", "-1.5", "'-0'", "0", "2.5", "'NaN'"},
	"n": {"-10", "0", "1.0", "1.00", "1.5", "'NaN'"},
	"d": {"'1 day'", "'24 hours'", "'-1 hour'", "'1 month'"},
	"a": {"'{}'", "'{1}'", "'{1,NULL}'", "'{1,2}'", "'{2}'"},
}

type indexFuzzer struct{ *rand.Rand }

func (f indexFuzzer) pick(items ...string) string { return items[f.IntN(len(items))] }

func (f indexFuzzer) column() string { return f.pick("i", "s", "f", "n", "d", "a") }

func (f indexFuzzer) value(column string) string {
	if f.IntN(8) == 0 {
		return "NULL"
	}
	return f.pick(indexedValues[column]...)
}

func (f indexFuzzer) term(column string) string {
	return column + f.pick("", " DESC") + f.pick("", " NULLS FIRST", " NULLS LAST")
}

func (f indexFuzzer) condition(c string) string {
	operator := f.pick("=", "<", "<=", ">", ">=")
	return f.pick(
		c+" = "+f.value(c),
		c+" IS NULL",
		c+" "+operator+" "+f.value(c),
		f.value(c)+" "+operator+" "+c,
		c+" BETWEEN "+f.value(c)+" AND "+f.value(c),
		c+" IN ("+f.value(c)+", "+f.value(c)+", "+f.value(c)+")",
	)
}

func TestIndexesChangeNoResult(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		f := indexFuzzer{rand.New(rand.NewPCG(uint64(s.options.Parallelism), 0))}
		// The twin has no key that a query could use.
		const columns = "id int, i smallint, s text, f float8, n numeric, d interval, a int[]"
		s.execf("CREATE TABLE indexed (%s, PRIMARY KEY (id)); CREATE TABLE twin (%[1]s)", columns)
		var rows []string
		for id := range 300 {
			rows = append(rows, fmt.Sprintf("(%d, %s, %s, %s, %s, %s, %s)", id, f.value("i"), f.value("s"), f.value("f"), f.value("n"), f.value("d"), f.value("a")))
		}
		s.execf("INSERT INTO indexed VALUES %s; INSERT INTO twin VALUES %[1]s", strings.Join(rows, ", "))
		used := 0
		for range 12 {
			first, second := f.column(), f.column()
			s.execf("CREATE INDEX x ON indexed (%s, %s) %s", f.term(first), f.term(second), f.pick("", "INCLUDE (id)"))
			where := func() string {
				return " WHERE " + f.condition(first) + f.pick("", " AND "+f.condition(second), " AND "+f.condition(first), " AND id > 150")
			}
			for range 2 {
				c := f.pick(first, second)
				write := "UPDATE %s SET " + c + " = " + f.value(c) + where() + " AND id %% 5 = 0"
				if got, want := s.execf(write, "indexed").tag, s.execf(write, "twin").tag; got != want {
					t.Fatalf("%s\ngave %s; want %s", write, got, want)
				}
			}
			for range 25 {
				query := "SELECT " + f.pick("*", "id, "+first) + " FROM %s" + where()
				plan := strings.Join(s.execf("EXPLAIN "+query, "indexed").rows, "\n")
				used += strings.Count(plan, "using x")
				if d := difference(s.execf(query, "indexed").rows, s.execf(query, "twin").rows); d != "" {
					t.Fatalf("%s\n%s\n%s", s.rows("SHOW INDEXES"), plan, d)
				}
			}
			s.exec("DROP INDEX x")
		}
		if used < 150 {
			t.Errorf("only %d of 300 queries used an index", used)
		}
	})
}

func TestIndexIsUsedOnlyOnceItIsBuilt(t *testing.T) {
	s := serveWithOnePermit(t)
	release := s.holdPermit("slow job")
	s.exec("SET background_ddl = on; CREATE INDEX x ON t (k)")
	s.expect("SELECT state FROM weir.views", "creating")
	s.expectRead("SELECT * FROM t WHERE k = 7", backfillRows)
	release()
	s.await("SELECT state FROM weir.views", "running")
	s.expectRead("SELECT * FROM t WHERE k = 7", backfillRows/500)

	defer s.holdPermit("slow job")()
	s.exec("REINDEX INDEX x")
	s.expect("SELECT state FROM weir.views", "rebuilding")
	s.expectRead("SELECT * FROM t WHERE k = 7", backfillRows/500)
}

func TestWriteOutlivesTheCatalogThatItWasPlannedFor(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate + "; CREATE INDEX x ON t (n); CREATE MATERIALIZED VIEW v AS SELECT 5 AS m")
	holder := s.connect()
	holding := holder.background("UPDATE t SET n = (" + endless + ")")
	s.awaitWork("session 2")
	update := s.connect().background("UPDATE t SET n = 1 WHERE n = 0")
	s.await("SELECT waiter FROM weir.waits WHERE holder = 'session 2'", "session 3")
	insert := s.connect().background("INSERT INTO t SELECT m FROM v, t") // it reads t, and so waits before it runs
	s.await("SELECT count(*) FROM weir.waits WHERE holder = 'session 2'", "2")
	s.exec("DROP INDEX x; ALTER MATERIALIZED VIEW v AS SELECT 'text' AS first, 7 AS m")
	expectCode(t, "the holder", holder.cancel(holding), "57014")
	succeed(t, update, insert)
	s.expect("SELECT n FROM t ORDER BY n", "1", "7")
}
