CREATE TABLE people (id int PRIMARY KEY, home STRUCT<city text, zip int>, pets MAP(text, STRUCT<age int>[]));
INSERT INTO people VALUES (1, ROW('Oslo', 150), MAP {'cat': ARRAY[ROW(3), NULL]}), (2, NULL, NULL);
CREATE MATERIALIZED VIEW homes AS SELECT (home).city, (home).zip, count(*) FROM people GROUP BY 1, 2;

-- Fields go by their names. A view goes on with those that it had.
ALTER TABLE people ALTER home TYPE STRUCT<street text, zip int, city text>, ALTER pets TYPE MAP(text, STRUCT<name text, age int>[]);
INSERT INTO people VALUES (3, ROW('Main', 150, 'Oslo'), MAP {'dog': ARRAY[ROW('Rex', 1)]});
SELECT * FROM people;
----
1|(,150,Oslo)|{cat:{"(,3)",NULL}}
2|NULL|NULL
3|(Main,150,Oslo)|{dog:{"(Rex,1)"}}

SELECT * FROM homes;
----
NULL|NULL|1
Oslo|150|2

ALTER TABLE people ALTER home TYPE STRUCT<street text, zip int, city text, floor int>;
DELETE FROM people WHERE id = 2;
UPDATE people SET home = ROW('High', 1, 'Bergen', 2) WHERE id = 3;
SELECT * FROM homes;
----
Bergen|1|1
Oslo|150|1

ALTER TABLE people ALTER home TYPE STRUCT<city text>;
----
ERROR 2BP01 cannot change the type of column "home" of table "people", because materialized view "homes" reads it

DROP MATERIALIZED VIEW homes;

-- A field that is dropped stays lost, whatever takes its name.
ALTER TABLE people ALTER home TYPE STRUCT<city text>;
ALTER TABLE people ALTER home TYPE STRUCT<zip text, city text>;
SELECT id, home FROM people;
----
1|(,Oslo)
3|(,Bergen)

ALTER TABLE people ALTER home TYPE STRUCT<zip int, city text>;
----
ERROR 0A000 changing column "home" from struct<zip text, city text> to struct<zip integer, city text> is not supported

ALTER TABLE people ADD job STRUCT<title text> DEFAULT ROW('none');
ALTER TABLE people ALTER job DROP DEFAULT;
ALTER TABLE people ALTER job TYPE STRUCT<pay int, title text>;
SELECT id, job FROM people;
----
1|(,none)
3|(,none)

CREATE INDEX ON people (((job).pay));
ALTER TABLE people ALTER job TYPE STRUCT<pay int, title text, since date>;
----
ERROR 2BP01 cannot change the type of column "job" of table "people", because index "people_pay_idx" reads it

CREATE TABLE keyed (k STRUCT<a int> PRIMARY KEY);
ALTER TABLE keyed ALTER k TYPE STRUCT<a int, b int>;
----
ERROR 0A000 changing the type of column "k", by which stored rows are compared as part of the primary key, is not supported

-- A field can go if the views take only others from the column.
CREATE TABLE orders (id int PRIMARY KEY, lines MAP(text, STRUCT<n int, item STRUCT<sku text, note text>>[]));
INSERT INTO orders VALUES (1, MAP {'a': ARRAY[ROW(2, ROW('x', 'old'))]});
CREATE MATERIALIZED VIEW skus AS SELECT (lines['a'][1]).item.sku, count(*) FROM orders WHERE (lines['a'][1]).n > 0 GROUP BY 1;
CREATE MATERIALIZED VIEW items AS SELECT (lines['a'][1]).item::text FROM orders;
ALTER TABLE orders ALTER lines TYPE MAP(text, STRUCT<item STRUCT<sku text>, n int>[]);
----
ERROR 2BP01 cannot change the type of column "lines" of table "orders", because materialized view "items" reads it

DROP MATERIALIZED VIEW items;
ALTER TABLE orders ALTER lines TYPE MAP(text, STRUCT<item STRUCT<sku text>, n int>[]);
ALTER TABLE orders ALTER lines TYPE MAP(text, STRUCT<item STRUCT<sku text>>[]);
----
ERROR 2BP01 cannot change the type of column "lines" of table "orders", because materialized view "skus" reads it

ALTER TABLE orders ALTER lines TYPE MAP(text, STRUCT<item STRUCT<note int, sku text>, n int>[]);
INSERT INTO orders VALUES (2, MAP {'a': ARRAY[ROW(ROW(7, 'y'), 1)]}), (3, MAP {'a': ARRAY[ROW(ROW(8, 'x'), 1)]});
ALTER TABLE orders ALTER lines TYPE MAP(text, STRUCT<item STRUCT<sku text>, n int>[]);
DELETE FROM orders WHERE id = 1;
SELECT * FROM skus;
----
x|1
y|1
