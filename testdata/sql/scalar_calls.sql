portable

SELECT 'abc' SIMILAR TO '%(b|d)%', 'a%' NOT SIMILAR TO 'a#%' ESCAPE '#', substring('foobar' SIMILAR '%#"o_b#"%' ESCAPE '#'), substring('foobar' FROM 'o(.)b');
----
t|f|oob|o

SELECT overlay('Txxxxas' PLACING 'hom' FROM 2 FOR 4), trim(BOTH '\x00'::bytea FROM '\x006100'::bytea), 'ab' ^@ 'a', 'b' COLLATE "C" < 'C', U&'\00e9' IS NFD NORMALIZED;
----
Thomas|\x61|t|f|f

SELECT (date '2024-01-01', interval '2 days') OVERLAPS (date '2024-01-02', date '2024-01-05'), age(current_date - 1) < interval '2 days';
----
t|t

SELECT make_interval(days => 3, secs => 1.5), make_date(2024, day => 2, month => 3), pg_typeof(1 + 1.0), pg_typeof('a'::varchar), pg_typeof(NULL);
----
3 days 00:00:01.5|2024-03-02|numeric|character varying|unknown

SELECT make_date(2024, day => 2);
----
ERROR 42883 function make_date with these named arguments does not exist

SELECT concat_ws('-', VARIADIC ARRAY[1, NULL, 3]), format('%2$s %1$L', VARIADIC ARRAY['a', 'b']), num_nulls(1, NULL, 'x');
----
1-3|b 'a'|1

SELECT 1 COLLATE "C";
----
ERROR 42804 collations are not supported by type integer

CREATE TABLE notes (id int PRIMARY KEY, body text);
CREATE MATERIALIZED VIEW pairs AS SELECT id, regexp_matches(body, '(\w+)=(\d+)?', 'g') AS pair FROM notes;
CREATE MATERIALIZED VIEW words AS SELECT word, count(*) AS n FROM notes, regexp_split_to_table(body, '\s+') word GROUP BY word;
INSERT INTO notes VALUES (1, 'a=1  b='), (2, 'a=1 none'), (3, NULL);
UPDATE notes SET body = body || ' c=3' WHERE id = 2;
SELECT * FROM pairs;
----
1|{a,1}
1|{b,NULL}
2|{a,1}
2|{c,3}

SELECT * FROM words;
----
a=1|2
b=|1
c=3|1
none|1

SELECT string_to_table('a,,b', ',', ''), generate_subscripts(ARRAY[7, 8], 1, true);
----
NULL|1
a|2
b|NULL

-- A volatile function is evaluated as often as it is written.
CREATE TABLE draws (id text PRIMARY KEY, x float8, y float8);
INSERT INTO draws SELECT gen_random_uuid(), random(), random() FROM generate_series(1, 200);
UPDATE draws SET x = random(), y = random();
SELECT count(*), count(DISTINCT x), count(*) FILTER (WHERE x = y) FROM draws;
----
200|200|0

SELECT count(CASE floor(random() * 2) WHEN 0 THEN 'heads' WHEN 1 THEN 'tails' END), count(*) FILTER (WHERE floor(random() * 2) IN (0, 1)) FROM draws;
----
200|200

SELECT count(*) FROM (SELECT random() AS r FROM draws) d WHERE r = r;
----
200

SELECT count(DISTINCT a.id), count(DISTINCT b.id), count(*) < 40000 FROM draws a, draws b WHERE random() < 0.5;
----
200|200|t

SELECT count(DISTINCT r), count(*) FILTER (WHERE r = s) FROM (SELECT random() AS r, random() AS s FROM draws) d;
----
200|0

SELECT pg_sleep(0.001), clock_timestamp() > '2020-01-01';
----
''|t

SELECT to_char(interval '-2 days', 'IYYY IY I'), to_char(interval '-1 year', 'IYYY IY I');
----
-001 -1 -1|-0002 -02 -2
