-- The aggregates that PostgreSQL 15 lacks, over an input that retracts and one that does not.
CREATE TABLE ticks (id int PRIMARY KEY, at int, price numeric, venue text);
CREATE TABLE tape (id int, at int, price numeric, venue text) APPEND ONLY;

CREATE MATERIALIZED VIEW bars AS
SELECT first_value(price ORDER BY at) AS open, last_value(price ORDER BY at) AS close, arg_min(venue, price) AS cheap,
  arg_max(venue, price ORDER BY at DESC) AS dear, any_value(venue), approx_count_distinct(venue) AS venues,
  approx_percentile(0.5, 0.01) WITHIN GROUP (ORDER BY price) AS median, aggregate:cardinality(DISTINCT at) AS moments
FROM ticks;

CREATE MATERIALIZED VIEW tape_bars AS
SELECT first_value(price ORDER BY at) AS open, last_value(price ORDER BY at) AS close, arg_min(venue, price) AS cheap,
  arg_max(venue, price ORDER BY at DESC) AS dear, bit_and(at), bool_or(at > 45)
FROM tape;

SELECT * FROM bars;
----
NULL|NULL|NULL|NULL|NULL|0|NULL|NULL

INSERT INTO ticks VALUES (1, 30, 1.5, NULL), (2, 10, 4, 'x'), (3, 20, 9, 'y'), (4, 40, 9, 'z'), (5, 50, NULL, 'x');
INSERT INTO tape SELECT * FROM ticks;

SELECT * FROM bars;
----
4|NULL|x|z|x|3|4|5

SELECT * FROM tape_bars;
----
4|NULL|x|z|0|t

restart

DELETE FROM ticks WHERE venue = 'x';

SELECT * FROM bars;
----
9|9|y|z|y|2|9|3

SELECT first_value(price) FROM ticks;
----
ERROR 42809 first_value requires an ORDER BY among its arguments, or an OVER clause

-- A list that outgrows the limit on a value fails until it is small again.
CREATE TABLE pages (id int PRIMARY KEY, size int);
CREATE MATERIALIZED VIEW book AS SELECT length(string_agg(repeat('x', size), '')) FROM pages;
INSERT INTO pages VALUES (1, 9000000), (2, 8000000), (3, 1);

SELECT * FROM book;
----
NULL

SELECT string_agg(repeat('x', size), '') FROM pages;
----
ERROR 54000 the result of an aggregate is larger than 16 MiB

DELETE FROM pages WHERE id < 3;

SELECT * FROM book;
----
1
