-- The views here keep what their table forgets, and so differ from their queries.
restarts off
CREATE TABLE trips (id int PRIMARY KEY, at int, fare int, WATERMARK FOR at AS at - 10 WITH TTL);
CREATE MATERIALIZED VIEW kept AS SELECT id, fare FROM trips;
CREATE MATERIALIZED VIEW tens AS SELECT at / 10 AS ten, sum(fare) FROM trips GROUP BY 1 EMIT ON WINDOW CLOSE;
INSERT INTO trips VALUES (1, 1, 5), (2, 8, 5), (3, 12, 5);
UPDATE trips SET fare = 6 WHERE id = 2;
INSERT INTO trips VALUES (4, 20, 1);
SELECT * FROM trips;
----
3|12|5
4|20|1

SELECT * FROM tens;
----
0|11

-- A forgotten key comes again as a new row. A late row changes nothing, but an update to a late time deletes.
INSERT INTO trips VALUES (1, 15, 100), (3, 9, 100);
DELETE FROM trips WHERE id = 2;
UPDATE trips SET at = 0 WHERE id = 4;
UPDATE trips SET at = 16 WHERE id = 3;
SELECT * FROM trips;
----
1|15|100
3|16|5

SELECT * FROM kept;
----
1|100
1|5
2|6
3|5

SELECT reason FROM weir.dead_letters;
----
late: at is 0, and the watermark was 10
late: at is 9, and the watermark was 10

DROP MATERIALIZED VIEW kept;
restarts on

-- The watermark can be computed in another way, but does not go back.
ALTER TABLE trips ALTER WATERMARK FOR at AS at - 1000 WITH TTL;
INSERT INTO trips VALUES (5, 9, 1), (6, 500, 1);
SELECT id FROM trips;
----
1
3
6

ALTER TABLE trips ALTER WATERMARK FOR at AS least(at, 600) WITH TTL;
INSERT INTO trips VALUES (7, 501, 1);
SELECT id FROM trips;
----
7

SELECT * FROM tens;
----
0|11
1|105

SHOW CREATE TABLE trips;
----
public.trips|CREATE TABLE trips (id INT PRIMARY KEY, at INT, fare INT, WATERMARK FOR at AS least(at, 600) WITH TTL)

-- Without a key, with or without APPEND ONLY.
CREATE TABLE seen (at timestamp, WATERMARK FOR at AS at - interval '1 day' WITH TTL, what text) APPEND ONLY;
CREATE TABLE loose (at int, WATERMARK FOR at AS at - 1 WITH TTL);
INSERT INTO seen VALUES ('2026-01-01', 'old'), ('2026-01-02', 'last day'), ('2026-01-03', 'new');
INSERT INTO loose VALUES (1), (2), (2), (3);
UPDATE loose SET at = 4 WHERE at = 2;
ALTER TABLE loose ADD COLUMN n int DEFAULT 1;
SELECT what FROM seen;
----
last day
new

SELECT * FROM loose;
----
3|1
4|1
4|1

ALTER TABLE trips ALTER WATERMARK FOR id AS id WITH TTL;
----
ERROR 42P16 column "id" of table "trips" has no watermark

ALTER TABLE trips ALTER WATERMARK FOR at AS at;
----
ERROR 0A000 a WATERMARK on a table that is not APPEND ONLY is not supported

ALTER TABLE seen ALTER WATERMARK FOR at AS at;
----
ERROR 0A000 adding or removing WITH TTL is not supported

ALTER TABLE trips ALTER WATERMARK FOR at AS at::text WITH TTL;
----
ERROR 42804 the watermark of column "at" must be of type integer, not text

CREATE INDEX ON trips (fare);
----
ERROR 0A000 an index on a table whose watermark is WITH TTL is not supported

CREATE TABLE bad (k int PRIMARY KEY, at int, WATERMARK FOR at AS at WITH TTL) WITH (key.ttl = '1 day');
----
ERROR 0A000 both WITH TTL and key.ttl is not supported

CREATE TABLE bad (k int PRIMARY KEY, at int, WATERMARK FOR at AS at WITH TTL) WITH (merge.min = at);
----
ERROR 0A000 a WATERMARK for a column that is merged, or generated from combined rows, is not supported
