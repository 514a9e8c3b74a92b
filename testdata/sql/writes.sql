-- INSERT, UPDATE and DELETE.
portable

CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b int);
CREATE TABLE bag (n int, s text);
CREATE MATERIALIZED VIEW totals AS SELECT count(*), sum(a) AS a, sum(b) AS b FROM t;
INSERT INTO t VALUES (1, 10, 100), (2, 20, DEFAULT);
INSERT INTO t (a, id) VALUES (30, 3);
INSERT INTO t VALUES (4, 40);
SELECT * FROM t;
----
1|10|100
2|20|NULL
3|30|NULL
4|40|NULL

-- Every assignment reads the old row. A condition that is NULL selects nothing.
UPDATE t SET a = b, b = a WHERE b > 0;
UPDATE t SET b = DEFAULT WHERE id > 100;
DELETE FROM t WHERE b <> 10;
SELECT * FROM t;
----
1|100|10
2|20|NULL
3|30|NULL
4|40|NULL

-- A statement does not see its own rows.
INSERT INTO t SELECT id + 4, a, id FROM t;
INSERT INTO t (id, a) SELECT 100, count FROM totals;
SELECT * FROM totals;
----
9|388|20

-- A statement that fails on one row changes none.
INSERT INTO t VALUES (20, 1, 1), (21, NULL, 1);
----
ERROR 23502 null value in column "a" of relation "t" violates not-null constraint

INSERT INTO t VALUES (NULL, 1, 1);
----
ERROR 23502 null value in column "id" of relation "t" violates not-null constraint

UPDATE t SET a = b;
----
ERROR 23502 null value in column "a" of relation "t" violates not-null constraint

UPDATE t SET id = NULL WHERE id = 1;
----
ERROR 23502 null value in column "id" of relation "t" violates not-null constraint

UPDATE t SET a = a / (id - 7);
----
ERROR 22012 division by zero

DELETE FROM t WHERE 1 / (id - 7) = 0;
----
ERROR 22012 division by zero

SELECT * FROM totals;
----
9|388|20

INSERT INTO t VALUES (1, 2, 3, 4);
----
ERROR 42601 INSERT has more expressions than target columns

INSERT INTO t (id, a) VALUES (1);
----
ERROR 42601 INSERT has more target columns than expressions

INSERT INTO t (id, id) VALUES (1, 1);
----
ERROR 42701 column "id" specified more than once

INSERT INTO t (nope) VALUES (1);
----
ERROR 42703 column "nope" of relation "t" does not exist

UPDATE t SET a = 1, a = 2;
----
ERROR 42601 multiple assignments to same column "a"

UPDATE t SET a = sum(b);
----
ERROR 42803 aggregate functions are not allowed in UPDATE

DELETE FROM nowhere;
----
ERROR 42P01 relation "nowhere" does not exist

-- Without a primary key, equal rows are kept apart.
INSERT INTO bag VALUES (1, 'x'), (1, 'x');
INSERT INTO bag DEFAULT VALUES;
INSERT INTO bag SELECT * FROM bag;
UPDATE bag SET n = n + 1;
SELECT n, s, count(*) FROM bag GROUP BY n, s;
----
2|x|4
NULL|NULL|2

DELETE FROM bag WHERE n IS NULL;
INSERT INTO bag SELECT id, 'top' FROM t ORDER BY id DESC LIMIT 1;
SELECT * FROM bag;
----
100|top
2|x
2|x
2|x
2|x
