-- Aggregates take rows back as exactly as they took them in.
portable

CREATE TABLE t (id int PRIMARY KEY, g text, n int);
CREATE MATERIALIZED VIEW whole AS SELECT count(*) AS rows, count(n), sum(n), avg(n), min(n), max(n) FROM t;
CREATE MATERIALIZED VIEW groups AS SELECT g, count(*) AS rows, count(n), sum(n), avg(n), min(n), max(n) FROM t GROUP BY g;

-- Without GROUP BY there is always one row.
SELECT * FROM whole;
----
0|0|NULL|NULL|NULL|NULL

SELECT * FROM groups;

INSERT INTO t VALUES (1, 'a', 7), (2, 'a', NULL);
SELECT * FROM groups;
----
a|2|1|7|7.0000000000000000|7|7

-- A group that is left with only NULL has no sum, rather than a sum of 0.
DELETE FROM t WHERE n = 7;
SELECT * FROM groups;
----
a|1|0|NULL|NULL|NULL|NULL

SELECT * FROM whole;
----
1|0|NULL|NULL|NULL|NULL

-- An extreme stays until its last copy goes. NULL is a group like any other.
INSERT INTO t VALUES (3, NULL, 5), (4, NULL, 5), (5, NULL, -5), (6, NULL, 0), (7, 'b', 1), (8, 'b', -1);
DELETE FROM t WHERE id = 3;
SELECT * FROM groups;
----
NULL|3|3|0|0.00000000000000000000|-5|5
a|1|0|NULL|NULL|NULL|NULL
b|2|2|0|0.00000000000000000000|-1|1

DELETE FROM t WHERE id IN (4, 5);
SELECT * FROM groups;
----
NULL|1|1|0|0.00000000000000000000|0|0
a|1|0|NULL|NULL|NULL|NULL
b|2|2|0|0.00000000000000000000|-1|1

-- Rows change groups, and an emptied group goes.
UPDATE t SET g = 'b' WHERE g IS NULL OR g = 'a';
SELECT * FROM groups;
----
b|4|3|0|0.00000000000000000000|-1|1

CREATE MATERIALIZED VIEW filtered AS
  SELECT count(*) FILTER (WHERE n > 0), sum(n) FILTER (WHERE n < 0), avg(n) FILTER (WHERE id > 6),
    min(id) FILTER (WHERE n IS NULL), max(n) FILTER (WHERE false) FROM t;
CREATE MATERIALIZED VIEW popular AS SELECT id % 2 AS odd, sum(id) * 2 + count(*) AS score FROM t GROUP BY odd HAVING count(n) > 1;
CREATE MATERIALIZED VIEW sizes AS SELECT rows, count(*) FROM groups GROUP BY 1;
CREATE MATERIALIZED VIEW signs AS SELECT DISTINCT g, n >= 0 AS positive FROM t;
SELECT * FROM filtered;
----
1|-1|0.00000000000000000000|2|NULL

SELECT * FROM popular;
----
0|35

SELECT * FROM signs;
----
b|NULL
b|f
b|t

UPDATE t SET id = id + 11, n = -n, g = g || n WHERE id > 6;
SELECT * FROM filtered;
----
1|-1|0.00000000000000000000|2|NULL

SELECT * FROM popular;
----
0|55

SELECT * FROM sizes;
----
1|2
2|1

SELECT * FROM signs;
----
b-1|t
b1|f
b|NULL
b|t

SELECT 1 FROM t HAVING count(*) > 100;
SELECT g, n FROM t GROUP BY g;
----
ERROR 42803 column "t.n" must appear in the GROUP BY clause or be used in an aggregate function

SELECT g FROM t WHERE count(*) > 1;
----
ERROR 42803 aggregate functions are not allowed in WHERE

SELECT sum(count(*)) FROM t;
----
ERROR 42803 aggregate functions are not allowed in the argument of an aggregate

DELETE FROM t;
SELECT * FROM whole;
----
0|0|NULL|NULL|NULL|NULL

SELECT * FROM groups;
SELECT * FROM filtered;
----
0|NULL|NULL|NULL|NULL

SELECT * FROM sizes;
