CREATE TABLE meter (site text, at timestamp, level int, exact numeric, heat real, state text, note text);
CREATE MATERIALIZED VIEW filled AS
SELECT site, at::time, level, exact, heat, state, note
FROM GAP_FILL(meter, at, interval '1 minute', INTERPOLATE(level, exact), interpolate(heat), LOCF(state), KEEPNULL(note), PARTITION_BY(site));
INSERT INTO meter VALUES
  ('a', '2026-01-01 08:00', 0, 1.00, 1, 'on', 'x'), ('a', '2026-01-01 08:04', 10, 2.00, NULL, 'off', 'y'),
  ('b', '2026-01-01 08:01', 0, 0, 0, NULL, 'x'), ('b', '2026-01-01 08:03:30', -100, 1, 5, 'on', 'y'),
  ('b', NULL, 7, 7, 7, 'timeless', NULL), ('b', 'infinity', 8, 8, 8, 'endless', NULL);
SELECT * FROM filled ORDER BY 1, 2, 3;
----
a|08:00:00|0|1.00|1|on|x
a|08:01:00|3|1.25|NULL|on|NULL
a|08:02:00|5|1.50|NULL|on|NULL
a|08:03:00|8|1.75|NULL|on|NULL
a|08:04:00|10|2.00|NULL|off|y
b|08:01:00|0|0|0|NULL|x
b|08:02:00|-40|0.4|2|NULL|NULL
b|08:03:00|-80|0.8|4|NULL|NULL
b|08:03:30|-100|1|5|on|y
b|NULL|7|7|7|timeless|NULL
b|NULL|8|8|8|endless|NULL

UPDATE meter SET at = '2026-01-01 08:02' WHERE state = 'off';
DELETE FROM meter WHERE site = 'b' AND level = 0;
SELECT * FROM filled ORDER BY 1, 2, 3;
----
a|08:00:00|0|1.00|1|on|x
a|08:01:00|5|1.50|NULL|on|NULL
a|08:02:00|10|2.00|NULL|off|y
b|08:03:30|-100|1|5|on|y
b|NULL|7|7|7|timeless|NULL
b|NULL|8|8|8|endless|NULL

-- Dates, months, an alias, and a WITH query.
WITH sales (day, n) AS (VALUES (date '2026-01-15', 1), (date '2026-04-15', 2))
SELECT g.d, g.n FROM GAP_FILL(sales, day, '1 month', LOCF(n)) AS g (d) ORDER BY 1;
----
2026-01-15|1
2026-02-15|1
2026-03-15|1
2026-04-15|2

-- A day is one of the session's zone.
SET TIME ZONE 'Europe/Berlin';
WITH days (at) AS (VALUES (timestamptz '2026-03-28'), (timestamptz '2026-03-31'))
SELECT * FROM GAP_FILL(days, at, '1 day') ORDER BY 1;
----
2026-03-28 00:00:00+01
2026-03-29 00:00:00+01
2026-03-30 00:00:00+02
2026-03-31 00:00:00+02

RESET TIME ZONE;

-- A gap is never built, so its size does not matter to a reader who stops.
WITH ends (at) AS (VALUES (timestamp '2000-01-01'), (timestamp '9000-01-01'))
SELECT count(*) FROM (SELECT * FROM GAP_FILL(ends, at, '1 microsecond') LIMIT 5000) AS few;
----
5000

-- A gap is final when the watermark has passed the row that ends it.
CREATE TABLE pulse (at timestamp, v float8, WATERMARK FOR at AS at - interval '1 second') APPEND ONLY;
CREATE MATERIALIZED VIEW closed AS SELECT at::time, v FROM GAP_FILL(pulse, at, '10 seconds', INTERPOLATE(v)) EMIT ON WINDOW CLOSE;
INSERT INTO pulse VALUES ('2026-01-01 00:00:00', 0), ('2026-01-01 00:00:20', 1);
SELECT * FROM closed;
----
00:00:00|0

INSERT INTO pulse VALUES ('2026-01-01 00:01:00', 3);
SELECT * FROM closed;
----
00:00:00|0
00:00:10|0.5
00:00:20|1

INSERT INTO pulse VALUES ('2026-01-01 00:02:00', 0);
SELECT * FROM closed;
----
00:00:00|0
00:00:10|0.5
00:00:20|1
00:00:30|1.5
00:00:40|2
00:00:50|2.5
00:01:00|3

SELECT * FROM GAP_FILL(meter, at);
----
ERROR 42883 GAP_FILL takes (relation, column, step [, fill, ...])

SELECT * FROM GAP_FILL(meter, level, '1 minute');
----
ERROR 42804 GAP_FILL needs a column of type timestamp, timestamptz or date, not integer

SELECT * FROM GAP_FILL(meter, at, '0 minutes');
----
ERROR 22023 the step of GAP_FILL must be above zero, and have no negative part

SELECT * FROM GAP_FILL(meter, at, '1 day -1 hour');
----
ERROR 22023 the step of GAP_FILL must be above zero, and have no negative part

SELECT * FROM GAP_FILL(meter, at, '1 minute', INTERPOLATE(state));
----
ERROR 42804 INTERPOLATE takes numbers, but column "state" is of type text

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(level), KEEP(level));
----
ERROR 42701 column "level" specified more than once

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(at));
----
ERROR 42701 column "at" specified more than once

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(level + 1));
----
ERROR 42601 this argument of GAP_FILL must be a column's name

SELECT * FROM GAP_FILL(meter, at, '1 minute', level);
----
ERROR 42601 after its step GAP_FILL takes only LOCF, INTERPOLATE, KEEPNULL and PARTITION_BY, each with a list of columns
