CREATE TABLE web (id int, price int, url text);
CREATE TABLE shop (till int, price numeric, id bigint);
INSERT INTO web VALUES (1, 10, 'a'), (2, 20, 'b'), (2, 20, 'c');
INSERT INTO shop VALUES (7, 20, 2), (7, 30.5, 3);

-- Columns are matched by name, in the order of the left query or of the list.
CREATE MATERIALIZED VIEW sales AS SELECT * FROM web UNION ALL CORRESPONDING SELECT * FROM shop;
SELECT * FROM sales;
----
1|10
2|20
2|20
2|20
3|30.5

SELECT * FROM web UNION CORRESPONDING BY (price, "id") TABLE shop ORDER BY price DESC;
----
30.5|3
20|2
10|1

SELECT * FROM web EXCEPT ALL CORRESPONDING BY (id) (TABLE shop);
----
1
2

SELECT 9 AS id UNION TABLE web INTERSECT DISTINCT CORRESPONDING BY (id) TABLE shop;
----
2
9

SELECT * FROM web UNION CORRESPONDING TABLE shop UNION CORRESPONDING SELECT NULL AS price, 0 AS other ORDER BY 1;
----
10
20
30.5
NULL

SELECT 1 AS a, generate_series(1, 2) AS b UNION ALL CORRESPONDING SELECT 3 AS a;
----
1
1
3

DELETE FROM web WHERE id = 2;
ALTER TABLE shop RENAME TO store;
SELECT * FROM sales;
----
1|10
2|20
3|30.5

SHOW CREATE MATERIALIZED VIEW sales;
----
public.sales|CREATE MATERIALIZED VIEW sales AS SELECT * FROM web UNION ALL CORRESPONDING SELECT * FROM store

SELECT * FROM web UNION CORRESPONDING SELECT 1 AS other;
----
ERROR 42601 the queries of UNION CORRESPONDING have no column name in common

SELECT * FROM web UNION CORRESPONDING BY (url) TABLE store;
----
ERROR 42703 column "url" of CORRESPONDING BY is not in both queries

SELECT * FROM web UNION CORRESPONDING BY (id, id) TABLE store;
----
ERROR 42701 column "id" specified more than once

SELECT * FROM web UNION CORRESPONDING BY (id + 1) TABLE store;
----
ERROR 42601 syntax error at or near "+"

SELECT * FROM web UNION CORRESPONDING BY () TABLE store;
----
ERROR 42601 syntax error at or near ")"

SELECT * FROM web UNION CORRESPONDING SELECT 1 AS id, 2 AS id;
----
ERROR 42702 column "id" of CORRESPONDING is ambiguous

SELECT 1 AS corresponding;
----
1
