-- How what PostgreSQL lacks appears in its catalogs.
CREATE TABLE events (id int, at timestamptz, place STRUCT<x int, y int>, counts MAP(text, int)[]);
CREATE MATERIALIZED VIEW latest AS SELECT id, max(at) FROM events GROUP BY id;
CREATE VIEW recent (key) AS SELECT id FROM latest WHERE max > now();
CREATE SINK drain FROM latest WITH (connector = 'blackhole');

-- A sink has no rows to describe, and hidden columns stay hidden.
SELECT relname, relkind, relnatts FROM pg_class WHERE relnamespace = 'public'::regnamespace;
----
events|r|4
latest|m|2
recent|v|1

SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'events'::regclass ORDER BY attnum;
----
id|integer
at|timestamp with time zone
place|struct<x integer, y integer>
counts|map(text,integer)[]

-- A query is given as it was written.
SELECT matviewname, ispopulated, definition, pg_get_viewdef('recent') FROM pg_matviews;
----
latest|t|SELECT id, max(at) FROM events GROUP BY id;|SELECT id FROM latest WHERE max > now();

SELECT table_type, count(*) > 0 FROM information_schema.tables WHERE table_schema = 'weir' GROUP BY 1;
----
VIEW|t

SELECT pg_total_relation_size('events') >= pg_relation_size('events'), pg_relation_size('recent');
----
t|0

-- Nothing that is maintained may depend on the catalog, and nothing may change it.
CREATE MATERIALIZED VIEW bad AS SELECT relname FROM pg_class;
----
ERROR 0A000 a system view in a materialized view or a sink is not supported

CREATE MATERIALIZED VIEW bad AS SELECT id::regclass::text FROM events;
----
ERROR 0A000 regclass() in a materialized view or a sink is not supported

CREATE INDEX ON events (format_type(id, NULL));
----
ERROR 42P17 an index expression cannot use format_type()

CREATE TABLE bad (r regclass);
----
ERROR 0A000 a stored column of type regclass is not supported

CREATE TABLE bad (s STRUCT<r regtype>[]);
----
ERROR 0A000 a stored column of type struct<r regtype>[] is not supported

CREATE TABLE bad AS SELECT 'events'::regclass;
----
ERROR 0A000 a stored column of type regclass is not supported

CREATE TABLE pg_catalog.bad (a int);
----
ERROR 42501 system schema "pg_catalog" cannot be changed

DELETE FROM pg_class;
----
ERROR 42809 cannot change system view "pg_class"

DROP TABLE pg_class;
----
ERROR 42809 "pg_class" is a system view, not a table

COMMENT ON TABLE pg_class IS 'Mine';
----
ERROR 42809 "pg_class" is a system view, not a table

CREATE INDEX ON pg_class (relname);
----
ERROR 42809 system view "pg_class" cannot have an index

-- An oid is an ordinary type.
CREATE TABLE ids (id oid PRIMARY KEY, kind "char");
CREATE MATERIALIZED VIEW kinds AS SELECT kind, count(*), max(id) FROM ids GROUP BY kind;
INSERT INTO ids VALUES (1, 'r'), (4294967295, 'r'), (2147483648, 'v');
SELECT * FROM ids WHERE id > 1 ORDER BY id;
----
2147483648|v
4294967295|r

SELECT * FROM kinds;
----
r|2|4294967295
v|1|2147483648

-- pg_catalog comes first in a search, unless the path gives it a place.
CREATE TABLE pg_am (amname text);
SELECT amname FROM pg_am;
----
btree

SET search_path = public, pg_catalog;
SELECT count(*), 'pg_catalog.pg_am'::regclass FROM pg_am;
----
0|pg_catalog.pg_am
