-- A view starts from the rows that its inputs hold, and then follows them.
portable

CREATE TABLE digits (d int);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d, e.d FROM digits a, digits b, digits c, digits e WHERE a.d < 3;
CREATE MATERIALIZED VIEW odd AS SELECT n FROM t WHERE id % 2 = 1;
CREATE MATERIALIZED VIEW counts AS SELECT n, count(*) FROM odd GROUP BY n;
DELETE FROM t WHERE n = 9 AND id > 100;
CREATE MATERIALIZED VIEW compared AS
  SELECT n, c.count AS odd, a.count FROM counts c RIGHT JOIN (SELECT n, count(*) FROM t GROUP BY n) a USING (n) WHERE n > 5;
SELECT * FROM compared;
----
6|NULL|300
7|300|300
8|NULL|300
9|10|10

UPDATE t SET id = -id - 1, n = n + 1 WHERE id >= 2000;
UPDATE t SET n = 8 WHERE n = 7 AND id < 500;
CREATE MATERIALIZED VIEW top AS SELECT count(*), sum(odd), max(count) FROM compared;
SELECT * FROM compared;
----
6|NULL|300
7|150|150
8|50|450
9|10|110

SELECT * FROM top;
----
4|210|450

-- Dropping a reader leaves the rest of the stack at work.
DROP MATERIALIZED VIEW top;
DELETE FROM t WHERE id > 20 OR id < 0;
SELECT * FROM compared;
----
6|NULL|2
8|2|4
9|2|2
