CREATE TABLE clicks (id int PRIMARY KEY, who text, at timestamp);
CREATE MATERIALIZED VIEW visits AS
  SELECT id, first_value(id) OVER w, count(*) OVER w, row_number() OVER w FROM clicks
  WINDOW w AS (PARTITION BY who ORDER BY at SESSION WITH GAP interval '10 minutes');
INSERT INTO clicks VALUES (1, 'a', '2026-03-01 08:00'), (2, 'a', '2026-03-01 08:09:59'), (3, 'a', '2026-03-01 08:19:59'),
  (4, 'a', '2026-03-01 08:19:59'), (5, 'b', '2026-03-01 08:15'), (6, 'a', NULL), (7, 'a', NULL);
SELECT * FROM visits ORDER BY id;
----
1|1|2|1
2|1|2|2
3|3|2|3
4|3|2|4
5|5|1|1
6|6|2|5
7|6|2|6

-- A row joins two sessions, and its deletion parts them.
INSERT INTO clicks VALUES (8, 'a', '2026-03-01 08:15');
SELECT * FROM visits WHERE id NOT IN (5, 6, 7) ORDER BY id;
----
1|1|5|1
2|1|5|2
3|1|5|4
4|1|5|5
8|1|5|3

DELETE FROM clicks WHERE id = 2;
SELECT * FROM visits WHERE id NOT IN (5, 6, 7) ORDER BY id;
----
1|1|1|1
3|8|3|3
4|8|3|4
8|8|3|2

SELECT id, array_agg(id) OVER (ORDER BY id DESC SESSION WITH GAP 2 EXCLUDE CURRENT ROW) FROM clicks ORDER BY id;
----
1|NULL
3|{8,7,6,5,4}
4|{8,7,6,5,3}
5|{8,7,6,4,3}
6|{8,7,5,4,3}
7|{8,6,5,4,3}
8|{7,6,5,4,3}

-- A session closes once the watermark is more than a gap past its last row.
CREATE TABLE pings (who text, n int, WATERMARK FOR n AS n) APPEND ONLY;
CREATE MATERIALIZED VIEW bursts AS
  SELECT who, n, max(n) OVER (PARTITION BY who ORDER BY n SESSION WITH GAP 5) FROM pings EMIT ON WINDOW CLOSE;
INSERT INTO pings VALUES ('a', 1), ('b', 2), ('a', 4);
INSERT INTO pings VALUES ('a', 8);
SELECT * FROM bursts ORDER BY n;
----
b|2|2

INSERT INTO pings VALUES ('b', 14);
SELECT * FROM bursts ORDER BY n;
----
a|1|8
b|2|2
a|4|8
a|8|8

-- A view with a row for each session of an append-only input keeps no rows.
CREATE TABLE taps (who text, at timestamp, v int, WATERMARK FOR at AS at - interval '1 hour') APPEND ONLY;
CREATE VIEW tapped AS
  SELECT who, v, first_value(at) OVER w AS opened, last_value(at) OVER w + interval '10 minutes' AS closed, sum(v) OVER w AS total
  FROM taps WINDOW w AS (PARTITION BY who ORDER BY at SESSION WITH GAP interval '10 minutes');
CREATE MATERIALIZED VIEW spells AS
  SELECT who, opened::time AS since, closed::time AS till, count(*), max(v * 2) FILTER (WHERE v < 4) FROM tapped GROUP BY who, opened, closed;
CREATE MATERIALIZED VIEW over_spells AS SELECT DISTINCT closed, who, total, opened FROM tapped EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW by_opening AS SELECT opened, count(*) FROM tapped GROUP BY opened;
INSERT INTO taps VALUES ('a', '2026-03-01 08:00', 1), ('a', '2026-03-01 08:09:59', 2), ('a', '2026-03-01 08:19:59', 4), ('b', '2026-03-01 08:00', 8);
SELECT * FROM spells ORDER BY 1, 2;
----
a|08:00:00|08:19:59|2|4
a|08:19:59|08:29:59|1|NULL
b|08:00:00|08:10:00|1|NULL

INSERT INTO taps VALUES ('a', '2026-03-01 08:15', 3), ('b', '2026-03-01 09:10:01', 16);
SELECT * FROM spells ORDER BY 1, 2;
----
a|08:00:00|08:29:59|4|6
b|08:00:00|08:10:00|1|NULL
b|09:10:01|09:20:01|1|NULL

SELECT who, total FROM over_spells;
----
b|8

SELECT opened::time, count FROM by_opening ORDER BY 1;
----
08:00:00|5
09:10:01|1

SELECT count(*) OVER (SESSION WITH GAP 1) FROM clicks;
----
ERROR 42P20 SESSION WITH GAP requires one gap and exactly one ORDER BY column

SELECT count(*) OVER (ORDER BY id SESSION WITH GAP 0) FROM clicks;
----
ERROR 22013 the gap between sessions must be above zero

SELECT count(*) OVER (ORDER BY id SESSION WITH GAP) FROM clicks;
----
ERROR 42P20 SESSION WITH GAP requires one gap and exactly one ORDER BY column

SELECT count(*) OVER (ORDER BY at SESSION WITH GAP '1 month') FROM clicks;
----
ERROR 0A000 months or years in the gap between sessions is not supported

SELECT count(*) OVER (ORDER BY who SESSION WITH GAP 'a') FROM clicks;
----
ERROR 0A000 RANGE with an offset over a column of type text is not supported
