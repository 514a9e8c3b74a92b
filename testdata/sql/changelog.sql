CREATE TABLE stock (item text PRIMARY KEY, count int, note text);
INSERT INTO stock VALUES ('nail', 5, 'a');
CREATE MATERIALIZED VIEW history AS WITH c AS CHANGELOG FROM stock SELECT * FROM c;
CREATE MATERIALIZED VIEW counts AS WITH first AS (SELECT 1), c (what, n) AS CHANGELOG FROM public.stock SELECT what, n, changelog_op, _changelog_row_id AS id FROM c;
INSERT INTO stock VALUES ('bolt', 1, 'b');
UPDATE stock SET count = 4 WHERE item = 'nail';
UPDATE stock SET note = 'c' WHERE item = 'bolt';
DELETE FROM stock WHERE item = 'nail';
INSERT INTO stock VALUES ('bolt', 2, 'c');
SELECT _changelog_row_id, * FROM history ORDER BY 1;
----
1|nail|5|a|1
2|bolt|1|b|1
3|nail|5|a|4
4|nail|4|a|3
5|bolt|1|b|4
6|bolt|1|c|3
7|nail|4|a|2
8|bolt|1|c|4
9|bolt|2|c|3

-- An update counts even if it changes no column that is read.
SELECT * FROM counts ORDER BY id;
----
nail|5|1|1
bolt|1|1|2
nail|5|4|3
nail|4|3|4
bolt|1|4|5
bolt|1|3|6
nail|4|2|7
bolt|1|4|8
bolt|2|3|9

-- A filter sees the changes as rows, and so does not turn an update into an insert.
CREATE MATERIALIZED VIEW large AS WITH c AS CHANGELOG FROM stock SELECT item, changelog_op FROM c WHERE count > 2;
-- Two uses have the same numbers.
CREATE MATERIALIZED VIEW moves AS WITH c AS CHANGELOG FROM stock
SELECT old.item, new.count - old.count AS moved FROM c old JOIN c new ON new._changelog_row_id = old._changelog_row_id + 1 WHERE old.changelog_op = 4;
CREATE VIEW totals AS SELECT sum(count) FROM stock;
CREATE MATERIALIZED VIEW sums AS WITH c AS CHANGELOG FROM totals SELECT sum FROM c WHERE changelog_op IN (1, 3) AND sum = 9;
ALTER TABLE stock RENAME TO c;
ALTER TABLE c ADD COLUMN extra int;
UPDATE c SET count = 9;
SELECT * FROM large;
----
bolt|3

SELECT * FROM moves;
----
bolt|7

SELECT * FROM sums;
----
9

SHOW CREATE MATERIALIZED VIEW history;
----
public.history|CREATE MATERIALIZED VIEW history AS WITH c AS CHANGELOG FROM c SELECT * FROM c

-- It is append-only, and keeps a watermark.
CREATE TABLE ticks (at int, WATERMARK FOR at AS at) APPEND ONLY;
CREATE MATERIALIZED VIEW passed AS WITH c AS CHANGELOG FROM ticks SELECT * FROM c EMIT ON WINDOW CLOSE;
INSERT INTO ticks VALUES (1), (2);
SELECT * FROM passed;
----
1|1

-- Elsewhere the word is an alias.
WITH w AS (SELECT 1 AS one) SELECT NULL::timestamp with time zone, one AS changelog FROM w;
----
NULL|1

WITH changes AS CHANGELOG FROM c SELECT * FROM changes;
----
ERROR 0A000 AS CHANGELOG outside a materialized view or a sink is not supported

CREATE MATERIALIZED VIEW bad AS WITH changes AS CHANGELOG FROM (SELECT 1) SELECT * FROM changes;
----
ERROR 42601 syntax error at or near "("

CREATE MATERIALIZED VIEW bad AS WITH changes AS CHANGELOG FROM missing SELECT * FROM changes;
----
ERROR 42P01 relation "missing" does not exist

CREATE MATERIALIZED VIEW bad AS WITH changes (a, b, c) AS CHANGELOG FROM ticks SELECT * FROM changes;
----
ERROR 42P10 "changes" has 2 columns available but 3 columns specified
