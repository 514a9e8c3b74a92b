//go:build integration

package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

var joinOptions = []engine.Options{{Parallelism: 1}, {Parallelism: 3, SpillThreshold: tinySpill}}

// PostgreSQL finds each nearest match by a lateral subquery.
func TestAsOfJoinsEqualPostgreSQL(t *testing.T) {
	columns := []randomColumn{
		{"k", "int", identifier}, {"j", "int", joinKey}, {"n", "bigint", amount},
		{"s", "text", label}, {"d", "numeric", quarters}, {"f", "float8", quarters},
	}
	w := workload{tables: []randomTable{{"a", columns, 1}, {"b", columns, 1}, {"c", columns, 1}}, steps: *stepCount, mostRows: 25, spelt: map[string]string{}}
	compared := [][2]string{{"a.n", "b.n"}, {"a.s", "b.s"}, {"a.d", "b.d"}, {"a.f", "b.f"}, {"a.j + 1", "b.d"}, {"array[a.n, a.j]", "array[b.n, b.j]"}}
	rest := []string{"true", "a.j % 2 = b.j % 2", "a.s IS NOT DISTINCT FROM b.s", "a.n > 0 AND b.j <> 3", "a.k = b.j"}
	for i, pair := range compared {
		for j, operator := range []string{"<", "<=", ">", ">="} {
			kind, direction := []string{"INNER", "LEFT", "LEFT"}[(i+j)%3], []string{"ASC", "DESC"}[j/2]
			head := "SELECT a.k, b.k AS match, b.s FROM a "
			on := fmt.Sprint(pair[0], operator, pair[1], " AND ", rest[len(w.views)%len(rest)])
			tail := []string{"", " WHERE b.n IS DISTINCT FROM 1", " JOIN c ON c.k = a.j", ""}[(i+j)%4]
			query := head + "ASOF " + kind + " JOIN b ON " + on + tail
			w.spelt[query] = fmt.Sprintf("%s%s JOIN LATERAL (SELECT * FROM b WHERE %s ORDER BY %s %s, b.k LIMIT 1) b ON true%s", head, kind, on, pair[1], direction, tail)
			w.views = append(w.views, namedQuery{fmt.Sprint("v", len(w.views)), query})
		}
	}
	newDifferential(t, *firstSeed, w, embed(t, joinOptions...)).run()
}

// No row is late, so neither deleting state nor closing rows may change an answer.
func TestIntervalJoinsEqualPostgreSQL(t *testing.T) {
	const steps, disorder = 24, 20
	var views []namedQuery
	for _, on := range []string{
		"a.k = b.k AND b.at BETWEEN a.at - interval '3 s' AND a.at + interval '5 s'",
		"a.k % 1 = b.k % 1 AND b.at > a.at AND b.at - a.at < interval '2 s'",
		"a.k = b.k AND a.at >= b.at + interval '30 s' AND a.at < b.at + interval '33 s'",
	} {
		for _, form := range []string{
			"SELECT a.at, b.at AS other FROM a JOIN b ON ?", "SELECT a.at, b.at AS other FROM a LEFT JOIN b ON ?",
			"SELECT b.at, a.at AS other FROM a RIGHT JOIN b ON ?", "SELECT at, k FROM a WHERE EXISTS (SELECT FROM b WHERE ?)",
			"SELECT at, k FROM a WHERE NOT EXISTS (SELECT FROM b WHERE ?)", "SELECT b.at, count(*) FROM a JOIN b ON ? GROUP BY 1",
		} {
			views = append(views, namedQuery{fmt.Sprint("v", len(views)), strings.Replace(form, "?", on, 1)})
		}
	}
	d := newDifferential(t, *firstSeed, workload{}, embed(t, joinOptions...))
	tables, clocks := []string{"a", "b"}, []int{0, 0}
	for _, name := range tables {
		head := "CREATE TABLE " + name + " (k int, at timestamp"
		d.apply(twin{fmt.Sprintf("%s, WATERMARK FOR at AS at - interval '%d s') APPEND ONLY", head, disorder), head + ")"})
	}
	for _, v := range views {
		for name, clause := range map[string]string{v.name: "", v.name + "_closed": " EMIT ON WINDOW CLOSE"} {
			d.apply(twin{"CREATE MATERIALIZED VIEW " + name + " AS " + v.query + clause, "CREATE VIEW " + name + " AS " + v.query})
		}
	}
	for step := range steps {
		in := d.rand.IntN(len(tables))
		clocks[in] += d.rand.IntN(disorder)
		d.apply(eventsFrom(d.rand, tables[in], clocks[in], disorder))
		if step%8 == 7 {
			d.restart()
		}
	}
	for _, v := range views {
		d.compare("SELECT * FROM " + v.name)
	}
	for _, name := range tables {
		d.apply(same("INSERT INTO " + name + " VALUES (NULL, '2031-01-01')"))
	}
	for _, v := range views {
		d.compare("SELECT * FROM " + v.name + "_closed WHERE at < '2031-01-01'")
	}
}

// eventsFrom inserts rows whose times lie within some seconds after the first.
func eventsFrom(r *rand.Rand, table string, first, seconds int) twin {
	rows := make([]string, 1+r.IntN(60))
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, timestamp '2030-01-01' + interval '%d s')", r.IntN(8), first+r.IntN(seconds+1))
	}
	return same("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
}
