-- An expression that fails in a view gives NULL, and weir.views counts it.
CREATE TABLE t (id int PRIMARY KEY, n int, s text);
INSERT INTO t VALUES (1, 0, '1'), (2, 5, '2');
CREATE MATERIALIZED VIEW ratios AS SELECT id, 10 / n AS ratio FROM t;
CREATE MATERIALIZED VIEW parsed AS SELECT sum(s::int), count(*) FROM t;
CREATE MATERIALIZED VIEW kept AS SELECT id FROM t WHERE 10 / n > 0;
CREATE MATERIALIZED VIEW guarded AS SELECT 10 / n FROM (SELECT n FROM t WHERE n <> 0) s;
CREATE MATERIALIZED VIEW reader AS SELECT count(ratio) FROM ratios;
SELECT name, kind, state, backfilled_rows, error_count, error_sample FROM weir.views;
----
guarded|materialized view|running|2|0|NULL
kept|materialized view|running|2|1|division by zero
parsed|materialized view|running|2|0|NULL
ratios|materialized view|running|2|1|division by zero
reader|materialized view|running|2|0|NULL

INSERT INTO t VALUES (3, 0, 'three');
restart
SELECT * FROM ratios;
----
1|NULL
2|2
3|NULL

SELECT * FROM parsed;
----
3|3

SELECT * FROM kept;
----
2

SELECT name, error_count, error_sample FROM weir.views WHERE error_count > 0;
----
kept|2|division by zero
parsed|1|invalid input syntax for type integer: "three"
ratios|2|division by zero

-- The same expression ends a query.
SELECT id, 10 / n FROM t;
----
ERROR 22012 division by zero

-- A row that failed is taken back like any other, and does not count again.
UPDATE t SET n = 2 WHERE id = 1;
DELETE FROM t WHERE id = 3;
SELECT * FROM ratios;
----
1|5
2|2

SELECT * FROM parsed;
----
3|2

SELECT error_count, definition FROM weir.views WHERE name = 'ratios';
----
2|CREATE MATERIALIZED VIEW ratios AS SELECT id, 10 / n AS ratio FROM t

-- A join's key or condition that fails matches nothing.
CREATE MATERIALIZED VIEW by_key AS SELECT a.id, b.id AS other FROM t a LEFT JOIN t b ON 10 / a.n = b.n;
CREATE MATERIALIZED VIEW by_condition AS SELECT a.id, b.id AS other FROM t a LEFT JOIN t b ON a.id = b.id AND a.n / b.n = 1;
INSERT INTO t VALUES (4, 0, '4');
SELECT * FROM by_key;
----
1|2
2|1
4|NULL

SELECT * FROM by_condition;
----
1|1
2|2
4|NULL

SELECT name, error_count FROM weir.views WHERE name LIKE 'by%';
----
by_condition|1
by_key|1

DELETE FROM t WHERE id = 4;
SELECT count(*), count(other) FROM by_condition;
----
2|2

-- A sum that overflows is NULL only for as long as it does.
CREATE TABLE big (id int PRIMARY KEY, f float8);
CREATE MATERIALIZED VIEW total AS SELECT sum(f) FROM big;
INSERT INTO big VALUES (1, 1e308), (2, 1e308);
SELECT sum, error_count FROM total, weir.views WHERE name = 'total';
----
NULL|1

DELETE FROM big WHERE id = 2;
SELECT * FROM total;
----
1e+308
