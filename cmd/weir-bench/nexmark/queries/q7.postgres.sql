-- The closed windows of q7.sql.
SELECT auction, price, bidder, date_time, extra
FROM (
    SELECT *, rank() OVER (PARTITION BY window_start ORDER BY price DESC) AS place
    FROM bid, date_bin('10 seconds', date_time, '1970-01-01') AS window_start
) AS ranked
WHERE place = 1 AND window_start + INTERVAL '10 seconds' <= (TABLE watermark)
