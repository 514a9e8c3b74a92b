-- A row whose primary key is taken replaces the old row, and views see the old one go.
CREATE TABLE t (id int PRIMARY KEY, v text);
CREATE MATERIALIZED VIEW tally AS SELECT v, count(*), sum(id) FROM t GROUP BY v;
INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b');
INSERT INTO t VALUES (1, 'x'), (3, 'b'), (1, 'c');
SELECT * FROM tally;
----
a|1|2
b|1|3
c|1|1

-- Rows move into each other's places.
UPDATE t SET id = id + 1;
UPDATE t SET id = 6 - id;
SELECT * FROM t;
----
2|b
3|a
4|c

UPDATE t SET id = 4 WHERE v = 'b';
SELECT * FROM tally;
----
a|1|3
b|1|4

-- The whole row is replaced, also its omitted columns.
INSERT INTO t (id) VALUES (3);
SELECT * FROM tally;
----
NULL|1|3
b|1|4

-- The columns of a key do not run together.
CREATE TABLE pairs (v int, a text, b text, PRIMARY KEY (b, a));
INSERT INTO pairs VALUES (1, 'x', ''), (2, '', 'x'), (3, 'x', 'x'), (4, 'x', '');
SELECT * FROM pairs;
----
2|''|x
3|x|x
4|x|''

-- Equal values are one key, however they are written.
CREATE TABLE spellings (n numeric, f float8, i interval, v text, PRIMARY KEY (n, f, i));
CREATE MATERIALIZED VIEW spelt AS SELECT n::text, f::text, i::text, v FROM spellings;
INSERT INTO spellings VALUES (1.0, 0, '1 day', 'old');
INSERT INTO spellings VALUES (1.00, '-0', '24 hours', 'new');
SELECT * FROM spelt;
----
1.00|-0|24:00:00|new

UPDATE spellings SET n = 1;
SELECT * FROM spelt;
----
1|-0|24:00:00|new
