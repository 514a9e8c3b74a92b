-- Several sinks and statements write one table, under its rule.
CREATE TABLE names (id int PRIMARY KEY, name text);
CREATE TABLE orders (customer int, amount int);
CREATE TABLE customers (id bigint PRIMARY KEY, name text, spent numeric, note text, shout AS upper(name)) ON CONFLICT DO UPDATE IF NOT NULL;
CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(spent) FROM customers;
INSERT INTO names VALUES (1, 'ann'), (2, 'bo');
CREATE SINK named INTO customers FROM names;
CREATE SINK spending INTO customers (spent, id) AS SELECT sum(amount), customer FROM orders GROUP BY 2;
INSERT INTO orders VALUES (1, 5), (3, 7), (NULL, 1);
INSERT INTO customers (id, note) VALUES (1, 'by hand');
INSERT INTO orders VALUES (1, 6);
UPDATE names SET name = 'anna' WHERE id = 1;
SELECT * FROM customers;
----
1|anna|11|by hand|ANNA
2|bo|NULL|NULL|BO
3|NULL|7|NULL|NULL

SELECT * FROM total;
----
3|18

SELECT name, error_count, error_sample FROM weir.views WHERE kind = 'sink';
----
named|0|NULL
spending|1|a row was dropped, because the table takes no null in column "id"

SELECT name, connector, state, row_count FROM weir.sinks;
----
named|table|running|2
spending|table|running|2

-- A key that passes from one row of the query to another stays, with what others wrote.
UPDATE names SET id = 3 - id;
DELETE FROM orders WHERE customer = 3;
SELECT * FROM customers;
----
1|bo|11|by hand|BO
2|anna|NULL|NULL|ANNA

-- The table can change under its sinks.
ALTER TABLE customers DROP COLUMN note, ADD COLUMN tier int NOT NULL DEFAULT 3;
ALTER TABLE customers RENAME COLUMN id TO number;

CREATE SCHEMA crm;
ALTER TABLE customers SET SCHEMA crm;
INSERT INTO orders VALUES (4, 1);
SELECT * FROM crm.customers;
----
1|bo|11|BO|3
2|anna|NULL|ANNA|3
4|NULL|1|NULL|3

SHOW CREATE SINK named;
----
public.named|CREATE SINK named INTO crm.customers FROM names

ALTER TABLE crm.customers DROP COLUMN spent;
----
ERROR 2BP01 cannot drop column "spent" of table "crm.customers", because materialized view "total" reads it

ALTER TABLE crm.customers ALTER COLUMN tier DROP DEFAULT;
----
ERROR 23502 sink "named" does not write column "tier" of table "crm.customers", which is NOT NULL and has no DEFAULT

ALTER TABLE crm.customers ADD COLUMN seen timestamptz DEFAULT now();
----
ERROR 0A000 changing or adding a DEFAULT that is not constant for column "seen", which sink "named" does not write, is not supported

-- Cycles.
CREATE SINK bad INTO names AS SELECT id + 1, name FROM names;
----
ERROR 42P16 sink "bad" would form a cycle: the changes of table "names" reach its query

CREATE SINK bad INTO orders AS SELECT count, sum FROM total;
----
ERROR 42P16 the query of sink "bad" can change or take back a row, but table "orders" has no primary key

CREATE MATERIALIZED VIEW extra AS SELECT id, name FROM names WHERE id > 100;
CREATE SINK extras INTO crm.customers FROM extra;
CREATE OR REPLACE MATERIALIZED VIEW extra AS SELECT number::int AS id, name FROM crm.customers;
----
ERROR 42P16 materialized view "extra" would form a cycle: the changes of materialized view "extra" reach its query

-- A rebuilt view sends the difference.
CREATE OR REPLACE MATERIALIZED VIEW extra AS SELECT id, name || '!' AS name FROM names WHERE id = 1;
SELECT number, name FROM crm.customers;
----
1|bo!
2|anna
4|NULL

-- The rows of a dropped sink stay.
DROP SINK named;
INSERT INTO names VALUES (9, 'unseen');
INSERT INTO orders VALUES (4, 1);
SELECT number, name, spent FROM crm.customers;
----
1|bo!|11
2|anna|NULL
4|NULL|2

DROP TABLE orders CASCADE;
----
NOTICE drop cascades to sink "spending"

DROP TABLE crm.customers;
----
ERROR 2BP01 cannot drop table "crm.customers" because other objects depend on it

DROP TABLE crm.customers CASCADE;
----
NOTICE drop cascades to materialized view "total", sink "extras"

SHOW SINKS;

-- A table without a key takes only inserts, and gives each its own id.
CREATE TABLE log (id int NOT NULL, name varchar(6), origin text DEFAULT 'sink', at AS proctime());
CREATE SINK bad INTO log FROM names;
----
ERROR 42P16 the query of sink "bad" can change or take back a row, but table "log" has no primary key

CREATE SINK once INTO log FROM names WITH (type = 'append-only', force_append_only = 'true');
CREATE SINK again INTO log (id) AS WITH c AS CHANGELOG FROM names SELECT id FROM c WHERE changelog_op = 3;
CREATE SINK constant INTO log AS VALUES (0, 'zero'), (NULL, 'none');
BEGIN;
UPDATE names SET name = 'nine' WHERE id = 9;
DELETE FROM names WHERE id = 1;
INSERT INTO log VALUES (9, 'nine', 'hand');
COMMIT;
DELETE FROM log WHERE name = 'unseen';
SELECT * FROM log;
----
0|zero|sink|2000-01-01 00:00:00+00
1|bo|sink|2000-01-01 00:00:00+00
2|anna|sink|2000-01-01 00:00:00+00
9|NULL|sink|2000-01-01 00:00:00+00
9|nine|hand|2000-01-01 00:00:00+00
9|nine|sink|2000-01-01 00:00:00+00

-- A generated key, and a table with a watermark.
CREATE TABLE letters (name text, initial text AS left(name, 1) PRIMARY KEY);
CREATE SINK lettered INTO letters AS SELECT name FROM names;
UPDATE names SET name = 'ten' WHERE id = 9;
SELECT * FROM letters;
----
anna|a
ten|t

CREATE TABLE timed (at int, WATERMARK FOR at AS at) APPEND ONLY;
CREATE SINK timing INTO timed AS SELECT id FROM names WITH (force_append_only = on);
----
NOTICE rows that reach table "timed" below its watermark are refused as late, also while the sink catches up

INSERT INTO names VALUES (3, 'late');
SELECT * FROM timed;
----
2
9

SELECT source, reason FROM weir.dead_letters;
----
timed|late: at is 3, and the watermark was 9

CREATE SINK bad INTO timed AS SELECT id FROM names;
----
ERROR 42P16 the query of sink "bad" can change or take back a row, but table "timed" is APPEND ONLY

CREATE SINK bad INTO letters AS SELECT name FROM names WITH (type = 'append-only');
----
ERROR 42P16 the query of sink "bad" can change or take back a row, but it is declared append-only

CREATE SINK bad INTO extra FROM names;
----
ERROR 42809 cannot change materialized view "extra"

CREATE SINK bad INTO names (name) AS SELECT 'x';
----
ERROR 42P16 sink "bad" must write column "id", which the primary key of table "names" needs

CREATE SINK bad INTO log (name) AS SELECT 'x';
----
ERROR 23502 sink "bad" does not write column "id" of table "log", which is NOT NULL and has no DEFAULT

CREATE SINK bad INTO log (id, id) AS SELECT 1, 2;
----
ERROR 42701 column "id" specified more than once

CREATE SINK bad INTO log (id, at) AS SELECT 1, NULL;
----
ERROR 428C9 cannot write a value to generated column "at"

CREATE SINK bad INTO log (id, name) AS SELECT 1;
----
ERROR 42601 the query gives 1 columns for 2 of table "log"

CREATE SINK bad INTO timed AS SELECT 1, 2;
----
ERROR 42601 the query gives 2 columns for 1 of table "timed"

CREATE SINK bad INTO timed AS SELECT true;
----
ERROR 42804 column "at" is of type integer but expression is of type boolean

CREATE SINK bad INTO timed AS SELECT 1 WITH (type = 'debezium');
----
ERROR 22023 invalid value "debezium" for option "type"

CREATE SINK bad INTO timed AS SELECT 1 WITH (type = 'upsert', force_append_only = true);
----
ERROR 22023 option "force_append_only" contradicts type = 'upsert'

CREATE SINK bad INTO timed AS SELECT 1 WITH (connector = 'blackhole');
----
ERROR 22023 invalid value "blackhole" for option "connector"

CREATE SINK bad INTO letters AS SELECT name FROM names WITH (primary_key = 'name');
----
ERROR 22023 option "primary_key" must list the primary key of table "letters"

CREATE SINK bad INTO letters AS SELECT max(name) FROM names WITH (snapshot = false);
----
ERROR 0A000 snapshot = false for a sink into a table, unless its query only filters and computes from one table or materialized view, is not supported

-- Defaults that are not constant, constraints, and a sink of later changes only.
CREATE TABLE audit (
  id int PRIMARY KEY, name text CHECK (name <> 'banned'), size int NOT NULL AS nullif(length(name), 1),
  at timestamptz NOT NULL DEFAULT now(), luck float8 DEFAULT random()
);
CREATE SINK auditing INTO audit AS SELECT id, name FROM names WITH (snapshot = false, primary_key = 'id', type = 'retract');
clock 2026-01-01 00:00:00+00
INSERT INTO names VALUES (20, 'x'), (21, 'one'), (22, 'banned'), (23, 'two'), (24, 'three');
UPDATE names SET name = 'banned' WHERE id = 23;
DELETE FROM names WHERE id IN (2, 23);
SELECT id, name, size, at, (SELECT count(DISTINCT luck) FROM audit) FROM audit;
----
21|one|3|2026-01-01 00:00:00+00|2
24|three|5|2026-01-01 00:00:00+00|2

SELECT kind, error_count FROM weir.views WHERE name = 'audit';
----
table|3

ALTER TABLE audit ALTER COLUMN luck SET DEFAULT 2 * random();
----
ERROR 0A000 changing or adding a DEFAULT that is not constant for column "luck", which sink "auditing" does not write, is not supported

DROP SINK auditing;
CREATE SINK keeping INTO audit AS SELECT id, name FROM names WHERE id = 21 WITH (ignore_delete = true);
DELETE FROM names;
SELECT id FROM audit;
----
21
24
