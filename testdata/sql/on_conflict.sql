portable

CREATE TABLE stock (sku text, site int, n int NOT NULL CHECK (n >= 0), note text DEFAULT 'new', twice int GENERATED ALWAYS AS (2 * n) STORED,
  PRIMARY KEY (sku, site), CONSTRAINT small CHECK (twice < 1000 OR note = 'bulk'));
CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM stock;
INSERT INTO stock VALUES ('a', 1, 1), ('b', 2, 2);

INSERT INTO stock VALUES ('a', 1, 9), ('a', 2, 3), ('a', 2, 4) ON CONFLICT DO NOTHING RETURNING *;
----
a|2|3|new|6

INSERT INTO stock AS s VALUES ('a', 1, 10), ('c', 1, 5) ON CONFLICT (site, sku) DO UPDATE SET n = s.n + excluded.n, note = 'added';
INSERT INTO stock SELECT sku, site, 4 FROM stock ON CONFLICT ON CONSTRAINT stock_pkey DO UPDATE SET (n, note) = (excluded.n, NULL) WHERE stock.n < 3 RETURNING sku, n;
----
b|4

INSERT INTO stock VALUES ('c', 1, 0) ON CONFLICT (sku, site) DO UPDATE SET n = (SELECT max(n) + stock.n FROM stock o), note = DEFAULT;
SELECT * FROM stock;
----
a|1|11|added|22
a|2|3|new|6
b|2|4|NULL|8
c|1|16|new|32

SELECT * FROM total;
----
34

INSERT INTO stock VALUES ('a', 1, 1), ('a', 1, 2) ON CONFLICT (sku, site) DO UPDATE SET n = stock.n + 1;
----
ERROR 21000 ON CONFLICT DO UPDATE command cannot affect row a second time

INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku, site) DO UPDATE SET n = n + 1;
----
ERROR 42702 column reference "n" is ambiguous

INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku) DO NOTHING;
----
ERROR 42P10 there is no unique or exclusion constraint matching the ON CONFLICT specification

INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT DO UPDATE SET n = 1;
----
ERROR 42601 ON CONFLICT DO UPDATE requires inference specification or constraint name

INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku, site) DO UPDATE SET n = NULL;
----
ERROR 23502 null value in column "n" of relation "stock" violates not-null constraint

INSERT INTO stock VALUES (NULL, 1, 1) ON CONFLICT DO NOTHING;
----
ERROR 23502 null value in column "sku" of relation "stock" violates not-null constraint

-- A transaction's own rows conflict too.
BEGIN;
INSERT INTO stock VALUES ('d', 1, 1) ON CONFLICT (sku, site) DO UPDATE SET n = stock.n + 1;
INSERT INTO stock VALUES ('d', 1, 1) ON CONFLICT (sku, site) DO UPDATE SET n = stock.n + 1;
COMMIT;
SELECT n FROM stock WHERE sku = 'd';
----
2

-- CHECK holds for every way of writing, and passes NULL.
INSERT INTO stock VALUES ('e', 1, 1), ('e', 2, -1);
----
ERROR 23514 new row for relation "stock" violates check constraint "stock_n_check"

INSERT INTO stock VALUES ('e', 1, 500);
----
ERROR 23514 new row for relation "stock" violates check constraint "small"

INSERT INTO stock VALUES ('e', 1, 500, 'bulk'), ('e', 2, 500, NULL);
UPDATE stock SET n = n - 3;
----
ERROR 23514 new row for relation "stock" violates check constraint "stock_n_check"

UPDATE stock SET n = -1 WHERE sku = 'none';
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku, site) DO UPDATE SET n = -1;
----
ERROR 23514 new row for relation "stock" violates check constraint "stock_n_check"

ALTER TABLE stock RENAME note TO remark;
ALTER TABLE stock ADD extra int;
UPDATE stock SET remark = 'x' WHERE sku = 'e';
----
ERROR 23514 new row for relation "stock" violates check constraint "small"

SELECT * FROM total;
----
1036

CREATE TABLE bad (a int CHECK (a));
----
ERROR 42804 argument of CHECK must be type boolean, not type integer

CREATE TABLE bad (a int CHECK (a > (SELECT 1)));
----
ERROR 0A000 a CHECK that depends on more than its row is not supported
