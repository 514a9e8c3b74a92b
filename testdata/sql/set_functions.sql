portable

SELECT * FROM generate_series(1, 7, 3) ORDER BY 1;
----
1
4
7

SELECT generate_series(3, 1, -1), generate_series(1, 2) ORDER BY 1;
----
1|NULL
2|2
3|1

SELECT * FROM generate_series(9223372036854775806, 9223372036854775807);
----
9223372036854775806
9223372036854775807

SELECT * FROM generate_series(1, NULL);

SELECT * FROM generate_series(1, 2, 0);
----
ERROR 22023 step size cannot equal zero

SELECT * FROM generate_series(0.5, 2, 0.75);
----
0.5
1.25
2.00

SELECT * FROM generate_series(1, 'NaN'::numeric);
----
ERROR 22023 a series cannot start or stop at NaN or infinity

SELECT * FROM generate_series('2026-01-31'::timestamp, '2026-04-01', '1 month');
----
2026-01-31 00:00:00
2026-02-28 00:00:00
2026-03-28 00:00:00

SELECT * FROM generate_series('a'::text, 'b');
----
ERROR 42883 function generate_series(text, unknown) does not exist

SELECT * FROM generate_series(1, 9000000000000000000) LIMIT 0;

SELECT * FROM unnest(ARRAY['a', NULL], ARRAY[1, 2, 3]) WITH ORDINALITY AS u(letter, number);
----
NULL|2|2
NULL|3|3
a|1|1

SELECT unnest(ARRAY[[1, 2], [3, 4]]), generate_series(1, generate_series(1, 2));
----
1|1
2|1
2|2

SELECT * FROM ROWS FROM (abs(-4), generate_series(1, 2));
----
4|1
NULL|2

SELECT n FROM abs(-4) n;
----
4

SELECT 1 WHERE generate_series(1, 2) = 1;
----
ERROR 0A000 set-returning functions are not allowed in WHERE

CREATE TABLE posts (id int PRIMARY KEY, tags text[], copies int);
INSERT INTO posts VALUES (1, '{a,b}', 2), (2, '{}', 0), (3, NULL, NULL), (4, '{b}', 1);
CREATE MATERIALIZED VIEW by_tag AS SELECT unnest(tags) AS tag, count(*) FROM posts GROUP BY 1;
CREATE MATERIALIZED VIEW tagged AS SELECT id, tag, place FROM posts LEFT JOIN unnest(tags) WITH ORDINALITY AS t(tag, place) ON true;
CREATE MATERIALIZED VIEW copied AS SELECT id, n FROM posts, generate_series(1, copies) n;
CREATE MATERIALIZED VIEW mentions AS SELECT id, (SELECT count(*) FROM unnest(tags) t WHERE t = 'b') FROM posts;

SELECT * FROM tagged;
----
1|a|1
1|b|2
2|NULL|NULL
3|NULL|NULL
4|b|1

UPDATE posts SET tags = tags || 'b'::text, copies = 3 - copies;

SELECT * FROM by_tag;
----
a|1
b|6

SELECT * FROM tagged;
----
1|a|1
1|b|2
1|b|3
2|b|1
3|b|1
4|b|1
4|b|2

SELECT * FROM copied;
----
1|1
2|1
2|2
2|3
4|1
4|2

SELECT * FROM mentions;
----
1|2
2|1
3|1
4|2

SELECT generate_series(0, 10, 'NaN'::numeric);
----
ERROR 22023 step size cannot be NaN or infinity

SELECT generate_series(0, -10, '-Infinity'::numeric);
----
ERROR 22023 step size cannot be NaN or infinity
