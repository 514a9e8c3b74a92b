portable

CREATE TABLE readings (id int PRIMARY KEY, sensor text, at timestamp, level int);
INSERT INTO readings VALUES (1, 'a', '2026-01-29', 10), (2, 'a', '2026-01-31', 30), (3, 'a', '2026-02-28', 30), (4, 'a', NULL, NULL), (5, 'b', '2026-03-01', 5), (6, NULL, '2026-03-02', 7);

CREATE MATERIALIZED VIEW ranks AS
SELECT id, row_number() OVER (ORDER BY level, id), rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, ntile(4) OVER (ORDER BY id)
FROM readings WINDOW w AS (ORDER BY level DESC);

CREATE MATERIALIZED VIEW neighbours AS
SELECT id, lag(level) OVER w, lead(level, 2, -id) OVER w, lag(level, -1) OVER w AS next, lag(level, 0, 0.5) OVER w AS same, first_value(level) OVER w,
  last_value(level) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING), nth_value(level, 2) OVER w
FROM readings WINDOW s AS (PARTITION BY sensor), w AS (s ORDER BY id);

CREATE MATERIALIZED VIEW frames AS
SELECT id, sum(level) OVER (ORDER BY level), count(*) OVER (PARTITION BY sensor), max(level) OVER (ORDER BY at RANGE '1 month' PRECEDING),
  min(id) OVER (ORDER BY level DESC RANGE BETWEEN 1 FOLLOWING AND 23 FOLLOWING), avg(level) OVER (ORDER BY level GROUPS 1 PRECEDING EXCLUDE TIES),
  sum(60 / (level - 30)) FILTER (WHERE level <> 30) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW) AS guarded
FROM readings;

CREATE MATERIALIZED VIEW shares AS
SELECT sensor, 100 * sum(level) / sum(sum(level)) OVER () AS share, rank() OVER (ORDER BY count(*) DESC) FROM readings GROUP BY sensor HAVING count(level) > 0;

CREATE MATERIALIZED VIEW runners_up AS
SELECT * FROM (SELECT id, sensor, rank() OVER (PARTITION BY sensor ORDER BY level) AS place FROM readings) r WHERE place BETWEEN 2 AND 3;

CREATE MATERIALIZED VIEW newest AS
SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY sensor ORDER BY at DESC NULLS LAST) AS n FROM readings) r WHERE n = 1;

SELECT * FROM ranks ORDER BY id;
----
1|3|4|3|0.6|0.6666666666666666|1
2|4|2|2|0.2|0.5|1
3|5|2|2|0.2|0.5|2
4|6|1|1|0|0.16666666666666666|2
5|1|6|5|1|1|3
6|2|5|4|0.8|0.8333333333333334|4

SELECT * FROM neighbours ORDER BY id;
----
1|NULL|30|30|10|10|30|NULL
2|10|NULL|30|30|10|NULL|30
3|30|-3|NULL|30|10|NULL|30
4|30|-4|NULL|NULL|10|NULL|30
5|NULL|-5|NULL|5|5|NULL|NULL
6|NULL|-6|NULL|7|7|NULL|NULL

SELECT * FROM frames ORDER BY id;
----
1|22|4|10|5|8.5000000000000000|-4
2|82|4|30|1|20.0000000000000000|-7
3|82|4|30|1|20.0000000000000000|-4
4|82|4|NULL|4|30.0000000000000000|-4
5|5|1|30|NULL|5.0000000000000000|-2
6|12|1|30|5|6.0000000000000000|-2

DELETE FROM readings WHERE id = 2;
UPDATE readings SET sensor = 'b', level = 30 WHERE id = 1;
INSERT INTO readings VALUES (7, 'a', '2026-03-31', 6), (0, 'b', '2026-01-01', 30);

SELECT * FROM ranks ORDER BY id;
----
0|4|2|2|0.16666666666666666|0.5714285714285714|1
1|5|2|2|0.16666666666666666|0.5714285714285714|1
3|6|2|2|0.16666666666666666|0.5714285714285714|2
4|7|1|1|0|0.14285714285714285|2
5|1|7|5|1|1|3
6|3|5|3|0.6666666666666666|0.7142857142857143|3
7|2|6|4|0.8333333333333334|0.8571428571428571|4

SELECT * FROM neighbours ORDER BY id;
----
0|NULL|5|30|30|30|5|NULL
1|30|-1|5|30|30|5|30
3|NULL|6|NULL|30|30|6|NULL
4|30|-4|6|NULL|30|6|NULL
5|30|-5|NULL|5|30|NULL|30
6|NULL|-6|NULL|7|7|NULL|NULL
7|NULL|-7|NULL|6|30|NULL|NULL

SELECT * FROM frames ORDER BY id;
----
0|108|3|30|6|18.5000000000000000|-6
1|108|3|30|6|18.5000000000000000|-6
3|108|3|30|6|18.5000000000000000|-6
4|108|3|NULL|4|30.0000000000000000|-6
5|5|3|30|NULL|5.0000000000000000|-4
6|18|1|30|5|6.5000000000000000|-4
7|11|3|30|5|5.5000000000000000|-2

SELECT * FROM shares ORDER BY sensor;
----
a|33.3333333333333333|1
b|60.1851851851851852|1
NULL|6.4814814814814815|3

SELECT * FROM runners_up ORDER BY id;
----
0|b|2
1|b|2
3|a|2
4|a|3

SELECT * FROM newest ORDER BY id;
----
5|1
6|1
7|1

SELECT DISTINCT sensor, count(*) OVER (PARTITION BY sensor) FROM readings ORDER BY count(*) OVER (PARTITION BY sensor), 1;
----
NULL|1
a|3
b|3

SELECT id FROM readings ORDER BY sum(level) OVER (PARTITION BY sensor), id LIMIT 3;
----
6
3
4

SELECT id, lag(id, NULL) OVER (), ntile(NULL) OVER (), count(*) OVER (ORDER BY id ROWS BETWEEN 9223372036854775806 PRECEDING AND 1 PRECEDING), max((SELECT count(*) FROM readings o WHERE o.id < r.id)) OVER (ORDER BY id DESC) FROM readings r WHERE id < 4 ORDER BY id;
----
0|NULL|NULL|0|2
1|NULL|NULL|1|2
3|NULL|NULL|2|2

SELECT count(*), row_number() OVER () FROM readings;
----
7|1

CREATE MATERIALIZED VIEW trails AS
SELECT id, array_agg(level) OVER w, string_agg(sensor, '-') OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), bool_or(level > 10) OVER w, round(var_pop(level) OVER w, 2)
FROM readings WINDOW w AS (ORDER BY id);
CREATE MATERIALIZED VIEW correlated AS
SELECT id, (SELECT sum(o.level) OVER (ORDER BY o.id) FROM readings o WHERE o.sensor = r.sensor AND o.id <= r.id ORDER BY o.id DESC LIMIT 1) FROM readings r;
UPDATE readings SET level = 1 WHERE id = 0;
SELECT * FROM trails JOIN correlated USING (id) ORDER BY id;
----
0|{1}|b-b|f|0.00|1
1|{1,30}|b-b-a|t|210.25|31
3|{1,30,30}|b-a-a|t|186.89|30
4|{1,30,30,NULL}|a-a-b|t|186.89|30
5|{1,30,30,NULL,5}|a-b|t|184.25|36
6|{1,30,30,NULL,5,7}|b-a|t|161.84|NULL
7|{1,30,30,NULL,5,7,6}|a|t|145.14|36

-- Offsets at the ends of their types.
SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING), count(*) OVER (ORDER BY v DESC RANGE BETWEEN 5 PRECEDING AND 1 PRECEDING)
FROM (VALUES (-9223372036854775808), (0), (9223372036854775806), (9223372036854775807), (NULL)) t(v) ORDER BY v;
----
-9223372036854775808|0|0
0|2|0
9223372036854775806|1|1
9223372036854775807|0|0
NULL|1|1

SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING), count(*) OVER (ORDER BY v DESC RANGE BETWEEN 0.5 PRECEDING AND 'inf' FOLLOWING),
  count(*) OVER (ORDER BY v::numeric RANGE BETWEEN 'inf' FOLLOWING AND 'inf' FOLLOWING), count(*) OVER (ORDER BY v::numeric DESC RANGE 0.5 PRECEDING)
FROM (VALUES ('-inf'::real), (1), (1.5), ('inf'), ('nan'), (NULL)) t(v) ORDER BY v;
----
-Infinity|1|1|4|1
1|1|3|1|2
1.5|1|3|1|1
Infinity|4|4|1|1
NaN|1|1|1|1
NULL|1|1|1|1

SELECT n, count(*) OVER (ORDER BY time '00:30' + n * interval '1 hour' RANGE BETWEEN '2 hours' PRECEDING AND '1 hour' FOLLOWING),
  count(*) OVER (ORDER BY date '2026-01-01' + n RANGE '1 day' PRECEDING), count(*) OVER (ORDER BY n * interval '1 day' DESC RANGE '48 hours' PRECEDING)
FROM (VALUES (0), (1), (3), (23)) t(n) ORDER BY n;
----
0|2|1|2
1|2|2|2
3|2|1|1
23|1|1|1

SELECT id FROM readings WHERE rank() OVER () = 1;
----
ERROR 42P20 window functions are not allowed in WHERE

SELECT rank() OVER () FROM readings GROUP BY 1;
----
ERROR 42P20 window functions are not allowed in GROUP BY

SELECT sum(rank() OVER ()) OVER () FROM readings;
----
ERROR 42P20 window functions are not allowed in a window's definition or arguments

SELECT sum(level) OVER (ORDER BY id) FROM readings GROUP BY sensor;
----
ERROR 42803 column "readings.id" must appear in the GROUP BY clause or be used in an aggregate function

SELECT rank() FROM readings;
----
ERROR 42809 window function rank requires an OVER clause

SELECT abs(id) OVER () FROM readings;
----
ERROR 42809 OVER specified, but abs is not a window function nor an aggregate function

SELECT rank() OVER w FROM readings;
----
ERROR 42704 window "w" does not exist

SELECT 1 FROM readings WINDOW w AS (), w AS ();
----
ERROR 42P20 window "w" is already defined

SELECT 1 FROM readings WINDOW w AS (ORDER BY missing);
----
ERROR 42703 column "missing" does not exist

SELECT rank() OVER (w ORDER BY id) FROM readings WINDOW w AS (ORDER BY level);
----
ERROR 42P20 cannot override ORDER BY clause of window "w"

SELECT rank() OVER (w) FROM readings WINDOW w AS (ROWS 1 PRECEDING);
----
ERROR 42P20 cannot copy window "w" because it has a frame clause

SELECT sum(id) OVER (ROWS id PRECEDING) FROM readings;
----
ERROR 42P10 argument of ROWS must not contain variables

SELECT sum(id) OVER (ROWS (-1) PRECEDING) FROM readings;
----
ERROR 22013 frame starting offset must be zero or more

SELECT sum(id) OVER (ROWS NULL PRECEDING) FROM readings;
----
ERROR 22004 frame starting offset must not be null

SELECT sum(id) OVER (RANGE 1 PRECEDING) FROM readings;
----
ERROR 42P20 RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column

SELECT sum(id) OVER (ORDER BY id RANGE 1.5 PRECEDING) FROM readings;
----
ERROR 0A000 RANGE with an offset of type numeric in place of bigint is not supported

SELECT sum(id) OVER (GROUPS 1 PRECEDING) FROM readings;
----
ERROR 42P20 GROUPS mode requires an ORDER BY clause

SELECT ntile(0) OVER () FROM readings;
----
ERROR 22014 argument of ntile must be greater than zero

SELECT nth_value(id, 0) OVER () FROM readings;
----
ERROR 22016 argument of nth_value must be greater than zero

-- A window that nothing reads has no part in the view.
CREATE TABLE moving (id int PRIMARY KEY, side int);
CREATE MATERIALIZED VIEW unread AS SELECT id, side FROM (SELECT *, count(*) OVER (PARTITION BY side) FROM moving) s;
INSERT INTO moving VALUES (1, 1);
UPDATE moving SET side = 2;
SELECT * FROM unread;
----
1|2
