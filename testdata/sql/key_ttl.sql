clock 2026-01-01 00:00:00+00
CREATE TABLE online (name text PRIMARY KEY, room int) WITH (key.ttl = '1 hour');
CREATE MATERIALIZED VIEW rooms AS SELECT room, count(*) FROM online GROUP BY room;
INSERT INTO online VALUES ('ann', 1), ('bob', 1), ('cy', 2), ('di', 2);
clock 2026-01-01 00:30:00+00
INSERT INTO online VALUES ('ann', 1);
UPDATE online SET room = 3 WHERE name = 'cy';
clock 2026-01-01 00:59:59.999999+00
SELECT count(*) FROM online;
----
4

restart
clock 2026-01-01 01:00:00+00
SELECT * FROM rooms ORDER BY room;
----
1|1
3|1

-- Nothing expires while the database is paused.
PAUSE;
clock 2026-01-02 00:00:00+00
SELECT count(*) FROM online;
----
2

-- The first write after the pause has all of its time to live.
RESUME;
INSERT INTO online VALUES ('eve', 4);
FLUSH;
SELECT * FROM rooms;
----
4|1
