CREATE TABLE carts (id int, rate numeric, prices int[]);
INSERT INTO carts VALUES (1, 0.5, '{10,NULL,30}'), (2, NULL, '{4}'), (3, 2, NULL);

-- A lambda reads the row, enclosing queries and enclosing lambdas. Its parameters come first.
CREATE MATERIALIZED VIEW due AS SELECT id, array_transform(prices, |p| p * coalesce(rate, 1) + carts.id) AS due FROM carts;
SELECT * FROM due;
----
1|{6.0,NULL,16.0}
2|{6}
3|NULL

UPDATE carts SET rate = 3 WHERE id = 2;
SELECT * FROM due;
----
1|{6.0,NULL,16.0}
2|{14}
3|NULL

SELECT array_transform(prices, |id| id + 1) FROM carts WHERE id = 1;
----
{11,NULL,31}

SELECT array_transform(ARRAY[1, 2], |a| array_transform(prices, |b| a * b + id)) FROM carts WHERE id = 2;
----
{{6},{10}}

SELECT id, (SELECT max(array_transform(o.prices, |p| p + o.id + carts.id)) FROM carts o) FROM carts;
----
1|{12,NULL,32}
2|{13,NULL,33}
3|{14,NULL,34}

SELECT array_transform(ARRAY[1, 2], |n| n * sum(id)) FROM carts;
----
{6,12}

SELECT array_transform(ARRAY[1], |n| n + id) FROM carts GROUP BY rate;
----
ERROR 42803 column "carts.id" must appear in the GROUP BY clause or be used in an aggregate function

SELECT array_sum(array_transform(a, |n| cardinality(a))) FROM (SELECT array_agg(i) AS a FROM generate_series(1, 1500) i) big;
----
2250000

CREATE FUNCTION scaled(a int[], k int) RETURNS int[] RETURN array_transform(a, |n| n * k);
SELECT scaled(prices, id) FROM carts;
----
NULL
{10,NULL,30}
{8}

SELECT array_transform(prices, |p| (SELECT max(id) FROM carts WHERE id < p)) FROM carts;
----
ERROR 0A000 a subquery, or in a view now(), in a lambda is not supported

-- MAP(query) takes a key and a value from each row.
CREATE MATERIALIZED VIEW rates AS SELECT MAP(SELECT id, rate FROM carts) AS all;
SELECT id, MAP(SELECT o.id, 'x' FROM carts o WHERE o.id < carts.id) FROM carts;
----
1|{}
2|{1:x}
3|{1:x,2:x}

DELETE FROM carts WHERE id = 1;
SELECT map_filter("all", |k, v| k > n), MAP(VALUES ('a', 1))['a'] FROM rates, (VALUES (2)) v(n);
----
{3:2}|1

SELECT MAP(SELECT 1, id FROM carts);
----
ERROR 22023 map keys must be unique

SELECT MAP(SELECT 1);
----
ERROR 42601 the subquery of MAP must return two columns, a key and a value

CREATE TABLE map (n int);
INSERT INTO map (SELECT 1);

SELECT array_transform(a, |x| array_transform(a, |x| array_transform(a, |x| array_transform(a, |x|
  array_transform(a, |x| array_transform(a, |x| array_transform(a, |x| array_transform(a, |x| array_transform(a, |x| a[1])[1])[1])[1])[1])[1])[1])[1])[1])
FROM (SELECT ARRAY[1]) v(a);
----
ERROR 54001 lambdas are nested more than 8 deep
