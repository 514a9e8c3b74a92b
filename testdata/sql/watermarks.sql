CREATE TABLE readings (sensor text, at timestamp, value int, WATERMARK FOR at AS at - interval '10 minutes') APPEND ONLY;
SELECT * FROM weir.watermarks;
----
readings|at|NULL|0|public

-- The rows of one statement do not make each other late.
INSERT INTO readings VALUES ('a', '2026-03-01 09:00', 1), ('a', '2026-03-01 08:00', 2);
INSERT INTO readings VALUES ('b', '2026-03-01 08:49:59', 3), ('b', '2026-03-01 08:50', 4), ('b', NULL, 5), ('b', 'infinity', 6), ('b', '2026-03-01 09:05', 7);
restart
INSERT INTO readings VALUES ('c', '2026-03-01 08:54', 8);
SELECT value FROM readings ORDER BY 1;
----
1
2
4
7

SELECT * FROM weir.watermarks;
----
readings|at|2026-03-01 08:55:00|4|public

SELECT source, partition, "offset", reason, convert_from(raw, 'UTF8') FROM weir.dead_letters ORDER BY 3;
----
readings|NULL|1|late: at is 2026-03-01 08:49:59, and the watermark was 2026-03-01 08:50:00|b, 2026-03-01 08:49:59, 3
readings|NULL|2|no event time: at is NULL or infinite|b, NULL, 5
readings|NULL|3|no event time: at is NULL or infinite|b, infinity, 6
readings|NULL|4|late: at is 2026-03-01 08:54:00, and the watermark was 2026-03-01 08:55:00|c, 2026-03-01 08:54:00, 8

-- The time may be generated, and the watermark any function of the row.
CREATE TABLE ticks (ms bigint, slack int, at AS to_timestamp(ms / 1000), WATERMARK FOR at AS at - slack * interval '1 second') APPEND ONLY;
INSERT INTO ticks VALUES (100000, 30), (90000, 5), (200000, NULL);
INSERT INTO ticks VALUES (84000, 0), (85000, 0);
SELECT ms FROM ticks ORDER BY 1;
----
85000
90000
100000
200000

CREATE TABLE steps (n smallint PRIMARY KEY, watermark int, WATERMARK FOR n AS n - 2) APPEND ONLY;
CREATE TABLE days (WATERMARK FOR d AS d - interval '1 day', d date) APPEND ONLY;
INSERT INTO steps VALUES (-5), (-32768);
INSERT INTO days VALUES ('2026-03-01');
SELECT * FROM weir.watermarks ORDER BY 1;
----
days|d|2026-02-28|0|public
readings|at|2026-03-01 08:55:00|4|public
steps|n|-7|0|public
ticks|at|1970-01-01 00:01:25+00|1|public

CREATE TABLE bad (at timestamp, WATERMARK FOR at AS at);
----
ERROR 0A000 a WATERMARK on a table that is not APPEND ONLY is not supported

CREATE TABLE bad (at timestamp, WATERMARK FOR other AS at) APPEND ONLY;
----
ERROR 42703 column "other" named in WATERMARK does not exist

CREATE TABLE bad (at text, WATERMARK FOR at AS at) APPEND ONLY;
----
ERROR 42804 column "at" of type text cannot have a watermark

CREATE TABLE bad (at int, WATERMARK FOR at AS to_timestamp(at)) APPEND ONLY;
----
ERROR 42804 the watermark of column "at" must be of type integer, not timestamp with time zone

CREATE TABLE bad (at timestamptz, WATERMARK FOR at AS now()) APPEND ONLY;
----
ERROR 42P17 a watermark expression cannot use now()

CREATE TABLE bad (at timestamptz, WATERMARK FOR at AS max(at)) APPEND ONLY;
----
ERROR 42803 aggregate functions are not allowed in WATERMARK

CREATE TABLE bad (a int, b int, WATERMARK FOR a AS a, WATERMARK FOR b AS b) APPEND ONLY;
----
ERROR 0A000 more than one WATERMARK is not supported

CREATE TABLE bad (a int, WATERMARK FOR a) APPEND ONLY;
----
ERROR 42601 syntax error at or near ")"

CREATE TABLE bad (WATERMARK FOR a AS a) APPEND ONLY;
----
ERROR 42703 column "a" named in WATERMARK does not exist
