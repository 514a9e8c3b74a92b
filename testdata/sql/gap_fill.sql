CREATE TABLE meter (site text, at timestamp, level int, exact numeric, heat real, state text, note text);
CREATE MATERIALIZED VIEW filled AS
SELECT site, at::time, level, exact, heat, state, note
FROM GAP_FILL(meter, at, interval '1 minute', INTERPOLATE(level, exact), interpolate(heat), LOCF(state), KEEPNULL(note), PARTITION_BY(site));
INSERT INTO meter VALUES
  ('a', '2026-01-01 08:00', 0, 1.00, 1, 'on', 'x'), ('a', '2026-01-01 08:04', 10, 2.00, NULL, 'off', 'y'),
  ('b', '2026-01-01 08:01', 0, 0, 0, NULL, 'x'), ('b', '2026-01-01 08:03:30', -100, 1, 5, 'on', 'y'),
  ('b', NULL, 7, 7, 7, 'timeless', NULL), ('b', 'infinity', 8, 8, 8, 'endless', NULL);
SELECT * FROM filled ORDER BY 1, 2, 3;

UPDATE meter SET at = '2026-01-01 08:02' WHERE state = 'off';
DELETE FROM meter WHERE site = 'b' AND level = 0;
SELECT * FROM filled ORDER BY 1, 2, 3;

-- Dates, months, an alias, and a WITH query.
WITH sales (day, n) AS (VALUES (date '2026-01-15', 1), (date '2026-04-15', 2))
SELECT g.d, g.n FROM GAP_FILL(sales, day, '1 month', LOCF(n)) AS g (d) ORDER BY 1;

-- A day is one of the session's zone.
SET TIME ZONE 'Europe/Berlin';
WITH days (at) AS (VALUES (timestamptz '2026-03-28'), (timestamptz '2026-03-31'))
SELECT * FROM GAP_FILL(days, at, '1 day') ORDER BY 1;

RESET TIME ZONE;

-- A gap is never built, so its size does not matter to a reader who stops.
WITH ends (at) AS (VALUES (timestamp '2000-01-01'), (timestamp '9000-01-01'))
SELECT count(*) FROM (SELECT * FROM GAP_FILL(ends, at, '1 microsecond') LIMIT 5000) AS few;

-- A gap is final when the watermark has passed the row that ends it.
CREATE TABLE pulse (at timestamp, v float8, WATERMARK FOR at AS at - interval '1 second') APPEND ONLY;
CREATE MATERIALIZED VIEW closed AS SELECT at::time, v FROM GAP_FILL(pulse, at, '10 seconds', INTERPOLATE(v)) EMIT ON WINDOW CLOSE;
INSERT INTO pulse VALUES ('2026-01-01 00:00:00', 0), ('2026-01-01 00:00:20', 1);
SELECT * FROM closed;

INSERT INTO pulse VALUES ('2026-01-01 00:01:00', 3);
SELECT * FROM closed;

INSERT INTO pulse VALUES ('2026-01-01 00:02:00', 0);
SELECT * FROM closed;

SELECT * FROM GAP_FILL(meter, at);

SELECT * FROM GAP_FILL(meter, level, '1 minute');

SELECT * FROM GAP_FILL(meter, at, '0 minutes');

SELECT * FROM GAP_FILL(meter, at, '1 day -1 hour');

SELECT * FROM GAP_FILL(meter, at, '1 minute', INTERPOLATE(state));

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(level), KEEP(level));

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(at));

SELECT * FROM GAP_FILL(meter, at, '1 minute', LOCF(level + 1));

SELECT * FROM GAP_FILL(meter, at, '1 minute', level);
