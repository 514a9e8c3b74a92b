//go:build integration

package engine_test

// differentialTables have few distinct values in each column, so that rows meet in
// joins and groups. Every table has a k and a g.
var differentialTables = []randomTable{
	{"a", []randomColumn{{"id", "int", identifier}, {"k", "int", joinKey}, {"g", "text", label}, {"n", "int", amount}, {"x", "numeric(8,2)", quarters}}, 1},
	{"b", []randomColumn{{"id", "bigint", identifier}, {"k", "bigint", joinKey}, {"g", "text", label}, {"f", "float8", quarters}}, 1},
	{"c", []randomColumn{{"k", "int", joinKey}, {"g", "text", label}, {"n", "smallint", amount}}, 0},
	{"d", []randomColumn{{"k", "int", joinKey}, {"g", "text", label}, {"n", "int", amount}}, 2},
}

// differentialViews may read the views before them. A query must mean the same to
// PostgreSQL, and must not multiply rows by much: at times a table has thousands.
var differentialViews = []namedQuery{
	{"filtered", `SELECT id, k, n * 2 + 1 AS m, upper(g) AS g FROM a WHERE n > 0 OR g IS NULL`},
	{"keyless", `SELECT g, n FROM c WHERE k <> 1`},
	{"totals", `SELECT count(*) AS rows, count(n) AS ns, sum(n), avg(n), min(n), max(g), sum(x) AS xs, avg(x) AS mean FROM a`},
	{"by_k", `SELECT k, count(*) AS rows, sum(n) AS total, min(n) AS low, max(n) AS high, max(x) AS top FROM a GROUP BY k`},
	{"floats", `SELECT g, sum(f), avg(f), min(f), sum(id) AS ids, count(*) FILTER (WHERE f > 0) AS positive FROM b GROUP BY g`},
	{"crowded", `SELECT k % 3 AS bucket, g, max(n) FILTER (WHERE n < 5) FROM c GROUP BY 1, 2 HAVING count(*) > 1`},
	{"distincts", `SELECT g, count(DISTINCT k) AS ks, sum(DISTINCT n), array_agg(DISTINCT k % 5) FILTER (WHERE n > 0) FROM c GROUP BY g`},
	{"moments", `SELECT g, var_samp(n), stddev_pop(x), round(regr_slope(x, n)::numeric, 6) AS slope, bit_or(n), bit_and(k), bool_and(n > 0) FROM a GROUP BY g`},
	{"ranked", `SELECT g, percentile_cont(ARRAY[0.5, 0.75]) WITHIN GROUP (ORDER BY f), percentile_disc(0.1) WITHIN GROUP (ORDER BY id DESC),
		mode() WITHIN GROUP (ORDER BY k) FROM b GROUP BY g`},
	{"listed", `SELECT k, array_agg(n ORDER BY x DESC, id), string_agg(g, '/' ORDER BY id), jsonb_object_agg(id % 3, n ORDER BY id) FROM a GROUP BY k`},
	{"cubed", `SELECT g, k % 3 AS bucket, grouping(g, k % 3), count(*), sum(n), avg(x) FROM a GROUP BY CUBE (g, k % 3)`},
	{"rolled", `SELECT k, g, count(DISTINCT n), min(n) FROM c GROUP BY ROLLUP (k, g)`},
	{"pairs", `SELECT DISTINCT k, g FROM c`},
	{"inner_join", `SELECT a.id, b.id AS bid, a.k, a.n, b.f FROM a JOIN b ON a.k = b.k`},
	{"left_join", `SELECT a.id, a.g, c.n FROM a LEFT JOIN c ON a.k = c.k`},
	{"left_if", `SELECT a.id, a.n, b.id AS bid FROM a LEFT JOIN b ON a.k = b.k AND a.n > b.f AND a.g <> 'p'`},
	{"right_if", `SELECT c.g, c.n, d.k, d.n AS dn FROM c RIGHT JOIN d ON c.g = d.g AND c.n <= d.n`},
	{"full_if", `SELECT a.id, a.x, c.k, c.n FROM a FULL JOIN c ON a.k = c.k AND a.n <> c.n`},
	{"full_using", `SELECT k, g, c.n, d.n AS dn FROM c FULL JOIN d USING (k, g)`},
	{"on_keys", `SELECT a.id, b.id AS bid, a.g, b.f FROM a FULL JOIN b ON a.id = b.id`},
	{"unmatched", `SELECT b.id, b.k FROM b LEFT JOIN d ON b.k = d.k WHERE d.k IS NULL`},
	{"parents", `SELECT child.id, parent.id AS parent, parent.n FROM a child LEFT JOIN a parent ON child.k = parent.id`},
	{"self_full", `SELECT l.k, l.n, r.g, r.n AS rn FROM c l FULL JOIN c r ON l.k = r.k AND l.n < r.n`},
	{"unequal", `SELECT l.id, r.id AS bid FROM (SELECT * FROM a WHERE id < 12) l LEFT JOIN (SELECT * FROM b WHERE id < 12) r ON l.n < r.f`},
	{"null_safe", `SELECT l.id, r.id AS bid FROM (SELECT * FROM a WHERE id < 20) l JOIN (SELECT * FROM b WHERE id < 20) r ON l.k IS NOT DISTINCT FROM r.k`},
	{"chain", `SELECT a.id, b.id AS bid, d.g, d.n FROM a LEFT JOIN b ON a.k = b.id FULL JOIN d ON b.k = d.k AND b.g = d.g`},
	{"join_totals", `SELECT b.g, count(*) AS rows, count(a.id) AS matched, sum(a.x), min(a.n) FROM a RIGHT JOIN b ON a.k = b.k GROUP BY b.g`},
	{"totals_joined", `SELECT coalesce(l.k, r.k) AS k, l.total, r.high
		FROM (SELECT k, sum(n) AS total FROM c GROUP BY k) l FULL JOIN (SELECT k, max(n) AS high FROM d GROUP BY k) r ON l.k = r.k`},
	{"highest", `SELECT a.id, a.k, a.n FROM a JOIN by_k ON a.k = by_k.k AND a.n = by_k.high`},
	{"above_mean", `SELECT a.id, a.n FROM a, totals WHERE a.n > totals.avg AND a.id < 40`},
	{"histogram", `SELECT rows, count(*) AS groups, max(total), min(k) FROM by_k GROUP BY rows`},
	{"on_counts", `SELECT h.rows, h.groups, d.g FROM histogram h LEFT JOIN d ON h.rows = d.k`},
	{"everything", `SELECT k, g FROM a UNION ALL SELECT k, g FROM b UNION ALL SELECT k, g FROM c UNION ALL SELECT k, g FROM c UNION ALL SELECT 1, 'p'`},
	{"merged", `SELECT k, n FROM c UNION SELECT k, n FROM d`},
	{"union_totals", `SELECT g, count(*), max(k) FROM everything GROUP BY g`},
	{"union_joined", `SELECT u.k, u.n, b.id FROM (SELECT k, low AS n FROM by_k UNION ALL SELECT k, n FROM d) u LEFT JOIN b ON u.k = b.id`},
	{"diamond", `SELECT f.id, f.m, j.bid, j.f FROM filtered f FULL JOIN inner_join j ON f.id = j.id AND j.f > 0`},
	{"shares", `WITH t AS (SELECT g, sum(n) AS total FROM left_join GROUP BY g)
		SELECT l.g, l.total - r.total AS gap FROM t l JOIN t r ON l.g = r.g || 'q' OR l.g = r.g WHERE l.g < 'z' AND r.g < 'z'`},
	{"podium", `SELECT id, n FROM a ORDER BY n DESC NULLS LAST, id LIMIT 5 OFFSET 2`},
	{"tied", `SELECT k, g, n FROM c ORDER BY n FETCH FIRST 3 ROWS WITH TIES`},
	{"best_of_each", `SELECT DISTINCT ON (k) k, id, f FROM b ORDER BY k, f DESC, id`},
	{"best_totals", `SELECT t.k, t.total, d.g FROM (SELECT * FROM by_k ORDER BY total, k LIMIT 1) t LEFT JOIN d ON t.k = d.k`},
	{"numbered", `SELECT * FROM (SELECT id, g, row_number() OVER (PARTITION BY g ORDER BY x, id) AS place FROM a) r WHERE place BETWEEN 2 AND 4`},
	{"densest", `SELECT k, n FROM (SELECT *, dense_rank() OVER (PARTITION BY k ORDER BY n DESC) AS place FROM c) r WHERE place < 3`},
	{"running", `SELECT id, sum(x) OVER w, avg(n) OVER w, lag(n, 2, 0) OVER w, ntile(3) OVER w, max(n) OVER (PARTITION BY g) FROM a WINDOW w AS (PARTITION BY k ORDER BY id)`},
	{"sliding", `SELECT k, g, n, rank() OVER (ORDER BY n), count(k) OVER (PARTITION BY g ORDER BY n RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE TIES),
		min(k) FILTER (WHERE n > 0) OVER (PARTITION BY g ORDER BY n DESC GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) FROM c`},
	{"ranked_groups", `SELECT k, sum(n), rank() OVER (ORDER BY sum(n)), nth_value(count(*), 2) OVER (ORDER BY k ROWS 2 PRECEDING) FROM c GROUP BY k`},
	{"padded", `SELECT d.k, d.g, s.one, s.n FROM d LEFT JOIN (SELECT k, 1 AS one, coalesce(n, 0) AS n FROM c) s ON d.k = s.k`},
}
