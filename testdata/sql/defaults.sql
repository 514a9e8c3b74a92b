portable

CREATE TABLE t (
  id int PRIMARY KEY, size int NOT NULL DEFAULT 2 * 3, label varchar(4) DEFAULT 'none' NOT NULL,
  tags int[] DEFAULT ARRAY[1, 2], luck float8 DEFAULT random(), made timestamptz CONSTRAINT c DEFAULT now()
);
INSERT INTO t (id) SELECT generate_series(1, 50);
SELECT count(DISTINCT luck), count(DISTINCT made), min(size), min(label), min(tags) FROM t;
----
50|1|6|none|{1,2}

CREATE MATERIALIZED VIEW lucky AS SELECT id, luck FROM t;
SELECT count(*) FROM t JOIN lucky USING (id, luck);
----
50

TRUNCATE t;
SELECT count(*) FROM lucky;
----
0

INSERT INTO t VALUES (1, DEFAULT, 'one', NULL, DEFAULT), (2, 9, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO t VALUES (3);
INSERT INTO t (id, size) VALUES (4, NULL);
----
ERROR 23502 null value in column "size" of relation "t" violates not-null constraint

ALTER TABLE t ALTER size SET DEFAULT -1, ALTER COLUMN tags DROP DEFAULT;
UPDATE t SET size = DEFAULT, tags = DEFAULT WHERE id = 2;
SELECT id, size, label, tags, made <= now() FROM t;
----
1|6|one|NULL|t
2|-1|none|NULL|t
3|6|none|{1,2}|t

SELECT count(DISTINCT luck) FROM t;
----
3

CREATE TABLE wrong (a int DEFAULT 'x');
----
ERROR 22P02 invalid input syntax for type integer: "x"

CREATE TABLE wrong (a int DEFAULT true);
----
ERROR 42804 column "a" is of type integer but expression is of type boolean

CREATE TABLE wrong (a int DEFAULT (SELECT 1));
----
ERROR 0A000 a subquery in DEFAULT is not supported

CREATE TABLE wrong (a int DEFAULT 1 DEFAULT 2);
----
ERROR 42601 multiple default values specified for column "a"

CREATE TABLE wrong (a bigint DEFAULT count(*));
----
ERROR 42803 aggregate functions are not allowed in DEFAULT expressions

CREATE TABLE copied (n, "The Label") AS SELECT id, label, ARRAY[size] AS sizes, NULL AS nothing FROM t WHERE id < 3;
INSERT INTO copied VALUES (1, 'more');

SELECT * FROM copied;
----
1|more|NULL|NULL
1|one|{6}|NULL
2|none|{-1}|NULL

CREATE TABLE hollow AS TABLE copied WITH NO DATA;
SELECT count(*) FROM hollow;
----
0

CREATE TABLE copied AS SELECT 1;
----
ERROR 42P07 table "copied" already exists

CREATE TABLE twice AS SELECT 1 AS a, 2 AS a;
----
ERROR 42701 column "a" specified more than once

-- A table is made with all its rows, or not at all.
CREATE TABLE many AS SELECT 1 / (5000 - n) AS n FROM generate_series(1, 5000) n;
----
ERROR 22012 division by zero

SELECT * FROM many;
----
ERROR 42P01 relation "many" does not exist

CREATE TABLE many AS SELECT n FROM generate_series(1, 5000) n;
restart
DELETE FROM many WHERE n > 4000;
SELECT count(*), sum(n) FROM many;
----
4000|8002000

TRUNCATE many, copied, many;
SELECT (SELECT count(*) FROM many), count(*) FROM copied;
----
0|0

CREATE TABLE drawn (n int, x float8 DEFAULT random(), y float8 GENERATED ALWAYS AS (x + x) STORED);
INSERT INTO drawn (n) SELECT generate_series(1, 20);
SELECT count(DISTINCT x) FROM drawn WHERE y = 2 * x;
----
20

CREATE TABLE m (id int PRIMARY KEY, small smallint, ratio real, code varchar(2), amount numeric(4, 1), junk text);
INSERT INTO m VALUES (1, -7, 0.5, 'ab', 1.5, 'x'), (2, NULL, NULL, NULL, NULL, 'y');
CREATE MATERIALIZED VIEW ids AS SELECT count(*), sum(id) FROM m;
ALTER TABLE m ADD extra int NOT NULL DEFAULT 42, DROP junk, ADD COLUMN junk text;
ALTER TABLE m ALTER small TYPE bigint, ALTER ratio SET DATA TYPE float8, ALTER code TYPE varchar(5), ALTER amount TYPE numeric(9, 1);
INSERT INTO m VALUES (3, 5000000000, 0.1, 'abcde', 12345.6);
ALTER TABLE m ALTER small TYPE numeric, ALTER extra TYPE numeric, ALTER extra SET DEFAULT 0.5;
INSERT INTO m (id, small) VALUES (4, 0.25);
UPDATE m SET junk = 'new' WHERE id = 2;
ALTER TABLE m RENAME small TO big;
restart
SELECT * FROM m;
----
1|-7|0.5|ab|1.5|42|NULL
2|NULL|NULL|NULL|NULL|42|new
3|5000000000|0.1|abcde|12345.6|42|NULL
4|0.25|NULL|NULL|NULL|0.5|NULL

SELECT sum(big), sum(extra) FROM m;
----
4999999993.25|126.5

SELECT * FROM ids;
----
4|10

ALTER TABLE m ADD id int;
----
ERROR 42701 column "id" of relation "m" already exists

ALTER TABLE m DROP nothing;
----
ERROR 42703 column "nothing" named in ALTER does not exist

ALTER TABLE m RENAME big TO id;
----
ERROR 42701 column "id" specified more than once
