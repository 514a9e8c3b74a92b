portable
CREATE TABLE items (id int PRIMARY KEY, kind text, price int);
CREATE TABLE limits (name text PRIMARY KEY, value int);
CREATE MATERIALIZED VIEW dear AS SELECT id FROM items WHERE price > (SELECT value FROM limits WHERE name = 'dear');
CREATE MATERIALIZED VIEW big_kinds AS SELECT kind FROM items GROUP BY kind HAVING sum(price) >= (SELECT sum(price) / 2 FROM items);
INSERT INTO items VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 40), (4, 'b', NULL);

-- A subquery with no row is NULL.
SELECT * FROM dear;
INSERT INTO limits VALUES ('dear', 15), ('other', 0);
SELECT * FROM dear;
----
2
3

-- The bound moves either way.
UPDATE limits SET value = 20;
SELECT * FROM dear;
----
3

UPDATE limits SET value = 5;
SELECT * FROM dear;
----
1
2
3

SELECT * FROM big_kinds;
----
b

-- A write's subquery sees the table as it was.
UPDATE items SET price = price + 30 WHERE price < (SELECT avg(price) FROM items);
SELECT * FROM big_kinds;
----
a

DELETE FROM limits WHERE value = (SELECT min(value) FROM limits);
SELECT * FROM dear;

-- A query may use its subqueries in any way, and checks their rows as it runs.
SELECT id FROM items WHERE price - (SELECT price FROM items ORDER BY id LIMIT 1) > 5;
----
2

SELECT id FROM items WHERE (SELECT value FROM limits) IS NULL AND id < (SELECT max(id) FROM items WHERE price = (SELECT min(price) FROM items));
----
1
2

SELECT id FROM items WHERE price > (SELECT price FROM items);
----
ERROR 21000 more than one row returned by a subquery used as an expression
