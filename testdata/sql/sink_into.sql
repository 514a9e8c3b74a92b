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

SELECT * FROM total;

SELECT name, error_count, last_error FROM weir.views WHERE kind = 'sink';

SELECT name, connector, state, row_count FROM weir.sinks;

-- A key that passes from one row of the query to another stays, with what others wrote.
UPDATE names SET id = 3 - id;
DELETE FROM orders WHERE customer = 3;
SELECT * FROM customers;

-- The table can change under its sinks.
ALTER TABLE customers DROP COLUMN note, ADD COLUMN tier int NOT NULL DEFAULT 3;
ALTER TABLE customers RENAME COLUMN spent TO paid;
CREATE SCHEMA crm;
ALTER TABLE customers SET SCHEMA crm;
INSERT INTO orders VALUES (4, 1);
SELECT * FROM crm.customers;

SHOW CREATE SINK named;

ALTER TABLE crm.customers DROP COLUMN paid;

ALTER TABLE crm.customers ALTER COLUMN tier DROP DEFAULT;

ALTER TABLE crm.customers ADD COLUMN seen timestamptz DEFAULT now();

-- Cycles.
CREATE SINK bad INTO names AS SELECT id + 1, name FROM names;

CREATE SINK bad INTO orders AS SELECT count, sum FROM total;

CREATE MATERIALIZED VIEW extra AS SELECT id, name FROM names WHERE id > 100;
CREATE SINK extras INTO crm.customers FROM extra;
CREATE OR REPLACE MATERIALIZED VIEW extra AS SELECT id::int, name FROM crm.customers;

-- A rebuilt view sends the difference.
CREATE OR REPLACE MATERIALIZED VIEW extra AS SELECT id, name || '!' AS name FROM names WHERE id = 1;
SELECT id, name FROM crm.customers;

-- The rows of a dropped sink stay.
DROP SINK named;
INSERT INTO names VALUES (9, 'unseen');
INSERT INTO orders VALUES (4, 1);
SELECT id, name, paid FROM crm.customers;

DROP TABLE orders CASCADE;

DROP TABLE crm.customers;

DROP TABLE crm.customers CASCADE;

SHOW SINKS;

-- A table without a key takes only inserts, and gives each its own id.
CREATE TABLE log (id int NOT NULL, name varchar(6), origin text DEFAULT 'sink', at AS proctime());
CREATE SINK bad INTO log FROM names;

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

-- A generated key, and a table with a watermark.
CREATE TABLE letters (name text, initial text AS left(name, 1) PRIMARY KEY);
CREATE SINK lettered INTO letters AS SELECT name FROM names;
UPDATE names SET name = 'ten' WHERE id = 9;
SELECT * FROM letters;

CREATE TABLE timed (at int, WATERMARK FOR at AS at) APPEND ONLY;
CREATE SINK timing INTO timed AS SELECT id FROM names WITH (force_append_only = on);

INSERT INTO names VALUES (3, 'late');
SELECT * FROM timed;

SELECT source, reason FROM weir.dead_letters;

CREATE SINK bad INTO timed AS SELECT id FROM names;

CREATE SINK bad INTO letters AS SELECT name FROM names WITH (type = 'append-only');

CREATE SINK bad INTO extra FROM names;

CREATE SINK bad INTO names (name) AS SELECT 'x';

CREATE SINK bad INTO log (name) AS SELECT 'x';

CREATE SINK bad INTO log (id, id) AS SELECT 1, 2;

CREATE SINK bad INTO log (id, at) AS SELECT 1, NULL;

CREATE SINK bad INTO log (id, name) AS SELECT 1;

CREATE SINK bad INTO timed AS SELECT 1, 2;

CREATE SINK bad INTO timed AS SELECT true;

CREATE SINK bad INTO timed AS SELECT 1 WITH (type = 'debezium');

CREATE SINK bad INTO timed AS SELECT 1 WITH (type = 'upsert', force_append_only = true);

CREATE SINK bad INTO timed AS SELECT 1 WITH (connector = 'blackhole');
