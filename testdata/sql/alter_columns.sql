-- The row id of a table without a key moves as columns come and go, under all that reads it.
CREATE TABLE t (a int, b text, c int, twice AS c * 2);
INSERT INTO t VALUES (1, 'x', 10), (2, 'y', 20);
CREATE MATERIALIZED VIEW pairs AS SELECT l.c, r.twice FROM t l JOIN t r ON l.c <= r.c;
CREATE INDEX by_c ON t (c) INCLUDE (b);
CREATE VIEW plain AS SELECT y FROM t AS aliased (x, y);
clock 2026-01-01 00:00:00+00
ALTER TABLE t ADD seen timestamptz DEFAULT now(), DROP a, ADD COLUMN s struct<n int, m text>;
clock 2026-01-02 00:00:00+00
INSERT INTO t (b, c) VALUES ('z', 30);
DELETE FROM t WHERE c = 10;
SELECT * FROM t;
----
y|20|40|2026-01-01 00:00:00+00|NULL
z|30|60|2026-01-02 00:00:00+00|NULL

SELECT * FROM pairs;
----
20|40
20|60
30|60

SELECT * FROM plain;
----
y
z

SELECT b FROM t WHERE c = 30;
----
z

SHOW CREATE TABLE t;
----
public.t|CREATE TABLE t (b TEXT, c INT, twice AS c * 2, seen TIMESTAMPTZ DEFAULT now(), s STRUCT<n INT, m TEXT>)

ALTER TABLE t DROP b;
----
ERROR 2BP01 cannot drop column "b" of table "t", because index "by_c" reads it

ALTER TABLE t DROP b CASCADE;
----
ERROR 0A000 DROP COLUMN with CASCADE to what reads the column is not supported

ALTER TABLE t DROP c;
----
ERROR 2BP01 cannot drop column "c" of table "t", because generated column "twice" reads it

ALTER TABLE t DROP twice;
----
ERROR 2BP01 cannot drop column "twice" of table "t", because materialized view "pairs" reads it

ALTER TABLE t ALTER c TYPE bigint;
----
ERROR 0A000 a change to how generated column "twice" is computed is not supported

ALTER TABLE t ALTER b TYPE varchar(1);
----
ERROR 0A000 changing column "b" from text to character varying(1) is not supported

ALTER TABLE t ALTER b TYPE text NOT NULL;
----
ERROR 42601 a constraint cannot follow TYPE or SET DEFAULT

ALTER TABLE t ALTER b TYPE int USING 1;
----
ERROR 0A000 ALTER COLUMN with USING is not supported

ALTER TABLE t ALTER twice SET DEFAULT 1;
----
ERROR 42601 column "twice" of relation "t" is a generated column

ALTER TABLE t ADD d int NOT NULL;
----
ERROR 0A000 adding a NOT NULL column without a DEFAULT is not supported

ALTER TABLE t ADD d float8 DEFAULT random();
----
ERROR 0A000 adding a column with a volatile DEFAULT is not supported

ALTER TABLE t ADD d AS c + 1;
----
ERROR 0A000 adding a generated column to a table, whose rows would have to be rewritten, is not supported

ALTER TABLE t ADD d int PRIMARY KEY DEFAULT 1;
----
ERROR 0A000 changing the primary key of table "t" is not supported

ALTER TABLE t ADD d int, ADD e nonsense;
----
ERROR 42704 type "nonsense" does not exist

ALTER TABLE t ADD IF NOT EXISTS b int, DROP IF EXISTS d;
----
NOTICE column "b" of relation "t" already exists, skipping
NOTICE column "d" of relation "t" does not exist, skipping

ALTER TABLE IF EXISTS nothing ADD d int;
----
NOTICE table "nothing" does not exist, skipping

ALTER TABLE pairs ADD d int;
----
ERROR 42809 "pairs" is a materialized view, not a table

ALTER TABLE t RENAME b TO "select";
----
NOTICE view "plain" goes on reading the column, though its definition keeps the old name

SELECT * FROM plain;
----
y
z

SHOW CREATE INDEX by_c;
----
public.by_c|CREATE INDEX by_c ON t (c) INCLUDE ("select")

-- A rename reaches every clause that names the column.
CREATE TABLE k (key int, v int, hits int, next AS k.hits + 1, PRIMARY KEY (key)) WITH VERSION COLUMN (v) WITH (merge.increment = 'hits');
INSERT INTO k VALUES (1, 1, 1);
CREATE MATERIALIZED VIEW keys AS SELECT count(*) FROM k;
ALTER TABLE k RENAME key TO id;

ALTER TABLE k RENAME v TO version;
ALTER TABLE k RENAME hits TO visits;
ALTER TABLE k ADD note text DEFAULT 'old';
INSERT INTO k (id, version, visits, note) VALUES (1, 2, 5, 'new'), (1, 0, 100, 'stale'), (2, 1, 1, NULL);
SELECT * FROM k;
----
1|2|6|7|new
2|1|1|2|NULL

SHOW CREATE TABLE k;
----
public.k|CREATE TABLE k (id INT, version INT, visits INT, next AS k.visits + 1, note TEXT DEFAULT 'old', PRIMARY KEY (id)) WITH VERSION COLUMN (version) WITH (merge.increment = 'visits')

ALTER TABLE k DROP id;
----
ERROR 2BP01 cannot drop column "id" of table "k", because it has a role: primary key

ALTER TABLE k ALTER id TYPE bigint;
----
ERROR 0A000 changing the type of column "id", by which stored rows are compared as part of the primary key, is not supported

ALTER TABLE k ALTER version TYPE bigint;
----
ERROR 0A000 changing the type of column "version", by which stored rows are compared as part of the version, is not supported

CREATE TABLE IF NOT EXISTS k AS SELECT 1 / 0;
----
NOTICE table "k" already exists, skipping

CREATE TABLE typed (a int) AS SELECT 1;
----
ERROR 0A000 a column's type or a clause in CREATE TABLE AS is not supported

CREATE TABLE made AS SELECT s, 1.5 AS "N" FROM t;
SHOW CREATE TABLE made;
----
public.made|CREATE TABLE made (s STRUCT<n INTEGER, m TEXT>, "N" NUMERIC)

SELECT * EXCEPT (note, k.next), 0 FROM k;
----
1|2|6|0
2|1|1|0

SELECT l.* EXCEPT (l.note, l.next, l.version), r.* EXCEPT (r.id, r.next) FROM k l JOIN k r ON l.id < r.id;
----
1|6|1|1|NULL

SELECT count(*) FROM (SELECT * FROM k * EXCEPT (SELECT * FROM k)) none_left;
----
0

SELECT * EXCEPT (nothing) FROM k;
----
ERROR 42703 column "nothing" does not exist

SELECT * EXCEPT (id, id) FROM k;
----
ERROR 42701 column "id" specified more than once

SELECT * EXCEPT (id + 1) FROM k;
----
ERROR 42601 * EXCEPT takes only the names of columns

SELECT * EXCEPT (id) FROM k l, k r;
----
ERROR 42702 column reference "id" is ambiguous

-- A watermark and the windows that it has yet to close outlast a change of columns.
CREATE SCHEMA timed;
CREATE TABLE timed.e (junk int, at timestamp, WATERMARK FOR at AS e.at - interval '1 minute') APPEND ONLY;
CREATE VIEW timed.hourly AS SELECT window_start, count(*) FROM tumble(timed.e, at, interval '1 hour') GROUP BY 1;
CREATE MATERIALIZED VIEW closed AS TABLE timed.hourly EMIT ON WINDOW CLOSE;
INSERT INTO timed.e VALUES (0, '2026-01-01 10:30');
ALTER TABLE timed.e ADD n int, DROP junk;
ALTER TABLE timed.e DROP at;
----
ERROR 2BP01 cannot drop column "at" of table "timed.e", because the watermark reads it

ALTER TABLE timed.e RENAME at TO seen;
----
NOTICE view "timed.hourly" goes on reading the column, though its definition keeps the old name

ALTER TABLE timed.e RENAME TO f;
ALTER SCHEMA timed RENAME TO later;
INSERT INTO later.f VALUES ('2026-01-01 09:00');
INSERT INTO later.f VALUES ('2026-01-01 10:45'), ('2026-01-01 12:00');
SELECT * FROM closed;
----
2026-01-01 10:00:00|2

SHOW CREATE TABLE later.f;
----
later.f|CREATE TABLE later.f (seen TIMESTAMP, n INT, WATERMARK FOR seen AS f.seen - INTERVAL '1 minute') APPEND ONLY

SHOW CREATE VIEW later.hourly;
----
later.hourly|CREATE VIEW later.hourly AS SELECT window_start, count(*) FROM tumble(later.f, at, INTERVAL '1 hour') GROUP BY 1

CREATE VIEW early AS TABLE later.f EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE on a view is not supported
