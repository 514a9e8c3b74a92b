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

-- An update counts even if it changes no column that is read.
SELECT * FROM counts ORDER BY id;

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

SELECT * FROM moves;

SELECT * FROM sums;

SHOW CREATE MATERIALIZED VIEW history;

-- It is append-only, and keeps a watermark.
CREATE TABLE ticks (at int, WATERMARK FOR at AS at) APPEND ONLY;
CREATE MATERIALIZED VIEW passed AS WITH c AS CHANGELOG FROM ticks SELECT * FROM c EMIT ON WINDOW CLOSE;
INSERT INTO ticks VALUES (1), (2);
SELECT * FROM passed;

-- Elsewhere the word is an alias.
WITH w AS (SELECT 1 AS one) SELECT NULL::timestamp with time zone, one AS changelog FROM w;

WITH changes AS CHANGELOG FROM c SELECT * FROM changes;

CREATE MATERIALIZED VIEW bad AS WITH changes AS CHANGELOG FROM (SELECT 1) SELECT * FROM changes;

CREATE MATERIALIZED VIEW bad AS WITH changes AS CHANGELOG FROM missing SELECT * FROM changes;

CREATE MATERIALIZED VIEW bad AS WITH changes (a, b, c) AS CHANGELOG FROM ticks SELECT * FROM changes;
