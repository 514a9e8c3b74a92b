-- Rows leave a window, and the views built on it, with no write.
clock 2026-01-10 12:00:00+00
CREATE TABLE visits (id int PRIMARY KEY, page text, at timestamptz);
INSERT INTO visits VALUES (1, 'a', '2026-01-09 11:00'), (2, 'a', '2026-01-09 13:00'), (3, 'b', '2026-01-10 11:00'), (4, 'b', '2026-01-10 18:00'), (5, 'c', NULL);
CREATE MATERIALIZED VIEW last_day AS SELECT * FROM visits WHERE at > now() - interval '1 day' AND at <= now();
CREATE MATERIALIZED VIEW per_page AS SELECT page, count(*) FROM last_day GROUP BY page;
SELECT * FROM per_page;
----
a|1
b|1

clock 2026-01-10 18:00:00+00
SELECT * FROM per_page;
----
b|2

-- Deleting an expired row changes nothing, and updating one can bring it back.
DELETE FROM visits WHERE id = 1;
UPDATE visits SET at = now() WHERE id = 2;
SELECT id FROM last_day;
----
2
3
4

-- While paused the window stands still, across a restart too.
PAUSE;
clock 2026-01-12 00:00:00+00
restart
SELECT count(*) FROM last_day;
----
3

RESUME;
FLUSH;
SELECT count(*) FROM per_page;
----
0

-- A month before each of the last four days of March is February 28.
CREATE MATERIALIZED VIEW last_month AS SELECT id FROM visits WHERE at > now() - interval '1 month';
INSERT INTO visits VALUES (6, 'a', '2026-02-28 12:00');
clock 2026-03-29 13:00:00+00
SELECT * FROM last_month;
clock 2026-03-30 01:00:00+00
SELECT * FROM last_month;
----
6

clock 2026-04-01 00:00:00+00
SELECT * FROM last_month;

-- A condition on the clock alone switches every row at once.
CREATE MATERIALIZED VIEW embargoed AS SELECT count(*) FROM visits WHERE current_date >= '2026-05-01';
SELECT * FROM embargoed;
----
0

clock 2026-05-01 00:00:00+00
SELECT * FROM embargoed;
----
5

-- A value that fails is NULL, and is counted once however often the bound moves.
CREATE TABLE raw (at text);
CREATE MATERIALIZED VIEW parsed AS SELECT at FROM raw WHERE at::timestamptz > now();
INSERT INTO raw VALUES ('soon'), ('2026-06-01');
SELECT * FROM parsed;
----
2026-06-01

clock 2026-07-01 00:00:00+00
SELECT * FROM parsed;
SELECT error_count FROM weir.views WHERE name = 'parsed';
----
1
