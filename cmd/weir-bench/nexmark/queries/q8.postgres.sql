-- The closed windows of q8.sql.
SELECT id, name, window_start
FROM person, date_bin('10 seconds', date_time, '1970-01-01') AS window_start
WHERE (id, window_start) IN (SELECT seller, date_bin('10 seconds', date_time, '1970-01-01') FROM auction)
    AND window_start + INTERVAL '10 seconds' <= (TABLE watermark)
