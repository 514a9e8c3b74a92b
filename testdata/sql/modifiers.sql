-- A value is converted to its column's type and modifier when it is written, or refused.
portable

CREATE TABLE t (n numeric(5,2), w decimal(3), s varchar(3), tm time(0), ts timestamp(2), tz timestamp(0) with time zone, iv interval(1), i int2);
INSERT INTO t VALUES (1.005, 2.5, 'añb  ', '10:00:00.5', '2026-01-01 00:00:00.126', '2026-01-01 23:59:59.7+00', '1.26 seconds', 2.5);
SELECT * FROM t;
----
1.01|3|añb|10:00:01|2026-01-01 00:00:00.13|2026-01-02 00:00:00+00|00:00:01.3|3

UPDATE t SET n = n / 3, w = 7.5::float8, s = 12, ts = date '2026-02-02', i = 2.5::float8, iv = interval '90' minute;
SELECT * FROM t;
----
0.34|8|12|10:00:01|2026-02-02 00:00:00|2026-01-02 00:00:00+00|01:30:00|2

INSERT INTO t (n) VALUES (999.995);
----
ERROR 22003 numeric field overflow

INSERT INTO t (s) VALUES ('four');
----
ERROR 22001 value too long for type character varying(3)

INSERT INTO t (i) VALUES (32768);
----
ERROR 22003 smallint out of range

INSERT INTO t (i) VALUES ('x');
----
ERROR 22P02 invalid input syntax for type smallint: "x"

INSERT INTO t (i) VALUES (true);
----
ERROR 42804 column "i" is of type smallint but expression is of type boolean

INSERT INTO t (ts) VALUES ('2026-02-30');
----
ERROR 22008 date/time field value out of range: "2026-02-30"

UPDATE t SET s = s || s;
----
ERROR 22001 value too long for type character varying(3)

SELECT count(*), max(s) FROM t;
----
1|12

-- A written cast cuts text short instead.
SELECT 'four'::varchar(3), 1.25::numeric(2,1), '1'::bool, '1'::int8 / 2, 1::float / 4, 1::float4 / 3;
----
fou|1.3|t|0|0.25|0.3333333333333333
