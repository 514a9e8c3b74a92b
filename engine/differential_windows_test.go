//go:build integration

package engine_test

import (
	"fmt"
	"strings"
	"testing"
)

// PostgreSQL joins each row to every window that there could be. After each step a view must hold
// its answer and, under EMIT ON WINDOW CLOSE, just the windows that the watermark has reached.
func TestHopsEqualPostgreSQL(t *testing.T) {
	const steps, disorder = 16, 20
	const windows = "(SELECT * FROM %s JOIN (SELECT w, w + interval '%d s' FROM generate_series(timestamp '2029-12-31 23:58', '2030-01-01 00:10', '%d s') w)" +
		" w (window_start, window_end) ON window_start <= at AND at < window_end)"
	d := newDifferential(t, *firstSeed, workload{}, embed(t, joinOptions...))
	const head, changing = "CREATE TABLE a (k int, at timestamp", " VIEW b AS SELECT at, count(*)::int AS k FROM a GROUP BY at"
	d.apply(twin{fmt.Sprintf("%s, WATERMARK FOR at AS at - interval '%d s') APPEND ONLY", head, disorder), head + ")"})
	d.apply(twin{"CREATE MATERIALIZED" + changing, "CREATE" + changing})

	var views []twin
	for i, form := range []string{
		"SELECT window_end, count(*), sum(k * 2), avg(k) FILTER (WHERE k > 1) FROM ? h WHERE 7 / (k + 1) <> 2 GROUP BY window_end",
		"SELECT k, window_end, count(*), min(at), max(k) FROM ? h GROUP BY window_end, k, window_start",
		"SELECT k % 2 AS odd, window_start, window_end, count(DISTINCT at), array_agg(k ORDER BY k) FROM ? h GROUP BY 1, 2, 3",
		"SELECT window_end, at - window_start AS into, count(*), max(window_start) FROM ? h GROUP BY 1, 2",
		"SELECT DISTINCT k, window_start, window_end FROM ? h",
		"WITH c AS (SELECT k, window_start, window_end, count(*) AS n FROM ? h GROUP BY 1, 2, 3) SELECT c.* FROM c JOIN " +
			"(SELECT window_start, max(n) AS n FROM c GROUP BY 1) m ON c.window_start = m.window_start AND c.n >= m.n",
		"SELECT window_end, n, count(*) FROM (SELECT window_end, count(*) AS n FROM ? h GROUP BY window_end, k) c GROUP BY 1, 2",
	} {
		for j, table := range []string{"a", "b"} {
			slide, size := 4, []int{12, 10, 5}[(i+j)%3]
			query := strings.Replace(form, "?", fmt.Sprintf("HOP(%s, at, '%d s', '%d s')", table, slide, size), 1)
			spelt := strings.Replace(form, "?", fmt.Sprintf(windows, table, size, slide), 1)
			closed := fmt.Sprintf("SELECT * FROM (%s) q WHERE window_end <= (SELECT max(at) - interval '%d s' FROM a)", spelt, disorder)
			views = append(views, twin{query, spelt}, twin{query + " EMIT ON WINDOW CLOSE", closed})
		}
	}
	created, clock := 0, 0
	for step := range steps {
		// Some views see the table from the start, and the rest meet rows.
		for ; created < min(len(views), len(views)*(step+4)/8); created++ {
			name := fmt.Sprint(" VIEW v", created, " AS ")
			d.apply(twin{"CREATE MATERIALIZED" + name + views[created].weir, "CREATE" + name + views[created].postgres})
		}
		clock += d.rand.IntN(disorder)
		d.apply(eventsFrom(d.rand, "a", clock, disorder))
		for v := range created {
			d.compare(fmt.Sprint("SELECT * FROM v", v))
		}
		if step%5 == 4 {
			d.restart()
		}
	}
}
