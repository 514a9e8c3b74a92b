portable

CREATE TABLE scores (id int PRIMARY KEY, score int);
CREATE TABLE page (size int, skip int);
INSERT INTO scores VALUES (1, 50), (2, 40), (3, 40), (4, 30), (5, 20);
INSERT INTO page VALUES (2, 0);
CREATE MATERIALIZED VIEW shown AS SELECT id FROM scores ORDER BY score DESC, id LIMIT (SELECT size FROM page) OFFSET (SELECT skip FROM page);
CREATE MATERIALIZED VIEW tied AS SELECT id FROM scores ORDER BY score DESC FETCH FIRST (SELECT coalesce(max(size), 0) FROM page) ROWS WITH TIES;
CREATE MATERIALIZED VIEW half AS SELECT id FROM scores ORDER BY id LIMIT (SELECT count(*) / 2 FROM scores);
SELECT * FROM shown;
----
1
2

SELECT * FROM tied;
----
1
2
3

SELECT * FROM half;
----
1
2

UPDATE page SET size = 1, skip = 3;
INSERT INTO scores VALUES (6, 45);
SELECT * FROM shown;
----
3

SELECT * FROM tied;
----
1

SELECT * FROM half;
----
1
2
3

DELETE FROM page;
SELECT * FROM shown;
----
1
2
3
4
5
6

SELECT * FROM tied;

SELECT id FROM scores ORDER BY id USING > OFFSET (SELECT 4);
----
2
1

SELECT id FROM scores ORDER BY id LIMIT (SELECT 9223372036854775807) OFFSET (SELECT 5);
----
6

SELECT id FROM scores ORDER BY id LIMIT (SELECT -1);
----
ERROR 2201W LIMIT must not be negative

SELECT id FROM scores ORDER BY id OFFSET (SELECT -1);
----
ERROR 2201X OFFSET must not be negative

SELECT id FROM scores ORDER BY id LIMIT (SELECT id FROM scores);
----
ERROR 21000 more than one row returned by a subquery used as an expression

SELECT id FROM scores ORDER BY id USING =;
----
ERROR 42809 operator = is not a valid ordering operator

-- The count can be a column of an enclosing query.
SELECT n, id FROM (VALUES (0), (1), (2)) v(n), LATERAL (SELECT id FROM scores ORDER BY id LIMIT n OFFSET n) s ORDER BY n, id;
----
1|2
2|3
2|4

-- A subquery sees each outer value as it is, though it equals another.
CREATE TABLE amounts (id int, x numeric, span interval, f float8);
INSERT INTO amounts VALUES (1, 1.0, '1 mon', 0), (2, 1.00, '30 days', '-0'), (3, NULL, NULL, NULL);
CREATE MATERIALIZED VIEW printed AS SELECT id, (SELECT max(x::text || '/' || s.id) FROM scores s WHERE s.id >= x) AS text FROM amounts;
SELECT * FROM printed;
----
1|1.0/6
2|1.00/6
3|NULL

SELECT id, (SELECT max(date '2024-02-01' + span * s.id) FROM scores s), (SELECT min(f::text || s.id) FROM scores s WHERE s.id > f) FROM amounts;
----
1|2024-08-01 00:00:00|01
2|2024-07-30 00:00:00|-01
3|NULL|NULL

SELECT id, y FROM amounts, LATERAL (SELECT x * s.id AS y FROM scores s WHERE s.id = x ORDER BY s.id LIMIT 1) l;
----
1|1.0
2|1.00

SELECT id FROM amounts WHERE EXISTS (SELECT FROM scores s GROUP BY s.id HAVING sum(scale(x)) > 1);
----
ERROR 42803 aggregate functions are not allowed in WHERE

DELETE FROM amounts WHERE id = 1;
SELECT * FROM printed;
----
2|1.00/6
3|NULL
