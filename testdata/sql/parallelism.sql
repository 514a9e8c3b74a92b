-- Each relation may have a parallelism of its own, and change it while it has state.
CREATE TABLE t (k int PRIMARY KEY, g int, v int);
CREATE TABLE log (g int, v int) APPEND ONLY;
INSERT INTO t SELECT i, i % 7, i FROM generate_series(1, 500) i;
INSERT INTO log SELECT i % 7, i FROM generate_series(1, 3000) i;
CREATE MATERIALIZED VIEW sums AS SELECT g, sum(v) AS v FROM t GROUP BY g;
CREATE MATERIALIZED VIEW joined AS SELECT t.k, sums.v FROM t JOIN sums USING (g);
ALTER TABLE t SET PARALLELISM = 5;
ALTER TABLE log SET PARALLELISM = 1;
ALTER MATERIALIZED VIEW sums SET PARALLELISM TO 1;
ALTER MATERIALIZED VIEW joined SET PARALLELISM = 7;
UPDATE t SET g = g + 1, v = v + 1 WHERE k % 3 = 0;

-- A view that is created now reads its inputs at a parallelism that is not theirs.
CREATE MATERIALIZED VIEW late AS SELECT count(*) AS n, sum(v) AS v FROM joined;
CREATE MATERIALIZED VIEW logged AS SELECT count(*) AS n, sum(v) AS v FROM log;
DELETE FROM t WHERE k > 400;
INSERT INTO log SELECT 1, 1 FROM generate_series(1, 2000);
SELECT * FROM logged;
----
5000|4503500

ALTER TABLE t ADD COLUMN w int;
REFRESH MATERIALIZED VIEW joined;
SELECT relation, count(DISTINCT actor) FROM weir.operators WHERE relation IN ('t', 'joined') AND operator LIKE 'Materialize%' GROUP BY 1;
----
joined|7
t|5

ALTER TABLE t SET PARALLELISM = ADAPTIVE;
INSERT INTO t VALUES (1000, 1, 1);
SELECT (n, v) = (SELECT (count(*), sum(s.v)) FROM t JOIN (SELECT g, sum(v) AS v FROM t GROUP BY g) s USING (g)) FROM late;
----
t

ALTER TABLE t SET PARALLELISM = many;
----
ERROR 22023 parallelism must be ADAPTIVE or from 1 to 64, not "many"
