-- A huge or special value that enters a sum and leaves again takes nothing with it.
portable

CREATE TABLE t (id int PRIMARY KEY, d float8, r real, n numeric);
CREATE MATERIALIZED VIEW sums AS
  SELECT sum(d) AS d, avg(d) AS mean, max(d), sum(r) AS r, avg(r) AS real_mean, sum(n) AS n, avg(n) AS numeric_mean FROM t;
INSERT INTO t VALUES (1, 1.5, 1.5, 1.5), (2, 0.25, 0.25, 0.25);
INSERT INTO t VALUES (3, 1e20, 1e20, 1e20);
SELECT d, r, n FROM sums;
----
1e+20|1e+20|100000000000000000001.75

DELETE FROM t WHERE id = 3;
SELECT * FROM sums;
----
1.75|0.875|1.5|1.75|0.875|1.75|0.87500000000000000000

INSERT INTO t VALUES (3, 'NaN', 'NaN', 'NaN'), (4, 'Infinity', 'Infinity', 'Infinity'), (5, '-Infinity', '-Infinity', '-Infinity');
SELECT * FROM sums;
----
NaN|NaN|NaN|NaN|NaN|NaN|NaN

DELETE FROM t WHERE id = 3;
SELECT * FROM sums;
----
NaN|NaN|Infinity|NaN|NaN|NaN|NaN

DELETE FROM t WHERE id = 4;
SELECT * FROM sums;
----
-Infinity|-Infinity|1.5|-Infinity|-Infinity|-Infinity|-Infinity

UPDATE t SET d = 'Infinity', r = 'Infinity', n = 'Infinity' WHERE id = 5;
SELECT * FROM sums;
----
Infinity|Infinity|Infinity|Infinity|Infinity|Infinity|Infinity

DELETE FROM t WHERE id = 5;
SELECT * FROM sums;
----
1.75|0.875|1.5|1.75|0.875|1.75|0.87500000000000000000

-- What is left may be far smaller than what has gone.
INSERT INTO t VALUES (3, 1e-150, 1e-30, 1e-30);
DELETE FROM t WHERE id < 3;
SELECT d, r, n FROM sums;
----
1e-150|1e-30|0.000000000000000000000000000001
