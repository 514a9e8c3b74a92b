-- The closed windows of q5.sql.
WITH counts AS (
    SELECT auction, date_bin('2 seconds', date_time, '1970-01-01') + slides * INTERVAL '2 seconds' AS window_end, count(*) AS bids
    FROM bid, generate_series(1, 5) AS slides
    GROUP BY 1, 2
)
SELECT auction, bids, window_end
FROM (SELECT *, rank() OVER (PARTITION BY window_end ORDER BY bids DESC) AS place FROM counts) AS ranked
WHERE place = 1 AND window_end <= (TABLE watermark)
