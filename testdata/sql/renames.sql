CREATE TABLE t (id int PRIMARY KEY, t text, twice int AS t.id * 2);
CREATE TABLE other (id int PRIMARY KEY, t text);
INSERT INTO t VALUES (1, 't');
INSERT INTO other VALUES (1, 'other');
CREATE MATERIALIZED VIEW plain AS SELECT t.id, t, 't' AS literal /* t */ FROM public.t WHERE t.twice > 0;
CREATE MATERIALIZED VIEW shadowed AS WITH t AS (SELECT x.id FROM t x) SELECT t.id FROM t;
CREATE MATERIALIZED VIEW captured AS WITH u AS (SELECT * FROM other) SELECT t.t, u.t AS v FROM t JOIN u USING (id);
CREATE INDEX ON t (lower(t.t));
CREATE SINK drain FROM t WITH (connector = 'blackhole');

ALTER TABLE t RENAME TO u;
SHOW CREATE TABLE u;
----
public.u|CREATE TABLE u (id INT PRIMARY KEY, t TEXT, twice INT AS u.id * 2)

SELECT name, definition FROM weir.views;
----
captured|CREATE MATERIALIZED VIEW captured AS WITH u AS (SELECT * FROM other) SELECT t.t, u.t AS v FROM public.u AS t JOIN u USING (id)
drain|CREATE SINK drain FROM u WITH (connector = 'blackhole')
plain|CREATE MATERIALIZED VIEW plain AS SELECT u.id, t, 't' AS literal /* t */ FROM public.u WHERE u.twice > 0
shadowed|CREATE MATERIALIZED VIEW shadowed AS WITH t AS (SELECT x.id FROM u x) SELECT t.id FROM t
t_lower_idx|CREATE INDEX t_lower_idx ON u (lower(u.t))

SELECT * FROM t;
----
ERROR 42P01 relation "t" does not exist

INSERT INTO u VALUES (2, 'u');
SELECT * FROM plain;
----
1|t|t
2|u|t

-- Dependants stay with the relation, not with its name.
ALTER TABLE u SWAP WITH other;
SELECT * FROM u;
----
1|other

SHOW CREATE MATERIALIZED VIEW captured;
----
public.captured|CREATE MATERIALIZED VIEW captured AS WITH u AS (SELECT * FROM u AS other) SELECT t.t, u.t AS v FROM public.other AS t JOIN u USING (id)

DELETE FROM other WHERE id = 2;
SELECT * FROM plain;
----
1|t|t

ALTER MATERIALIZED VIEW plain SWAP WITH shadowed;
SELECT * FROM plain;
----
1

ALTER INDEX t_lower_idx RENAME TO "Lower Case";
SHOW CREATE INDEX "Lower Case";
----
public.Lower Case|CREATE INDEX "Lower Case" ON other (lower(other.t))

ALTER SINK drain RENAME TO "select";
SHOW CREATE SINK "select";
----
public.select|CREATE SINK "select" FROM other WITH (connector = 'blackhole')

ALTER MATERIALIZED VIEW captured RENAME TO caught;
REFRESH MATERIALIZED VIEW caught;
SELECT * FROM caught;
----
t|other

ALTER TABLE u RENAME TO other;
----
ERROR 42P07 table "other" already exists

ALTER TABLE u RENAME TO u;
----
ERROR 42P07 table "u" already exists

ALTER TABLE u SWAP WITH u;
----
ERROR 22023 cannot swap table "u" with itself

ALTER TABLE u SWAP WITH caught;
----
ERROR 42809 "caught" is a materialized view, not a table

ALTER TABLE caught RENAME TO free;

ALTER TABLE missing RENAME TO free;
----
ERROR 42P01 relation "missing" does not exist

ALTER TABLE IF EXISTS missing RENAME TO free;
----
NOTICE table "missing" does not exist, skipping

ALTER TABLE u RENAME CONSTRAINT id TO key;
----
ERROR 0A000 RENAME CONSTRAINT is not supported

PAUSE;
ALTER TABLE u RENAME TO t;
RESUME;
SHOW TABLES;
----
other
t
