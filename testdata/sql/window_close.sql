CREATE TABLE sales (shop text, at timestamp, amount int, WATERMARK FOR at AS at - interval '10 minutes') APPEND ONLY;
CREATE TABLE visits (shop text, at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
CREATE MATERIALIZED VIEW open_hours AS
  SELECT shop, window_start, sum(amount), count(DISTINCT amount) FROM TUMBLE(sales, at, '1 hour') GROUP BY 1, 2;
CREATE MATERIALIZED VIEW hours AS
  SELECT shop, window_start, window_end, sum(amount) FROM TUMBLE(sales, at, '1 hour') GROUP BY 1, 2, 3 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW hops EMIT ON WINDOW CLOSE AS
  SELECT window_end, sum(amount) FROM HOP(sales, at, '30 minutes', '1 hour') GROUP BY 1;
CREATE MATERIALIZED VIEW best AS
  SELECT DISTINCT ON (window_end) window_end, shop FROM hours ORDER BY window_end, sum DESC EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW running AS
  SELECT amount, sum(amount) OVER (PARTITION BY shop ORDER BY at) FROM sales EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW following AS
  SELECT amount, lead(amount) OVER (PARTITION BY shop ORDER BY at) FROM sales EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW soon AS
  SELECT amount, count(*) OVER (ORDER BY at RANGE BETWEEN CURRENT ROW AND '30 minutes' FOLLOWING) FROM sales EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW unvisited AS
  SELECT s.window_start, s.amount FROM TUMBLE(sales, at, '1 hour') s LEFT JOIN TUMBLE(visits, at, '1 hour') v USING (shop, window_start)
  WHERE v.at IS NULL EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW everything AS
  SELECT date_trunc('hour', at), count(*) FROM (SELECT at FROM sales UNION ALL SELECT at FROM visits) GROUP BY 1 EMIT ON WINDOW CLOSE;
CREATE SINK totals AS SELECT window_start, count(*) FROM TUMBLE(sales, at, '1 hour') GROUP BY 1 EMIT ON WINDOW CLOSE WITH (connector = 'blackhole');

INSERT INTO sales VALUES ('a', '2026-03-01 08:10', 1), ('b', '2026-03-01 08:40', 2), ('a', '2026-03-01 09:09:59', 4);
SELECT count(*) FROM hours;
----
0

SELECT * FROM hops;
----
2026-03-01 08:30:00|1

SELECT * FROM running ORDER BY 1;
----
1|1
2|2

SELECT * FROM soon ORDER BY 1;
----
1|2

SELECT count(*) FROM following;
----
0

-- The watermark reaches the end of the first hour, after one more row for it.
INSERT INTO sales VALUES ('a', '2026-03-01 08:59:59', 8), ('b', '2026-03-01 09:10', 16);
SELECT * FROM hours ORDER BY 1, 2;
----
a|2026-03-01 08:00:00|2026-03-01 09:00:00|9
b|2026-03-01 08:00:00|2026-03-01 09:00:00|2

SELECT * FROM best;
----
2026-03-01 09:00:00|a

SELECT * FROM following ORDER BY 1;
----
1|8

SELECT row_count FROM weir.sinks;
----
1

-- A join and a union wait for their slower input.
SELECT count(*) FROM unvisited;
----
0

SELECT count(*) FROM everything;
----
0

INSERT INTO visits VALUES ('a', '2026-03-01 08:30'), ('a', '2026-03-01 09:00');
SELECT * FROM unvisited;
----
2026-03-01 08:00:00|2

SELECT * FROM everything;
----
2026-03-01 08:00:00|4

restart
INSERT INTO sales VALUES ('a', '2026-03-01 08:30', 32), ('a', '2026-03-01 09:30', 64), ('b', '2026-03-01 12:00', 128);
SELECT * FROM open_hours ORDER BY 1, 2;
----
a|2026-03-01 08:00:00|9|2
a|2026-03-01 09:00:00|68|2
b|2026-03-01 08:00:00|2|1
b|2026-03-01 09:00:00|16|1
b|2026-03-01 12:00:00|128|1

SELECT * FROM hours ORDER BY 1, 2;
----
a|2026-03-01 08:00:00|2026-03-01 09:00:00|9
a|2026-03-01 09:00:00|2026-03-01 10:00:00|68
b|2026-03-01 08:00:00|2026-03-01 09:00:00|2
b|2026-03-01 09:00:00|2026-03-01 10:00:00|16

SELECT * FROM hops ORDER BY 1;
----
2026-03-01 08:30:00|1
2026-03-01 09:00:00|11
2026-03-01 09:30:00|30
2026-03-01 10:00:00|84
2026-03-01 10:30:00|64

SELECT * FROM best ORDER BY 1;
----
2026-03-01 09:00:00|a
2026-03-01 10:00:00|a

SELECT * FROM running ORDER BY 1;
----
1|1
2|2
4|13
8|9
16|18
64|77

SELECT * FROM following ORDER BY 1;
----
1|8
2|16
4|64
8|4

SELECT * FROM soon ORDER BY 1;
----
1|2
2|4
4|3
8|3
16|2
64|1

-- A new view gets the watermark once it has read all the rows, over a table or a view.
CREATE MATERIALIZED VIEW afterwards AS SELECT window_start, sum(sum) FROM open_hours GROUP BY 1 EMIT ON WINDOW CLOSE;
SELECT * FROM afterwards ORDER BY 1;
----
2026-03-01 08:00:00|11
2026-03-01 09:00:00|84

-- Closed windows cannot be opened again.
REFRESH MATERIALIZED VIEW open_hours;
----
ERROR 42P16 cannot replace materialized view "open_hours": its dependants have closed windows by its watermark, and cannot open them again

DROP MATERIALIZED VIEW afterwards;
CREATE MATERIALIZED VIEW copied AS SELECT * FROM open_hours;
REFRESH MATERIALIZED VIEW open_hours;
SELECT count(*) FROM copied;
----
5

CREATE MATERIALIZED VIEW bad AS SELECT amount FROM sales EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: no column that it uses has a watermark

CREATE MATERIALIZED VIEW bad AS SELECT shop, max(at) FROM sales GROUP BY shop EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: it aggregates without grouping by a column that has a watermark

CREATE MATERIALIZED VIEW bad AS SELECT extract(hour FROM at), count(*) FROM sales GROUP BY 1 EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: it aggregates without grouping by a column that has a watermark

CREATE MATERIALIZED VIEW bad AS SELECT at FROM sales ORDER BY amount LIMIT 1 EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: it picks the first rows without partitioning by a column that has a watermark

CREATE MATERIALIZED VIEW bad AS SELECT at, rank() OVER (ORDER BY at DESC) FROM sales EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: a window function is neither partitioned by a column that has a watermark, nor ordered by one, ascending, with a frame that ends

CREATE MATERIALIZED VIEW bad AS SELECT at FROM sales WHERE at > now() EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: it compares with now() or a subquery, which can take back a row of any age

CREATE MATERIALIZED VIEW bad AS SELECT at FROM sales FULL JOIN visits USING (at) EMIT ON WINDOW CLOSE;
----
ERROR 0A000 EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: its full join neither equates nor bounds by each other two columns that have watermarks, or keeps no such column in every row
