CREATE TABLE sales (id int PRIMARY KEY, shop text, amount int);
INSERT INTO sales VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 5), (4, 'c', 100);
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;
CREATE MATERIALIZED VIEW overall AS SELECT count(*) AS shops, sum(total) AS total, min(total) AS least FROM totals;
CREATE INDEX by_total ON totals (total);
CREATE SINK drain FROM totals WITH (connector = 'blackhole');

REFRESH MATERIALIZED VIEW totals;
REFRESH MATERIALIZED VIEW CONCURRENTLY overall WITH DATA;
INSERT INTO sales VALUES (5, 'b', 1);
SELECT * FROM overall;
----
3|136|6

-- A new query may add columns. Dependants and indexes follow it.
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total, count(*) AS n FROM sales WHERE amount BETWEEN 5 AND 99 GROUP BY shop;
SHOW CREATE MATERIALIZED VIEW totals;
----
public.totals|CREATE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total, count(*) AS n FROM sales WHERE amount BETWEEN 5 AND 99 GROUP BY shop

SELECT * FROM overall;
----
2|35|5

EXPLAIN SELECT * FROM totals WHERE total = 5;
----
Filter totals.total = 5
└─ Scan totals (totals.shop, totals.total, totals.n) using by_total at key (5) with lookup

SELECT * FROM totals WHERE total = 5;
----
b|5|1

SELECT row_count FROM weir.sinks;
----
2

ALTER MATERIALIZED VIEW totals AS SELECT shop, sum(amount * 2) AS total, count(*) AS n FROM sales GROUP BY shop;
SHOW CREATE MATERIALIZED VIEW totals;
----
public.totals|CREATE MATERIALIZED VIEW totals AS SELECT shop, sum(amount * 2) AS total, count(*) AS n FROM sales GROUP BY shop

DELETE FROM sales WHERE id = 1;
SELECT * FROM overall;
----
3|252|12

SELECT * FROM by_total;
----
12|b
200|c
40|a

-- What dependants have stored must stay valid.
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;
----
ERROR 42P16 cannot replace materialized view "totals": column 3 must remain "n" of type bigint, and new columns must follow the old

CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, avg(amount) AS total, count(*) AS n FROM sales GROUP BY shop;
----
ERROR 42P16 cannot replace materialized view "totals": column 2 must remain "total" of type bigint, and new columns must follow the old

CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total, count(*) AS n FROM sales GROUP BY shop, id;
----
ERROR 42P16 cannot replace materialized view "totals": the new query identifies its rows by other columns, so the keys that its dependants have stored would change

CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT * FROM totals;
----
ERROR 42P16 cannot replace materialized view "totals": the new query reads "totals", and so would depend on itself

CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 'a' AS shop, shops AS total, shops AS n FROM overall;
----
ERROR 42P16 cannot replace materialized view "totals": the new query reads "overall", and so would depend on itself

SELECT * FROM overall;
----
3|252|12

-- A view that nothing reads may become anything, even a reader of a younger one.
CREATE MATERIALIZED VIEW large AS SELECT amount FROM sales WHERE amount > 5;
CREATE OR REPLACE MATERIALIZED VIEW overall (x) AS SELECT amount::text FROM large;
SELECT * FROM overall;
----
100
20

-- New columns move a hidden key.
CREATE OR REPLACE MATERIALIZED VIEW large AS SELECT amount, shop FROM sales WHERE amount < 50;
UPDATE sales SET amount = 7 WHERE id = 3;
SELECT * FROM overall;
----
1
20
7

-- A dependant of an append-only view cannot take a row back, though an index can.
CREATE TABLE events (n int) APPEND ONLY;
INSERT INTO events VALUES (1), (2), (3);
CREATE MATERIALIZED VIEW chosen AS SELECT n FROM events WHERE n > 1;
CREATE INDEX ON chosen (n);
ALTER MATERIALIZED VIEW chosen AS SELECT n FROM events WHERE n > 2;
CREATE MATERIALIZED VIEW lowest AS SELECT min(n) FROM chosen;
ALTER MATERIALIZED VIEW chosen AS SELECT n FROM events WHERE n < 3;
----
ERROR 42P16 materialized view "chosen": its dependants rely on its being append-only, and the new contents lack or change some of its rows

ALTER MATERIALIZED VIEW chosen AS SELECT n FROM events WHERE n < (SELECT max(id) FROM sales);
----
ERROR 42P16 cannot replace materialized view "chosen": its dependants rely on its being append-only, and the new query takes rows back

SELECT * FROM lowest;
----
3

ALTER MATERIALIZED VIEW chosen AS SELECT n FROM events;
SELECT * FROM lowest;
----
1

SELECT * FROM chosen_n_idx;
----
1
2
3

ALTER MATERIALIZED VIEW chosen CANCEL;
----
NOTICE materialized view "chosen" is not being rebuilt

ALTER MATERIALIZED VIEW missing AS SELECT 1;
----
ERROR 42P01 relation "missing" does not exist

CREATE OR REPLACE MATERIALIZED VIEW sales AS SELECT 1;
----
ERROR 42809 "sales" is a table, not a materialized view

REFRESH MATERIALIZED VIEW sales;
----
ERROR 42809 "sales" is a table, not a materialized view

REFRESH MATERIALIZED VIEW totals WITH NO DATA;
----
ERROR 0A000 WITH NO DATA is not supported

PAUSE;
REFRESH MATERIALIZED VIEW totals;
----
ERROR 55000 cannot build materialized view "totals": the database is paused

RESUME;
SELECT name, state FROM weir.views;
----
by_total|running
chosen_n_idx|running
chosen|running
drain|running
large|running
lowest|running
overall|running
totals|running
