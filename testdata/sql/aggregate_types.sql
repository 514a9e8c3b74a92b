-- Every aggregate of every type gives NULL again once its last value is deleted.
portable

CREATE TABLE t (id int PRIMARY KEY, i2 smallint, i4 integer, i8 bigint, f4 real, f8 double precision, n numeric, iv interval,
  s text, d date, tm time, ts timestamp, tz timestamptz);
CREATE MATERIALIZED VIEW counts AS SELECT count(*) AS rows,
  count(i2) AS i2, count(i4) AS i4, count(i8) AS i8, count(f4) AS f4, count(f8) AS f8, count(n) AS n, count(iv) AS iv,
  count(s) AS s, count(d) AS d, count(tm) AS tm, count(ts) AS ts, count(tz) AS tz FROM t GROUP BY id > 0;
CREATE MATERIALIZED VIEW sums AS SELECT count(*) AS rows,
  sum(i2) AS i2, sum(i4) AS i4, sum(i8) AS i8, sum(f4) AS f4, sum(f8) AS f8, sum(n) AS n, sum(iv) AS iv FROM t GROUP BY id > 0;
CREATE MATERIALIZED VIEW avgs AS SELECT count(*) AS rows,
  avg(i2) AS i2, avg(i4) AS i4, avg(i8) AS i8, avg(f4) AS f4, avg(f8) AS f8, avg(n) AS n, avg(iv) AS iv FROM t GROUP BY id > 0;
CREATE MATERIALIZED VIEW mins AS SELECT count(*) AS rows,
  min(i2) AS i2, min(i4) AS i4, min(i8) AS i8, min(f4) AS f4, min(f8) AS f8, min(n) AS n, min(iv) AS iv,
  min(s) AS s, min(d) AS d, min(tm) AS tm, min(ts) AS ts, min(tz) AS tz FROM t GROUP BY id > 0;
CREATE MATERIALIZED VIEW maxs AS SELECT count(*) AS rows,
  max(i2) AS i2, max(i4) AS i4, max(i8) AS i8, max(f4) AS f4, max(f8) AS f8, max(n) AS n, max(iv) AS iv,
  max(s) AS s, max(d) AS d, max(tm) AS tm, max(ts) AS ts, max(tz) AS tz FROM t GROUP BY id > 0;

INSERT INTO t (id) VALUES (1);
INSERT INTO t VALUES
  (2, 7, 7, 7, 7, 7, 7, '7 days', '7', '2026-07-07', '07:00', '2026-07-07 07:00', '2026-07-07 07:00+00'),
  (3, 32767, 2147483647, 9223372036854775807, -0.5, -0.25, -0.125, '1 mon -01:00', '', '1999-12-31', '23:59:59.5', '1969-01-01', '2026-07-07 07:00+02');
SELECT * FROM counts;
----
3|2|2|2|2|2|2|2|2|2|2|2|2

SELECT * FROM sums;
----
3|32774|2147483654|9223372036854775814|6.5|6.75|6.875|1 mon 7 days -01:00:00

SELECT * FROM avgs;
----
3|16387.000000000000|1073741827.00000000|4611686018427387907|3.25|3.375|3.4375000000000000|18 days 11:30:00

SELECT * FROM mins;
----
3|7|7|7|-0.5|-0.25|-0.125|7 days|''|1999-12-31|07:00:00|1969-01-01 00:00:00|2026-07-07 05:00:00+00

SELECT * FROM maxs;
----
3|32767|2147483647|9223372036854775807|7|7|7|1 mon -01:00:00|7|2026-07-07|23:59:59.5|2026-07-07 07:00:00|2026-07-07 07:00:00+00

-- A sum's scale is that of the values that remain.
DELETE FROM t WHERE id = 3;
SELECT * FROM counts;
----
2|1|1|1|1|1|1|1|1|1|1|1|1

SELECT * FROM sums;
----
2|7|7|7|7|7|7|7 days

SELECT * FROM avgs;
----
2|7.0000000000000000|7.0000000000000000|7.0000000000000000|7|7|7.0000000000000000|7 days

SELECT * FROM mins;
----
2|7|7|7|7|7|7|7 days|7|2026-07-07|07:00:00|2026-07-07 07:00:00|2026-07-07 07:00:00+00

SELECT * FROM maxs;
----
2|7|7|7|7|7|7|7 days|7|2026-07-07|07:00:00|2026-07-07 07:00:00|2026-07-07 07:00:00+00

DELETE FROM t WHERE id = 2;
SELECT * FROM counts;
----
1|0|0|0|0|0|0|0|0|0|0|0|0

SELECT * FROM sums;
----
1|NULL|NULL|NULL|NULL|NULL|NULL|NULL

SELECT * FROM avgs;
----
1|NULL|NULL|NULL|NULL|NULL|NULL|NULL

SELECT * FROM mins;
----
1|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL

SELECT * FROM maxs;
----
1|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
