CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 10), (2, 20);
CREATE FUNCTION scaled(x int) RETURNS int RETURN x * 2;
CREATE VIEW inner_view AS SELECT id, scaled(n) AS n FROM t;
CREATE VIEW outer_view AS SELECT sum(n) AS total FROM inner_view;
CREATE VIEW IF NOT EXISTS outer_view AS SELECT 1;
----
NOTICE view "outer_view" already exists, skipping

CREATE MATERIALIZED VIEW kept AS TABLE outer_view;
SHOW VIEWS;
----
inner_view
outer_view

SELECT name FROM weir.views;
----
kept

-- A view keeps the functions that it was created with, and a rename keeps those of the catalog.
CREATE OR REPLACE FUNCTION scaled(x int) RETURNS int RETURN x * 3;
ALTER TABLE t RENAME TO u;
ALTER VIEW outer_view RENAME TO summed;
SELECT total, scaled(1) FROM summed;
----
60|3

SHOW CREATE VIEW inner_view;
----
public.inner_view|CREATE VIEW inner_view AS SELECT id, scaled(n) AS n FROM u

SHOW CREATE MATERIALIZED VIEW kept;
----
public.kept|CREATE MATERIALIZED VIEW kept AS TABLE summed

CREATE OR REPLACE VIEW inner_view AS SELECT id, n FROM u;
----
ERROR 2BP01 cannot replace view "inner_view", because materialized view "kept" was computed with its query

CREATE OR REPLACE VIEW inner_view AS SELECT 1 AS id, total::int AS n FROM summed;
----
ERROR 42P16 cannot replace view "inner_view": the new query reads "summed", and so would depend on itself

INSERT INTO summed VALUES (1);
----
ERROR 42809 cannot change view "summed"

CREATE INDEX ON summed (total);
----
ERROR 42809 view "summed" cannot have an index

CREATE VIEW checked AS SELECT * FROM u WITH CHECK OPTION;
----
ERROR 0A000 WITH CHECK OPTION is not supported

CREATE TEMP VIEW brief AS SELECT 1;
----
ERROR 0A000 a temporary or recursive view is not supported

CREATE VIEW given AS SELECT $1;
----
ERROR 0A000 a parameter in a view is not supported

-- What a materialized view cannot do, it cannot do through a plain one.
CREATE VIEW lucky AS SELECT id, pg_sleep(0) FROM u;
CREATE MATERIALIZED VIEW luck AS TABLE lucky;
----
ERROR 0A000 pg_sleep() in a materialized view or a sink, where it would hold up every commit, is not supported

CREATE VIEW states AS SELECT name, state FROM weir.views;
SELECT * FROM states;
----
kept|running

CREATE MATERIALIZED VIEW watched AS TABLE states;
----
ERROR 0A000 a system view in a materialized view or a sink is not supported

-- A materialized view can be replaced under a plain view, if it keeps its columns.
CREATE VIEW shown AS SELECT * FROM kept;
CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT 1 AS other;
----
ERROR 42P16 cannot replace materialized view "kept": column 1 must remain "total" of type bigint, and new columns must follow the old

CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT total + 1 AS total FROM shown;
----
ERROR 42P16 cannot replace materialized view "kept": the new query reads "shown", and so would depend on itself

CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT total + 1 AS total, 5 AS more FROM summed;
REFRESH MATERIALIZED VIEW kept;
SELECT * FROM shown;
----
61

DROP VIEW summed;
----
ERROR 2BP01 cannot drop view "summed" because other objects depend on it

DROP TABLE u CASCADE;
----
NOTICE drop cascades to view "inner_view", view "summed", materialized view "kept", view "lucky", view "shown"

SHOW VIEWS;
----
states

-- Each use of a view counts all that it reads.
CREATE VIEW v0 AS SELECT 1 AS n;
CREATE VIEW v1 AS SELECT a.n FROM v0 a, v0 b, v0 c, v0 d, v0 e, v0 f;
CREATE VIEW v2 AS SELECT a.n FROM v1 a, v1 b, v1 c, v1 d, v1 e, v1 f;
CREATE VIEW v3 AS SELECT a.n FROM v2 a, v2 b, v2 c, v2 d, v2 e, v2 f;
CREATE VIEW v4 AS SELECT a.n FROM v3 a, v3 b, v3 c, v3 d, v3 e, v3 f;
----
ERROR 54001 statement reads more than 1000 relations and subqueries
