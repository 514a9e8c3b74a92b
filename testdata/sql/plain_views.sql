portable

CREATE TABLE items (id int PRIMARY KEY, kind text, price int);
INSERT INTO items VALUES (1, 'nut', 5), (2, 'bolt', 20), (3, 'nut', 30);
CREATE VIEW dear AS SELECT * FROM items WHERE price > 10;
CREATE VIEW totals (what, total) AS SELECT kind, sum(price) FROM dear GROUP BY kind;
CREATE MATERIALIZED VIEW shares AS SELECT d.id, 100 * price / total AS share FROM dear d JOIN totals ON what = kind;
INSERT INTO items VALUES (4, 'nut', 90);
SELECT * FROM totals;
----
bolt|20
nut|120

SELECT * FROM shares;
----
2|100
3|25
4|75

SELECT a.id, b.n FROM dear a, dear b (n) WHERE a.id < b.n;
----
2|3
2|4
3|4

SELECT id FROM items WHERE price < ALL (SELECT price FROM dear WHERE dear.kind = items.kind);
----
1

-- A view sees neither the WITH queries nor the columns of the query that uses it.
WITH items AS (SELECT 0 AS id) SELECT count(*) FROM dear, items;
----
3

CREATE VIEW wrong AS SELECT nothing FROM items;
----
ERROR 42703 column "nothing" does not exist

CREATE VIEW wrong AS SELECT id, id FROM items;
----
ERROR 42701 column "id" specified more than once

CREATE VIEW dear AS SELECT 1;
----
ERROR 42P07 view "dear" already exists

-- It may do what only a query can.
CREATE VIEW cheapest AS SELECT id, now() > '1999-01-01' AS lately, random() < 2 AS sure FROM items ORDER BY price LIMIT 2;
SELECT * FROM cheapest;
----
1|t|t
2|t|t

-- Its meaning outlasts new names and new columns.
CREATE TABLE parts (id int, weight int);
INSERT INTO parts VALUES (1, 7), (2, 8);
CREATE VIEW heavy AS SELECT id FROM items WHERE EXISTS (SELECT 1 FROM parts WHERE weight > price);
CREATE VIEW starred AS SELECT * FROM items NATURAL JOIN parts;
ALTER TABLE parts ADD COLUMN price int DEFAULT 0;
ALTER TABLE parts RENAME TO pieces;
CREATE TABLE parts (other text);
SELECT * FROM starred;
----
1|nut|5|7
2|bolt|20|8

SELECT * FROM heavy;
----
1

ALTER VIEW heavy RENAME TO weighty;
ALTER TABLE weighty RENAME TO laden;
SELECT * FROM laden;
----
1

CREATE VIEW base AS SELECT 1 AS a;
CREATE VIEW top AS SELECT * FROM base;
CREATE OR REPLACE VIEW base AS SELECT id AS a, kind FROM items WHERE id < 3;
SELECT * FROM top;
----
1
2

CREATE OR REPLACE VIEW base AS SELECT 1 AS a;
----
ERROR 42P16 cannot replace view "base": column 2 must remain "kind" of type text, and new columns must follow the old

CREATE OR REPLACE VIEW base AS SELECT 'x' AS a, 'y' AS kind;
----
ERROR 42P16 cannot replace view "base": column 1 must remain "a" of type integer, and new columns must follow the old

CREATE OR REPLACE VIEW items AS SELECT 1;
----
ERROR 42809 "items" is a table, not a view

DROP VIEW base;
----
ERROR 2BP01 cannot drop view "base" because other objects depend on it

DROP VIEW items;
----
ERROR 42809 "items" is a table, not a view

DROP TABLE pieces;
----
ERROR 2BP01 cannot drop table "pieces" because other objects depend on it

DROP VIEW top, base;
SELECT * FROM top;
----
ERROR 42P01 relation "top" does not exist
