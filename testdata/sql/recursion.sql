portable

CREATE TABLE edges (a int, b int);
INSERT INTO edges VALUES (1, 2), (2, 3), (3, 1), (3, 4), (5, 6);
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT count(*), sum(i) FROM n;
----
300|45150

-- UNION ends a walk around a cycle, and so does a path.
WITH RECURSIVE reach AS (SELECT 1 AS node UNION SELECT b FROM edges JOIN reach ON a = node) SELECT * FROM reach;
----
1
2
3
4

WITH RECURSIVE walk(node, path) AS (
  SELECT 1, ARRAY[1] UNION ALL SELECT b, path || b FROM walk JOIN edges ON a = node WHERE b <> ALL (path)
) SELECT * FROM walk ORDER BY path;
----
1|{1}
2|{1,2}
3|{1,2,3}
4|{1,2,3,4}

-- LIMIT ends one that has no end.
WITH RECURSIVE fib(x, y) AS (SELECT 0, 1 UNION ALL SELECT y, x + y FROM fib) SELECT x FROM fib LIMIT 7;
----
0
1
1
2
3
5
8

-- Wide rounds, two uses, other WITH queries, and one within another.
WITH RECURSIVE r(i) AS (SELECT generate_series(1, 1500) UNION SELECT i + 1000 FROM r WHERE i < 3000) SELECT count(*), max(i) FROM r;
----
3999|3999

WITH RECURSIVE top AS (SELECT max(a) AS m FROM edges), n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < (SELECT m FROM top))
SELECT count(*) FROM n x JOIN n y ON x.i < y.i;
----
10

WITH RECURSIVE o(i) AS (
  SELECT 1 UNION ALL
  SELECT i + s FROM o, (WITH RECURSIVE k(j) AS (SELECT 1 UNION SELECT j + 1 FROM k WHERE j < 3) SELECT sum(j)::int AS s FROM k) x WHERE i < 10
) SELECT * FROM o;
----
1
13
7

WITH RECURSIVE r(i) AS (
  SELECT 1 UNION ALL (WITH g AS (SELECT DISTINCT i FROM r) SELECT x.i + y.i FROM g x JOIN g y USING (i) WHERE x.i < 5)
) SELECT * FROM r;
----
1
2
4
8

WITH RECURSIVE plain AS (SELECT 1) SELECT * FROM plain;
----
1

CREATE VIEW from_five AS WITH RECURSIVE r(node) AS (SELECT 5 UNION SELECT b FROM r, edges WHERE a = node) SELECT * FROM r;
BEGIN;
INSERT INTO edges VALUES (6, 7);
SELECT * FROM from_five;
----
5
6
7

DELETE FROM edges WHERE a IN (SELECT node FROM from_five);
COMMIT;
SELECT count(*) FROM edges;
----
4

WITH RECURSIVE r(i) AS (SELECT i FROM r) SELECT * FROM r;
----
ERROR 42P19 recursive query "r" does not have the form non-recursive-term UNION [ALL] recursive-term

WITH RECURSIVE r(i) AS (SELECT i FROM r UNION SELECT 1) SELECT * FROM r;
----
ERROR 42P19 recursive reference to query "r" must not appear within its non-recursive term

WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT x.i FROM r x, r y) SELECT * FROM r;
----
ERROR 42P19 recursive reference to query "r" must not appear more than once

WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT max(i) FROM r) SELECT * FROM r;
----
ERROR 42P19 aggregate functions are not allowed in a recursive query's recursive term

WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT i + 0.5 FROM r) SELECT * FROM r;
----
ERROR 42804 recursive query "r" column 1 has type integer in non-recursive term but type numeric overall

WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT i, i FROM r) SELECT * FROM r;
----
ERROR 42601 each UNION query must have the same number of columns
