-- CREATE and DROP, with their errors.
CREATE TABLE t (id int PRIMARY KEY, v text);
CREATE TABLE t (other int);
----
ERROR 42P07 table "t" already exists

CREATE TABLE IF NOT EXISTS t (other int);
----
NOTICE table "t" already exists, skipping

CREATE MATERIALIZED VIEW t AS SELECT 1;
----
ERROR 42P07 table "t" already exists

CREATE TABLE u (a int, a text);
----
ERROR 42701 column "a" specified more than once

CREATE TABLE u (a integr);
----
ERROR 42704 type "integr" does not exist

CREATE MATERIALIZED VIEW v AS SELECT id, v AS id FROM t;
----
ERROR 42701 column "id" specified more than once

CREATE MATERIALIZED VIEW v AS SELECT * FROM v;
----
ERROR 42P01 relation "v" does not exist

CREATE MATERIALIZED VIEW v AS SELECT * FROM t FOR UPDATE;
----
ERROR 0A000 FOR UPDATE or FOR SHARE is not supported

CREATE MATERIALIZED VIEW v AS SELECT name FROM weir.views;
----
ERROR 0A000 a system view in a materialized view or a sink is not supported

CREATE MATERIALIZED VIEW v AS SELECT version();
----
ERROR 0A000 version() in a materialized view or a sink is not supported

CREATE TABLE weir.mine (a int);
----
ERROR 42501 system schema "weir" cannot be changed

-- None of those left anything behind.
SHOW TABLES;
----
t

SHOW MATERIALIZED VIEWS;

INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE MATERIALIZED VIEW v (key) AS SELECT * FROM t ORDER BY id;
----
NOTICE ORDER BY has no effect in a materialized view or a sink

CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 1;
----
NOTICE materialized view "v" already exists, skipping

SELECT key, v FROM public.v;
----
1|a
2|b

DELETE FROM v;
----
ERROR 42809 cannot change materialized view "v"

DROP TABLE v;
----
ERROR 42809 "v" is a materialized view, not a table

DROP TABLE nowhere;
----
ERROR 42P01 relation "nowhere" does not exist

DROP TABLE IF EXISTS nowhere;
----
NOTICE table "nowhere" does not exist, skipping

-- A DROP takes all of its relations or none.
CREATE TABLE u (id int);
INSERT INTO u VALUES (1), (3);
CREATE MATERIALIZED VIEW both_tables AS SELECT id FROM u JOIN v ON id = key;
CREATE MATERIALIZED VIEW only_u AS SELECT sum(id) FROM u;
CREATE SINK drain FROM both_tables WITH (connector = 'blackhole');
DROP MATERIALIZED VIEW only_u, nowhere;
----
ERROR 42P01 relation "nowhere" does not exist

DROP MATERIALIZED VIEW only_u, v RESTRICT;
----
ERROR 2BP01 cannot drop materialized view "only_u", materialized view "v" because other objects depend on it

DROP TABLE t;
----
ERROR 2BP01 cannot drop table "t" because other objects depend on it

-- CASCADE follows readers of readers, and leaves their other inputs running.
DROP TABLE t CASCADE;
----
NOTICE drop cascades to materialized view "v", materialized view "both_tables", sink "drain"

SHOW MATERIALIZED VIEWS;
----
only_u

SHOW SINKS;
INSERT INTO u VALUES (5);
SELECT * FROM only_u;
----
9

-- A name that is used again starts empty.
CREATE TABLE t (id int PRIMARY KEY, v text);
CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t;
CREATE MATERIALIZED VIEW w AS SELECT * FROM v;
SELECT * FROM w;
----
0

-- A relation may go together with all that read it, and may be named twice.
DROP MATERIALIZED VIEW v, w, v;
DROP TABLE IF EXISTS t, nowhere;
----
NOTICE table "nowhere" does not exist, skipping

-- Quoted names keep their case, and a long one is cut.
CREATE TABLE "U" ("Id" int, "a ""b""" text);
CREATE TABLE a123456789b123456789c123456789d123456789e123456789f123456789g123456789 (a int);
restart
SHOW TABLES;
----
U
a123456789b123456789c123456789d123456789e123456789f123456789g12
u

SELECT "Id", "a ""b""" FROM "U";
