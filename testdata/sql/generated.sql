portable
CREATE TABLE items (price numeric, total numeric(6, 1) GENERATED ALWAYS AS (price / quantity) STORED, quantity int);
CREATE MATERIALIZED VIEW revenue AS SELECT sum(total) FROM items;
INSERT INTO items VALUES (10, DEFAULT, 3);
INSERT INTO items (quantity, price) SELECT 2, 5;
INSERT INTO items (price) VALUES (1);
UPDATE items SET quantity = quantity + 1, total = DEFAULT WHERE price = 5;
SELECT * FROM items ORDER BY price;
----
1|NULL|NULL
5|1.7|3
10|3.3|3

INSERT INTO items (price, quantity) VALUES (1, 1), (1, 0);
----
ERROR 22012 division by zero

SELECT * FROM revenue;
----
5.0

CREATE TABLE middle (a int, b int GENERATED ALWAYS AS (-a) STORED, c int);
INSERT INTO middle VALUES (1, 2);
----
ERROR 428C9 cannot write a value to generated column "b"
