-- Transactions, where weir has its own ways.
CREATE TABLE counts (k text PRIMARY KEY, n int) WITH (merge.increment = 'n', key.ttl = '1 day');
CREATE TABLE firsts (k int PRIMARY KEY, v text) ON CONFLICT IGNORE;
CREATE TABLE latest (k int PRIMARY KEY, version int, gone boolean) WITH VERSION COLUMN (version) WITH (deleted.column = 'gone');
CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM counts;
INSERT INTO counts VALUES ('a', 1);
INSERT INTO firsts VALUES (1, 'first');
INSERT INTO latest VALUES (1, 5, false), (2, 5, true);

-- Own writes are read through the table's rule. A view shows only what has committed.
BEGIN;
INSERT INTO counts VALUES ('a', 10), ('b', 2);
SELECT * FROM counts;
----
a|11
b|2

INSERT INTO counts VALUES ('b', 2);
INSERT INTO firsts VALUES (1, 'second'), (2, 'first'), (2, 'second');
INSERT INTO latest VALUES (1, 4, true), (2, 4, false), (3, 1, false);
SELECT * FROM counts;
----
a|11
b|4

SELECT * FROM firsts;
----
1|first
2|first

SELECT * FROM latest;
----
1|5|f
3|1|f

SELECT * FROM total;
----
1

COMMIT;
SELECT * FROM total;
----
15

SELECT * FROM firsts;
----
1|first
2|first

SELECT * FROM latest;
----
1|5|f
3|1|f

-- DDL takes effect at once. Writes follow a table that is renamed, and go with one that is dropped.
BEGIN;
CREATE TABLE staging (n int);
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

CREATE TABLE scratch (n int);
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

INSERT INTO scratch VALUES (1), (2);
INSERT INTO staging SELECT * FROM scratch;
DROP TABLE scratch;
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

ALTER TABLE staging RENAME TO final;
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

INSERT INTO final VALUES (3);
COMMIT;
BEGIN;
CREATE TABLE stays (n int);
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

INSERT INTO stays VALUES (1);
ROLLBACK;
SELECT (SELECT sum(n) FROM final), (SELECT count(*) FROM stays);
----
6|0

-- TRUNCATE is a write, and CREATE TABLE AS reads the transaction's own.
BEGIN;
TRUNCATE final;
INSERT INTO final VALUES (9);
CREATE TABLE copied AS SELECT * FROM final;
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

ROLLBACK;
SELECT (SELECT sum(n) FROM final), (SELECT sum(n) FROM copied);
----
6|9

-- Staged rows do not survive a change of their table's columns.
BEGIN;
ALTER TABLE stays ADD a int DEFAULT 1;
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

INSERT INTO stays (n) VALUES (1) RETURNING *;
----
1|1

DELETE FROM final;
ALTER TABLE stays ADD b int DEFAULT 2;
----
NOTICE the statement has taken effect at once, and ROLLBACK will not undo it

COMMIT;
----
ERROR 40001 a table was altered before the writes to it could commit

SELECT (SELECT count(*) FROM final), (SELECT count(*) FROM stays);
----
3|0

-- Whether a row is late is not known before its commit.
CREATE TABLE events (at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
INSERT INTO events VALUES ('2026-01-01') RETURNING at;
----
ERROR 0A000 RETURNING for new rows of table "events" is not supported

BEGIN;
INSERT INTO events VALUES ('2026-01-01');
SELECT * FROM events;
----
ERROR 0A000 reading table "events", which has a watermark, after writing to it in the same transaction is not supported

ROLLBACK;

BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM final;
----
3

DELETE FROM final;
----
ERROR 0A000 DELETE at isolation level REPEATABLE READ is not supported

ROLLBACK;
PREPARE TRANSACTION 'x';
----
ERROR 0A000 a prepared transaction is not supported

-- ON CONFLICT must agree with a table's own rule, cannot change the key, and RETURNING must be knowable.
CREATE TABLE plain (k int PRIMARY KEY, a int, b int);
INSERT INTO firsts VALUES (1, 'third') ON CONFLICT DO NOTHING;
INSERT INTO firsts VALUES (1, 'third') ON CONFLICT (k) DO UPDATE SET v = excluded.v;
----
ERROR 0A000 an ON CONFLICT that differs from the rule of table "firsts" is not supported

INSERT INTO plain VALUES (1, 1, 1) ON CONFLICT (k) DO UPDATE SET k = 2;
----
ERROR 0A000 an ON CONFLICT DO UPDATE that changes the key is not supported

INSERT INTO counts VALUES ('a', 1) RETURNING n;
----
ERROR 0A000 RETURNING for new rows of table "counts" is not supported

UPDATE counts SET k = 'b' RETURNING n;
----
ERROR 0A000 RETURNING for new rows of table "counts" is not supported

UPDATE counts SET n = 0 WHERE k = 'a' RETURNING *;
----
a|0

-- What COPY and cursors refuse.
COPY plain FROM 'plain.csv';
----
ERROR 0A000 COPY with a file or a program on the server is not supported

COPY plain TO PROGRAM 'cat';
----
ERROR 0A000 COPY with a file or a program on the server is not supported

COPY total FROM STDIN;
----
ERROR 42809 cannot change materialized view "total"

COPY plain FROM STDIN WHERE a > 0;
----
ERROR 0A000 COPY with WHERE is not supported

COPY plain FROM STDIN (ON_ERROR ignore);
----
ERROR 0A000 the COPY option ON_ERROR is not supported

DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT 1;
----
ERROR 0A000 a SCROLL cursor is not supported
