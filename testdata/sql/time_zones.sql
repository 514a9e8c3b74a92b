portable

SET TIME ZONE 'america/new_york';
SHOW timezone;
----
America/New_York

CREATE TABLE visits (id int PRIMARY KEY, at timestamptz, earlier timestamptz[]);
INSERT INTO visits VALUES (1, '2024-03-09 23:30', '{2024-01-01,"2024-07-01 12:00+02"}'), (2, '2024-03-10 03:30+00', NULL), (3, timestamp '2024-11-03 01:30', '{}');
CREATE MATERIALIZED VIEW daily AS
SELECT at::date AS day, min(date_trunc('day', at)) AS start, max(at + interval '1 day') AS next, max(to_char(at, 'HH24 TZ')) AS clock, count(*) AS n
FROM visits WHERE at >= '2024-03-09 22:30' GROUP BY 1;
SELECT * FROM visits;
----
1|2024-03-09 23:30:00-05|{"2024-01-01 00:00:00-05","2024-07-01 06:00:00-04"}
2|2024-03-09 22:30:00-05|NULL
3|2024-11-03 01:30:00-05|{}

SELECT * FROM daily;
----
2024-03-09|2024-03-09 00:00:00-05|2024-03-10 23:30:00-04|23 EST|2
2024-11-03|2024-11-03 00:00:00-04|2024-11-04 01:30:00-05|01 EST|1

SELECT id, at::text, concat(earlier), extract(hour FROM at), at AT TIME ZONE 'Asia/Tokyo', at = timestamp '2024-03-09 23:30' FROM visits;
----
1|2024-03-09 23:30:00-05|{"2024-01-01 00:00:00-05","2024-07-01 06:00:00-04"}|23|2024-03-10 13:30:00|t
2|2024-03-09 22:30:00-05|''|22|2024-03-10 12:30:00|f
3|2024-11-03 01:30:00-05|{}|1|2024-11-03 15:30:00|f

SELECT id FROM visits WHERE at = ANY (ARRAY[timestamp '2024-03-09 22:30']) OR at IN ('2024-11-03 01:30', '2000-01-01');
----
2
3

SELECT to_jsonb(at), jsonb_build_array(earlier), ROW(at) FROM visits WHERE id = 1;
----
"2024-03-09T23:30:00-05:00"|[["2024-01-01T00:00:00-05:00", "2024-07-01T06:00:00-04:00"]]|("2024-03-09 23:30:00-05")

-- In another zone the query means something else than the view.
restarts off
SET TIME ZONE -3.5;
SELECT at, midnight FROM (SELECT at, coalesce(NULL, date '2024-01-01', at) AS midnight FROM visits WHERE id = 2) v;
----
2024-03-10 00:00:00-03:30|2024-01-01 00:00:00-03:30

SET TIME ZONE INTERVAL '+05:45' HOUR TO MINUTE;
SHOW timezone;
----
<+05:45>-05:45

SET timezone = 'GMT+08:00';
SELECT timestamptz '2024-01-01 00:00+00';
----
2023-12-31 16:00:00-08

SET TIME ZONE 'Mars/Olympus';
----
ERROR 22023 invalid value for parameter "TimeZone": "Mars/Olympus"

SET TIME ZONE 'America/New_York';

restarts on
