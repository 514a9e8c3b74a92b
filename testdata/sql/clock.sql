-- The constants of a statement follow the engine's clock.
clock 2026-03-01 12:30:00+00
SELECT now(), current_timestamp, current_date, localtimestamp, localtime;
----
2026-03-01 12:30:00+00|2026-03-01 12:30:00+00|2026-03-01|2026-03-01 12:30:00|12:30:00

CREATE TABLE log (at timestamptz);
INSERT INTO log VALUES (now());
clock 2026-03-02 00:00:00+00
INSERT INTO log VALUES (now());
SELECT at, now() - at FROM log ORDER BY at;
----
2026-03-01 12:30:00+00|11:30:00
2026-03-02 00:00:00+00|00:00:00
