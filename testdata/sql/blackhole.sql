-- A blackhole sink keeps a count and a checksum of the rows that its input holds.
CREATE TABLE t (id int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE SINK early FROM t WITH (connector = 'blackhole');
CREATE SINK groups AS SELECT v, count(*) FROM t GROUP BY v WITH (CONNECTOR = blackhole);
INSERT INTO t VALUES (3, 'a'), (4, 'c'), (2, NULL);
DELETE FROM t WHERE id = 4;
SELECT name, connector, state, row_count FROM weir.sinks;
----
early|blackhole|running|3
groups|blackhole|running|2

-- The checksum depends on the rows, and not on how they came about.
CREATE SINK late AS SELECT * FROM (VALUES (3, 'a'), (2, NULL), (1, 'a')) v WITH (connector = 'blackhole');
CREATE MATERIALIZED VIEW v AS SELECT * FROM t;
CREATE SINK indirect FROM v WITH (connector = 'blackhole');
SELECT b.name FROM weir.sinks a JOIN weir.sinks b USING (checksum) WHERE a.name = 'late';
----
early
indirect
late

UPDATE t SET v = '' WHERE id = 2;
SELECT b.name FROM weir.sinks a JOIN weir.sinks b USING (checksum) WHERE a.name = 'late';
----
late

DELETE FROM t;
SELECT name, row_count, checksum FROM weir.sinks WHERE name <> 'late';
----
early|0|0
groups|0|0
indirect|0|0

SELECT * FROM early;
----
ERROR 42809 cannot read sink "early"

CREATE SINK IF NOT EXISTS early FROM v WITH (connector = 'blackhole');
----
NOTICE sink "early" already exists, skipping

DROP MATERIALIZED VIEW v;
----
ERROR 2BP01 cannot drop materialized view "v" because other objects depend on it

DROP SINK indirect, late;
DROP MATERIALIZED VIEW v;
SELECT name, kind FROM weir.views;
----
early|sink
groups|sink

CREATE TABLE unsent (id int PRIMARY KEY);
CREATE SINK stand_in FROM unsent WITH (connector = 'blackhole', primary_key = 'id') FORMAT UPSERT ENCODE JSON;
----
NOTICE option "primary_key" has no effect on a blackhole sink
NOTICE FORMAT has no effect on a blackhole sink
