CREATE TABLE trips (id int PRIMARY KEY, at timestamp, fare int);
CREATE MATERIALIZED VIEW hourly AS SELECT window_start, window_end, sum(fare) FROM TUMBLE(trips, at, interval '1 hour') GROUP BY 1, 2;
CREATE MATERIALIZED VIEW sliding AS SELECT window_start, window_end, count(*) FROM HOP(trips, at, interval '20 minutes', interval '1 hour') GROUP BY 1, 2;
INSERT INTO trips VALUES (1, '2026-03-01 08:00', 5), (2, '2026-03-01 08:59:59.999999', 7), (3, '2026-03-01 09:00', 11), (4, NULL, 13);
SELECT * FROM hourly ORDER BY 1;
----
2026-03-01 08:00:00|2026-03-01 09:00:00|12
2026-03-01 09:00:00|2026-03-01 10:00:00|11
NULL|NULL|13

SELECT * FROM sliding ORDER BY 1;
----
2026-03-01 07:20:00|2026-03-01 08:20:00|1
2026-03-01 07:40:00|2026-03-01 08:40:00|1
2026-03-01 08:00:00|2026-03-01 09:00:00|2
2026-03-01 08:20:00|2026-03-01 09:20:00|2
2026-03-01 08:40:00|2026-03-01 09:40:00|2
2026-03-01 09:00:00|2026-03-01 10:00:00|1

UPDATE trips SET at = at + interval '25 minutes' WHERE id = 1;
DELETE FROM trips WHERE id IN (3, 4);
SELECT * FROM sliding ORDER BY 1;
----
2026-03-01 07:40:00|2026-03-01 08:40:00|1
2026-03-01 08:00:00|2026-03-01 09:00:00|2
2026-03-01 08:20:00|2026-03-01 09:20:00|2
2026-03-01 08:40:00|2026-03-01 09:40:00|1

-- An offset moves the grid, and times before 1970 round down too.
SELECT id, window_start, window_end FROM TUMBLE(trips, at, '1 hour', '-10 minutes') ORDER BY id;
----
1|2026-03-01 07:50:00|2026-03-01 08:50:00
2|2026-03-01 08:50:00|2026-03-01 09:50:00

WITH old AS (SELECT timestamp '1969-12-31 23:59' AS at) SELECT * FROM TUMBLE(old, at, interval '1 day');
----
1969-12-31 23:59:00|1969-12-31 00:00:00|1970-01-01 00:00:00

-- A size need not be a multiple of the slide, and may leave gaps.
SELECT id, window_start, window_end FROM HOP(trips, at, '20 minutes', '30 minutes', '5 minutes') ORDER BY 1, 2;
----
1|2026-03-01 08:05:00|2026-03-01 08:35:00
1|2026-03-01 08:25:00|2026-03-01 08:55:00
2|2026-03-01 08:45:00|2026-03-01 09:15:00

SELECT id, window_start FROM HOP(trips, at, '1 hour', '30 minutes') ORDER BY 1, 2;
----
1|2026-03-01 08:00:00

WITH odd (at) AS (VALUES (timestamp 'infinity'), ('-infinity')) SELECT count(*) FROM HOP(odd, at, '1 hour', '2 hours');
----
0

WITH days AS (SELECT date '2026-03-04' AS d) SELECT w.* FROM HOP(days, d, '1 day', '2 days') AS w (d, opens) ORDER BY opens;
----
2026-03-04|2026-03-03 00:00:00|2026-03-05 00:00:00
2026-03-04|2026-03-04 00:00:00|2026-03-06 00:00:00

-- A day is 24 hours in every zone.
SET TIME ZONE 'Europe/Berlin';
WITH spring AS (SELECT timestamptz '2026-03-29 12:00+00' AS at) SELECT window_start, window_end FROM TUMBLE(spring, at, '1 day');
----
2026-03-29 01:00:00+01|2026-03-30 02:00:00+02

SET TIME ZONE 'UTC';

-- A rename reaches the relation of a window.
CREATE MATERIALIZED VIEW pairs AS SELECT trips.id, rides.window_start FROM TUMBLE(public.trips, at, '1 hour') JOIN hourly AS rides USING (window_start);
ALTER TABLE trips RENAME TO rides;
SELECT definition FROM weir.views WHERE name IN ('hourly', 'pairs') ORDER BY name;
----
CREATE MATERIALIZED VIEW hourly AS SELECT window_start, window_end, sum(fare) FROM TUMBLE(rides, at, interval '1 hour') GROUP BY 1, 2
CREATE MATERIALIZED VIEW pairs AS SELECT trips.id, rides.window_start FROM TUMBLE(public.rides, at, '1 hour') AS trips JOIN hourly AS rides USING (window_start)

SELECT * FROM TUMBLE(rides, at);
----
ERROR 42883 TUMBLE takes (relation, column, size [, offset])

SELECT * FROM TUMBLE(rides, fare, '1 hour');
----
ERROR 42804 TUMBLE needs a column of type timestamp, timestamptz or date, not integer

SELECT * FROM TUMBLE(rides, at + '1 hour', '1 hour');
----
ERROR 42601 this argument of TUMBLE must be a column's name

SELECT * FROM TUMBLE(rides, at, '0');
----
ERROR 22023 the size of TUMBLE must be above zero

SELECT * FROM TUMBLE(rides, at, NULL);
----
ERROR 22023 the size of TUMBLE must not be null

SELECT * FROM TUMBLE(rides, at, 5);
----
ERROR 42804 the size of TUMBLE must be a constant interval

SELECT * FROM TUMBLE(rides, at, '1 month');
----
ERROR 0A000 months or years in the size of TUMBLE is not supported

SELECT * FROM HOP(rides, at, '1 ms', '1 day');
----
ERROR 54000 the size of a HOP can be at most 100000 times its slide

SELECT * FROM HOP(nowhere, at, '1 hour', '1 day');
----
ERROR 42P01 relation "nowhere" does not exist
