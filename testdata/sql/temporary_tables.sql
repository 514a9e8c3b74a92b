CREATE TABLE notes (line text);
INSERT INTO notes VALUES ('lasting');

restarts off
-- A temporary table hides a lasting one.
CREATE TEMPORARY TABLE notes (line text PRIMARY KEY);
INSERT INTO notes VALUES ('passing');
CREATE TEMP TABLE copied AS SELECT * FROM notes UNION ALL SELECT * FROM public.notes;
SELECT * FROM pg_temp.copied;
----
lasting
passing

SELECT table_name, table_type FROM information_schema.tables WHERE table_name IN ('notes', 'copied');
----
copied|LOCAL TEMPORARY
notes|BASE TABLE
notes|LOCAL TEMPORARY

SELECT relname, relpersistence FROM pg_class WHERE relnamespace = pg_my_temp_schema();
----
copied|t
notes_pkey|t
notes|t

CREATE VIEW bad AS SELECT * FROM copied;
----
ERROR 0A000 a view over a temporary table is not supported

CREATE MATERIALIZED VIEW bad AS SELECT * FROM copied;
----
ERROR 0A000 a materialized view over a temporary table is not supported

CREATE VIEW pg_temp.bad AS SELECT 1;
----
ERROR 0A000 anything but a table in a temporary schema is not supported

CREATE TEMP TABLE public.bad (a int);
----
ERROR 42P16 cannot create temporary relation in non-temporary schema

ALTER TABLE copied SET SCHEMA public;
----
ERROR 0A000 a move into or out of a temporary schema is not supported

SELECT * FROM pg_temp_999.copied;
----
ERROR 0A000 using the temporary tables of another session is not supported

CREATE INDEX ON copied (line);
ALTER TABLE copied ADD COLUMN n int DEFAULT 1;
ALTER TABLE copied RENAME TO moved;
SELECT * FROM moved WHERE line = 'passing';
----
passing|1

DROP TABLE notes;
SELECT * FROM notes;
----
lasting

DISCARD ALL;
SELECT to_regclass('moved'), pg_my_temp_schema();
----
NULL|0

CREATE TABLE pg_temp.again (a int);
restarts on

restart
SELECT count(*) FROM pg_class WHERE relpersistence = 't';
----
0
