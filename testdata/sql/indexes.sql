CREATE TABLE orders (id int PRIMARY KEY, customer int, placed date, note text);
INSERT INTO orders VALUES (1, 10, '2026-01-01', 'Red'), (2, 10, '2026-01-05', 'green'), (3, 20, NULL, 'RED'), (4, NULL, '2026-01-03', NULL);
CREATE INDEX by_customer ON orders (customer, placed DESC);
CREATE INDEX ON orders (lower(note)) INCLUDE (customer);
CREATE INDEX IF NOT EXISTS by_customer ON orders (note);
----
NOTICE index "by_customer" already exists, skipping

CREATE INDEX by_customer ON orders (note);
----
ERROR 42P07 index "by_customer" already exists

CREATE INDEX CONCURRENTLY by_day ON orders USING btree (placed NULLS FIRST, id + 1) INCLUDE (id) DISTRIBUTED BY (placed, id + 1);
SHOW INDEXES FROM orders;
----
by_customer|orders|customer, placed DESC|id, note|customer
by_day|orders|placed NULLS FIRST, id + 1|id|placed, id + 1
orders_lower_idx|orders|lower(note)|customer|lower(note)

SHOW CREATE INDEX orders_lower_idx;
----
public.orders_lower_idx|CREATE INDEX orders_lower_idx ON orders (lower(note)) INCLUDE (customer)

SELECT name, kind, state, backfilled_rows FROM weir.views;
----
by_customer|index|running|4
by_day|index|running|4
orders_lower_idx|index|running|4

-- An index follows every change, of its terms or of the other columns.
UPDATE orders SET customer = 20 WHERE id = 1;
UPDATE orders SET placed = '2026-01-06', note = 'red' WHERE customer = 10;
UPDATE orders SET id = 5 WHERE lower(note) IS NULL;
INSERT INTO orders VALUES (3, 30, '2026-01-02', 'blue'), (6, 30, '2026-01-09', 'blue');
DELETE FROM orders WHERE customer = 30 AND placed > '2026-01-02';
SELECT * FROM by_customer;
----
10|2026-01-06|2|red
20|2026-01-01|1|Red
30|2026-01-02|3|blue
NULL|2026-01-03|5|NULL

SELECT * FROM orders_lower_idx;
----
NULL|NULL
blue|30
red|10
red|20

SELECT * FROM by_day;
----
2026-01-01|2|1
2026-01-02|4|3
2026-01-03|6|5
2026-01-06|3|2

EXPLAIN SELECT id, placed FROM orders WHERE lower(note) = 'red';
----
Project (orders.id, orders.placed)
└─ Filter lower(orders.note) = 'red'
   └─ Scan orders (orders.id, orders.placed, orders.note) using orders_lower_idx at key ('red') with lookup

SELECT id, placed FROM orders WHERE lower(note) = 'red';
----
1|2026-01-01
2|2026-01-06

SELECT id FROM orders WHERE customer IN (10, 30, 10) AND placed <= '2026-01-06';
----
2
3

SELECT id FROM orders WHERE customer IS NULL;
----
5

REINDEX INDEX by_customer;
REINDEX TABLE CONCURRENTLY orders;
SELECT id FROM orders WHERE customer = 20;
----
1

REINDEX INDEX orders;
----
ERROR 42809 "orders" is a table, not an index

-- A view can have an index, and an index cannot be changed or built upon.
CREATE MATERIALIZED VIEW counts AS SELECT customer, count(*) AS n FROM orders GROUP BY customer;
REINDEX TABLE counts;
----
NOTICE materialized view "counts" has no indexes to reindex

CREATE INDEX ON counts (n);
INSERT INTO orders VALUES (7, 20, NULL, NULL);
SELECT customer FROM counts WHERE n = 2;
----
20

CREATE MATERIALIZED VIEW v AS SELECT * FROM by_customer;
----
ERROR 0A000 an index in a materialized view or a sink is not supported

CREATE INDEX ON by_customer (id);
----
ERROR 42809 index "by_customer" cannot have an index

DELETE FROM by_customer;
----
ERROR 42809 cannot change index "by_customer"

DROP TABLE by_customer;
----
ERROR 42809 "by_customer" is an index, not a table

-- An index neither blocks a DROP nor needs CASCADE.
DROP INDEX by_day;
DROP INDEX CONCURRENTLY IF EXISTS by_day;
----
NOTICE index "by_day" does not exist, skipping

DROP TABLE orders;
----
ERROR 2BP01 cannot drop table "orders" because other objects depend on it

DROP MATERIALIZED VIEW counts;
SHOW INDEXES;
----
by_customer|orders|customer, placed DESC|id, note|customer
orders_lower_idx|orders|lower(note)|customer|lower(note)

DROP TABLE orders;
SHOW INDEXES;

-- Rows without a key of their own stay apart, and a failing expression is NULL.
CREATE TABLE log (n int) APPEND ONLY;
CREATE INDEX tenths ON log (10 / n);
INSERT INTO log VALUES (5), (5), (0), (2);
SELECT n FROM log WHERE 10 / n = 2;
----
5
5

SELECT error_count FROM weir.views;
----
1
