-- RETURNING, UPDATE with FROM, DELETE with USING, lists of columns and ON CONFLICT.
portable

CREATE TABLE items (id int PRIMARY KEY, price int, label varchar(5), twice int GENERATED ALWAYS AS (price * 2) STORED);
CREATE TABLE changes (id int, delta int);
CREATE MATERIALIZED VIEW worth AS SELECT sum(price) AS price, (SELECT sum(delta) FROM changes) AS delta FROM items;
INSERT INTO items (label, id, price) VALUES ('one', 1, 9.6) RETURNING *, 'x', id + price AS total;
----
1|10|one|20|x|11

INSERT INTO items AS i (id, price) SELECT n, n * 10 FROM generate_series(2, 4) n RETURNING i.id > 1, (SELECT count(*) FROM items);
----
t|1
t|1
t|1

INSERT INTO changes VALUES (1, 5), (1, 5), (2, 7), (9, 1) RETURNING 0;
----
0
0
0
0

UPDATE items SET price = price + 1 WHERE id = 1 RETURNING price, twice, items;
----
11|22|(1,11,one,22)

DELETE FROM items WHERE id = 4 RETURNING items.*;
----
4|40|NULL|80

DELETE FROM items WHERE id = 4 RETURNING id;

-- A failure in RETURNING fails the write.
DELETE FROM items RETURNING 1 / (id - 3);
----
ERROR 22012 division by zero

DELETE FROM items RETURNING count(*);
----
ERROR 42803 aggregate functions are not allowed in RETURNING

DELETE FROM items RETURNING generate_series(1, 2);
----
ERROR 0A000 set-returning functions are not allowed in RETURNING

SELECT count(*) FROM items;
----
3

-- A row that matches twice changes once.
UPDATE items SET price = price + delta FROM changes c WHERE c.id = items.id AND c.id = 1 RETURNING *;
----
1|16|one|32|1|5

UPDATE changes SET delta = delta + a.price FROM items a, items b WHERE a.id = changes.id AND b.id >= a.id;
UPDATE items i SET label = v.label FROM (VALUES (2, 'two'), (3, 'three')) v (id, label) JOIN items j USING (id)
WHERE i.id = v.id AND j.price > (SELECT min(price) FROM items);
SELECT * FROM items;
----
1|16|one|32
2|20|two|40
3|30|three|60

SELECT * FROM changes;
----
1|21
1|21
2|27
9|1

UPDATE items SET price = 0 FROM items;
----
ERROR 42712 table name "items" specified more than once

UPDATE items SET price = id FROM changes;
----
ERROR 42702 column reference "id" is ambiguous

DELETE FROM changes USING items WHERE items.id >= changes.id AND delta > 25 AND label = 'three' RETURNING changes.id, items.id;
----
2|3

DELETE FROM changes a USING changes b WHERE a.id = b.id AND a.id = 1;
SELECT * FROM changes;
----
9|1

UPDATE items SET (price, label) = (id, DEFAULT) WHERE id = 1;
UPDATE items SET (label, price) = (SELECT count(*), sum(delta) FROM changes WHERE changes.id > items.id), (id) = ROW(id + 10) WHERE id = 2;
UPDATE items SET (price, label) = (SELECT 1, 'none' WHERE false) WHERE id = 3 RETURNING *;
----
3|NULL|NULL|NULL

UPDATE items SET (price, label) = (SELECT id, label FROM items);
----
ERROR 21000 more than one row returned by a subquery used as an expression

UPDATE items SET (price, label) = (1, 'a', 2);
----
ERROR 42601 number of columns does not match number of values

UPDATE items SET (price, label) = (SELECT 1);
----
ERROR 42601 number of columns does not match number of values

UPDATE items SET (price, price) = (1, 2);
----
ERROR 42601 multiple assignments to same column "price"

UPDATE items SET (price, label) = 1;
----
ERROR 0A000 assigning anything but a row or a subquery to a list of columns is not supported

SELECT * FROM items;
----
12|1|1|2
1|1|NULL|2
3|NULL|NULL|NULL

INSERT INTO items VALUES (1, 70, 'new') ON CONFLICT (id) DO UPDATE SET label = excluded.label, price = excluded.price RETURNING *;
----
1|70|new|140

INSERT INTO items VALUES (1, 70, 'new') ON CONFLICT (price) DO NOTHING;
----
ERROR 42P10 there is no unique or exclusion constraint matching the ON CONFLICT specification

INSERT INTO changes VALUES (9, 1) ON CONFLICT DO NOTHING;
SELECT * FROM worth;
----
71|2
