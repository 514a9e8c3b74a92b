CREATE TABLE prices (item text, shop int, price int, PRIMARY KEY (item, shop));
CREATE TABLE sales (id int PRIMARY KEY, item text, shop int, paid int);
INSERT INTO prices VALUES ('tea', 1, 3), ('tea', 2, 4), ('jam', 1, 5);
INSERT INTO sales VALUES (1, 'tea', 1, 3), (2, 'oil', 1, 9), (3, NULL, 1, 0);

-- The rows that are there already see the whole of the right side.
CREATE MATERIALIZED VIEW by_key AS SELECT id, price FROM sales LEFT JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() USING (item, shop);
CREATE MATERIALIZED VIEW by_prefix AS SELECT id, p.shop FROM sales s JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() AS p ON p.item = s.item AND p.price > s.paid;
CREATE MATERIALIZED VIEW no_key AS SELECT id, what FROM sales, public.prices FOR SYSTEM_TIME AS OF PROCTIME() p (what) WHERE price < paid;
SELECT * FROM by_key;
----
1|3
2|NULL
3|NULL

-- Changes to the right side reach only later rows.
UPDATE prices SET price = price * 10;
INSERT INTO prices VALUES ('oil', 1, 7);
INSERT INTO sales VALUES (4, 'tea', 1, 3);
restart
SELECT * FROM by_key;
----
1|3
2|NULL
3|NULL
4|30

SELECT * FROM by_prefix;
----
1|2
4|1
4|2

SELECT * FROM no_key;
----
2|jam
2|tea
2|tea

-- A transaction's rows see all its writes, in whichever order it made them.
BEGIN;
INSERT INTO sales VALUES (5, 'rye', 2, 1);
INSERT INTO prices VALUES ('rye', 2, 2);
COMMIT;

-- A delete takes back what was emitted, and an update looks up anew.
DELETE FROM prices WHERE item = 'tea';
DELETE FROM sales WHERE id = 1;
UPDATE sales SET paid = 8 WHERE id = 2;
SELECT * FROM by_key;
----
2|7
3|NULL
4|30
5|2

SELECT * FROM by_prefix;
----
4|1
4|2
5|2

SELECT * FROM no_key;
----
2|oil
2|rye

-- A query has only the present.
SELECT id, price FROM sales JOIN prices FOR SYSTEM_TIME AS OF PROCTIME() USING (item, shop);
----
2|7
5|2

ALTER TABLE prices RENAME TO tariff;
SELECT definition FROM weir.views WHERE name = 'by_key';
----
CREATE MATERIALIZED VIEW by_key AS SELECT id, price FROM sales LEFT JOIN tariff FOR SYSTEM_TIME AS OF PROCTIME() USING (item, shop)

-- An append-only left side stays so, and keeps its watermark.
CREATE TABLE scans (item text, at int, WATERMARK FOR at AS at) APPEND ONLY;
CREATE MATERIALIZED VIEW cheapest AS SELECT item, min(price) AS price FROM tariff GROUP BY item;
CREATE MATERIALIZED VIEW takings AS SELECT at / 10 AS slot, sum(price) FROM scans s
JOIN cheapest c FOR SYSTEM_TIME AS OF PROCTIME() ON c.item = s.item GROUP BY 1 EMIT ON WINDOW CLOSE;
INSERT INTO scans VALUES ('oil', 1), ('rye', 2);
UPDATE tariff SET price = 100;
INSERT INTO scans VALUES ('oil', 3), ('oil', 11);
SELECT * FROM takings;
----
0|109
