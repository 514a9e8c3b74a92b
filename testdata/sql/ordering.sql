-- ORDER BY, LIMIT and OFFSET.
portable

CREATE TABLE t (id int PRIMARY KEY, n int, s text);
INSERT INTO t VALUES (1, 20, 'b'), (2, NULL, 'B'), (3, -5, NULL), (4, 20, 'é'), (5, 0, '');
SELECT id, n FROM t ORDER BY n, id DESC;
----
3|-5
5|0
4|20
1|20
2|NULL

SELECT id, n FROM t ORDER BY n DESC, id;
----
2|NULL
1|20
4|20
5|0
3|-5

SELECT n FROM t ORDER BY 1 NULLS FIRST LIMIT 2;
----
NULL
-5

SELECT n AS m FROM t ORDER BY m DESC NULLS LAST LIMIT 2 OFFSET 1;
----
20
0

-- Text sorts by its bytes.
SELECT s FROM t ORDER BY s;
----
''
B
b
é
NULL

-- By what is not selected. An output name wins over an input's.
SELECT id FROM t ORDER BY abs(n - 10), -id FETCH FIRST 3 ROWS ONLY;
----
5
4
1

SELECT -id AS id FROM t ORDER BY id FETCH FIRST ROW ONLY;
----
-5

SELECT n, count(*) FROM t GROUP BY n ORDER BY count(*) DESC, sum(id) LIMIT 2;
----
20|2
NULL|1

SELECT DISTINCT n FROM t ORDER BY n DESC;
----
NULL
20
0
-5

SELECT id FROM t ORDER BY id LIMIT 0;
SELECT id FROM t ORDER BY id OFFSET 5;
SELECT id FROM t ORDER BY id LIMIT ALL OFFSET 4;
----
5

SELECT id FROM t ORDER BY id LIMIT NULL OFFSET 4;
----
5

SELECT id FROM t ORDER BY id LIMIT 9223372036854775807 OFFSET 4;
----
5

SELECT count(*) FROM (SELECT * FROM t LIMIT 3) s;
----
3

-- A filter outside a limit stays outside.
SELECT id FROM (SELECT * FROM t ORDER BY id LIMIT 3) s WHERE id > 1 ORDER BY id DESC;
----
3
2

-- Across many batches.
CREATE TABLE digits (d int);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE MATERIALIZED VIEW numbers AS SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n FROM digits a, digits b, digits c, digits e;
SELECT n FROM numbers ORDER BY n % 1000 DESC, n LIMIT 3 OFFSET 4999;
----
9500
499
1499

SELECT n FROM numbers ORDER BY n::text OFFSET 9998;
----
9998
9999

SELECT id FROM t LIMIT -1;
----
ERROR 2201W LIMIT must not be negative

SELECT id FROM t OFFSET -1;
----
ERROR 2201X OFFSET must not be negative

SELECT id FROM t ORDER BY 2;
----
ERROR 42P10 ORDER BY position 2 is not in select list

SELECT DISTINCT n FROM t ORDER BY id;
----
ERROR 42P10 for SELECT DISTINCT, ORDER BY expressions must appear in select list
