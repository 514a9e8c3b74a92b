-- The parts of a query, in a view and ad hoc.
portable

SELECT 1 + 1, 'a' || 'b', NULL;
----
2|ab|NULL

SELECT 1 WHERE false;
VALUES (1, 'a'), (2.5, NULL);
----
1|a
2.5|NULL

CREATE TABLE t (id int PRIMARY KEY, n int, s text);
INSERT INTO t VALUES (1, 10, 'apple'), (2, 0, 'Berry'), (3, NULL, NULL), (4, -4, '50%');
CREATE MATERIALIZED VIEW expressions AS SELECT id,
  CASE WHEN n > 0 THEN 'up' WHEN n < 0 THEN 'down' END AS searched, CASE n WHEN 0 THEN 0 ELSE 100 / n END AS guarded,
  coalesce(s, n::text, 'none'), nullif(n, 0), greatest(n, id), least(n, id) FROM t;
CREATE MATERIALIZED VIEW tests (id, ranged, listed, unlisted, pattern, escaped, missing, unknown) AS SELECT id,
  n BETWEEN -4 AND 0, n IN (10, NULL), n NOT IN (0, 10), s ILIKE 'b_r%', s LIKE '%\%', s IS NULL, (n > 0) IS NOT TRUE FROM t;
CREATE MATERIALIZED VIEW constant AS SELECT 1 AS one, date '2026-01-31' + interval '1 month' AS later;
CREATE MATERIALIZED VIEW named AS SELECT t.*, v.word FROM t JOIN (VALUES (1, 'one'), (4, 'four'), (5, 'five')) v (id, word) USING (id);
CREATE MATERIALIZED VIEW shared AS
  WITH known (i, m) AS (SELECT id, n FROM t WHERE n IS NOT NULL), top AS (SELECT max(m) AS m FROM known)
  SELECT i, top.m - known.m AS behind FROM known, top;
SELECT * FROM expressions;
----
1|up|10|apple|10|10|1
2|NULL|0|Berry|NULL|2|0
3|NULL|NULL|none|NULL|3|3
4|down|-25|50%|-4|4|-4

SELECT * FROM tests;
----
1|f|t|f|f|f|f|f
2|t|NULL|f|t|f|f|t
3|NULL|NULL|NULL|NULL|NULL|t|t
4|t|NULL|t|f|t|f|t

SELECT * FROM constant;
----
1|2026-02-28 00:00:00

SELECT * FROM named;
----
1|10|apple|one
4|-4|50%|four

SELECT * FROM shared;
----
1|0
2|10
4|14

UPDATE t SET id = 5, n = -1 WHERE id = 1;
SELECT * FROM named;
----
4|-4|50%|four
5|-1|apple|five

SELECT * FROM shared;
----
2|0
4|4
5|1

-- A WITH query hides a table of its name, and a column alias a column.
WITH t AS (SELECT id * 2 AS id FROM t) SELECT sum(id) FROM t;
----
28

SELECT a, s FROM t AS u (a, b) WHERE b = 0;
----
2|Berry

-- A division waits for the filter or the join that removes its zero.
SELECT q FROM (SELECT 8 / n AS q FROM (SELECT n FROM t WHERE n <> 0) s) u WHERE q < -2;
----
-8

SELECT 8 / n FROM t JOIN named USING (id, n);
----
-2
-8

SELECT 8 / n FROM t;
----
ERROR 22012 division by zero

SELECT id FROM t, named;
----
ERROR 42702 column reference "id" is ambiguous

SELECT missing FROM t;
----
ERROR 42703 column "missing" does not exist

SELECT * FROM t, t;
----
ERROR 42712 table name "t" specified more than once

SELECT n + s FROM t;
----
ERROR 42883 operator does not exist: integer + text

SELECT * FROM t WHERE n;
----
ERROR 42804 argument of WHERE must be type boolean, not type integer
