CREATE SCHEMA shop;
CREATE SCHEMA "Old, Shop";
CREATE SCHEMA shop;
----
ERROR 42P06 schema "shop" already exists

CREATE SCHEMA IF NOT EXISTS shop;
----
NOTICE schema "shop" already exists, skipping

CREATE SCHEMA weir;
----
ERROR 42939 unacceptable schema name "weir"

CREATE SCHEMA pg_mine;
----
ERROR 42939 unacceptable schema name "pg_mine"

CREATE TABLE weir.t (a int);
----
ERROR 42501 system schema "weir" cannot be changed

CREATE TABLE nowhere.t (a int);
----
ERROR 3F000 schema "nowhere" does not exist

SHOW SCHEMAS;
----
Old, Shop
public
shop
weir

SHOW SCHEMAS ILIKE '%SHOP';
----
Old, Shop
shop

CREATE TABLE shop.t (id int PRIMARY KEY, n int);
CREATE TABLE "Old, Shop".t (id int PRIMARY KEY, n int);
INSERT INTO shop.t VALUES (1, 10), (2, 20);
INSERT INTO dev."Old, Shop".t VALUES (1, 1);
SELECT * FROM t;
----
ERROR 42P01 relation "t" does not exist

-- Relations of one name are told apart by their schemas.
CREATE MATERIALIZED VIEW grown AS SELECT shop.t.n - "Old, Shop".t.n AS growth FROM shop.t JOIN "Old, Shop".t USING (id);
SELECT * FROM grown;
----
9

SELECT shop.t.* FROM shop.t WHERE NOT EXISTS (SELECT FROM "Old, Shop".t WHERE "Old, Shop".t.id = shop.t.id);
----
2|20

SELECT t.n FROM shop.t, "Old, Shop".t;
----
ERROR 42P09 table reference "t" is ambiguous

SELECT 1 FROM shop.t, shop.t;
----
ERROR 42712 table name "t" specified more than once

SHOW search_path;
----
"$user", public

SET search_path = missing, shop, 'Old, Shop', public;
SHOW search_path;
----
missing, shop, "Old, Shop", public

SELECT current_schema(), current_schemas(false), current_schemas(true), current_schemas(NULL), count(*) FROM t;
----
shop|{shop,"Old, Shop",public}|{pg_catalog,shop,"Old, Shop",public}|NULL|2

SHOW TABLES;
----
Old, Shop.t
t

SHOW TABLES FROM "Old, Shop" LIKE '_';
----
t

SHOW TABLES FROM missing;
----
ERROR 3F000 schema "missing" does not exist

-- What is created goes in the first schema, and its SQL says what its names found.
CREATE FUNCTION label(int) RETURNS text RETURN 'shop';
CREATE FUNCTION public.label(int) RETURNS text RETURN 'public';
CREATE VIEW labelled AS SELECT t.id, label(id) FROM t;
CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t;
CREATE INDEX by_n ON t (n);
SHOW CREATE VIEW labelled;
----
shop.labelled|CREATE VIEW shop.labelled AS SELECT t.id, label(id) FROM shop.t

SHOW FUNCTIONS;
----
label|integer|text|sql
shop.label|integer|text|sql

SET search_path = '';
SELECT current_schema(), current_schemas(false);
----
NULL|{}

CREATE TABLE lost (a int);
----
ERROR 3F000 no schema has been selected to create in

RESET search_path;
SELECT *, label(1), shop.label(1) FROM shop.labelled;
----
1|shop|public|shop
2|shop|public|shop

SELECT schema, name, definition FROM weir.views;
----
public|grown|CREATE MATERIALIZED VIEW grown AS SELECT shop.t.n - "Old, Shop".t.n AS growth FROM shop.t JOIN "Old, Shop".t USING (id)
shop|by_n|CREATE INDEX by_n ON shop.t (n)
shop|total|CREATE MATERIALIZED VIEW shop.total AS SELECT sum(n) FROM shop.t

CREATE SCHEMA root;
CREATE TABLE mine (a int);
SELECT current_schema(), count(*) FROM root.mine;
----
root|0

DROP SCHEMA root;
----
ERROR 2BP01 cannot drop schema "root" because other objects depend on it

DROP SCHEMA IF EXISTS root, missing CASCADE;
----
NOTICE schema "missing" does not exist, skipping
NOTICE drop cascades to table "root.mine"

-- An index follows its relation, and so do the definitions that name it.
ALTER TABLE shop.t SET SCHEMA "Old, Shop";
----
ERROR 42P07 table "Old, Shop.t" already exists

ALTER INDEX shop.by_n SET SCHEMA public;
----
ERROR 42809 cannot change the schema of index "by_n"

ALTER TABLE shop.t RENAME TO stock;
ALTER TABLE shop.stock SET SCHEMA public;
ALTER FUNCTION shop.label SET SCHEMA public;
----
ERROR 42723 function label(integer) already exists

ALTER SCHEMA shop RENAME TO public;
----
ERROR 42P06 schema "public" already exists

ALTER SCHEMA shop RENAME TO store;
INSERT INTO stock VALUES (3, 30);
restart
SELECT schema, name, definition FROM weir.views;
----
public|by_n|CREATE INDEX by_n ON public.stock (n)
public|grown|CREATE MATERIALIZED VIEW grown AS SELECT public.stock.n - "Old, Shop".t.n AS growth FROM public.stock JOIN "Old, Shop".t USING (id)
store|total|CREATE MATERIALIZED VIEW store.total AS SELECT sum(n) FROM public.stock

SELECT *, store.label(1) FROM store.total;
----
60|shop

SELECT * FROM store.labelled;
----
1|shop
2|shop
3|shop

COMMENT ON SCHEMA store IS 'where we sell';
COMMENT ON TABLE stock IS $$what's left$$;
COMMENT ON COLUMN stock.n IS 'how many';
COMMENT ON COLUMN dev.store.total.sum IS 'of all';
COMMENT ON MATERIALIZED VIEW store.total IS 'one row';
COMMENT ON VIEW store.labelled IS 'gone soon';
COMMENT ON VIEW store.labelled IS NULL;
COMMENT ON INDEX by_n IS 'for reports';
COMMENT ON FUNCTION store.label(int) IS 'a constant';
COMMENT ON COLUMN stock.nothing IS '';
----
ERROR 42703 column "nothing" named in COMMENT does not exist

COMMENT ON VIEW stock IS '';
----
ERROR 42809 "stock" is a table, not a view

COMMENT ON COLUMN weir.views.name IS '';
----
ERROR 42501 system schema "weir" cannot be changed

COMMENT ON ROLE root IS '';
----
ERROR 0A000 COMMENT ON ROLE is not supported

CREATE OR REPLACE MATERIALIZED VIEW store.total AS SELECT sum(n + 1) FROM stock;
ALTER TABLE stock ADD COLUMN note text DEFAULT 'none';
restart
DESCRIBE stock;
----
id|integer|primary key|''
n|integer|''|how many
note|text|default 'none'|''
''|table|''|what's left

SELECT * FROM weir.comments;
----
column|public|stock|n|how many
column|store|total|sum|of all
function|store|label(integer)|NULL|a constant
index|public|by_n|NULL|for reports
materialized view|store|total|NULL|one row
schema|store|NULL|NULL|where we sell
table|public|stock|NULL|what's left

DROP SCHEMA store, "Old, Shop" CASCADE;
----
NOTICE drop cascades to table "Old, Shop.t", view "store.labelled", materialized view "store.total", materialized view "grown"

SHOW FUNCTIONS;
----
label|integer|text|sql

DROP SCHEMA public CASCADE;
----
NOTICE drop cascades to table "stock"

restart
SHOW SCHEMAS;
----
weir

CREATE SCHEMA public;
CREATE TABLE stock (a int);
