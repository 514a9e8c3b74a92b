-- q5.sql, with Flink's window functions.
WITH counts AS (
    SELECT auction, window_start, window_end, count(*) AS bids
    FROM TABLE(HOP(TABLE bid, DESCRIPTOR(date_time), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
    GROUP BY auction, window_start, window_end
)
SELECT c.auction, c.bids, c.window_end
FROM counts AS c
JOIN (
    SELECT window_start, window_end, max(bids) AS bids FROM counts GROUP BY window_start, window_end
) AS most ON c.window_start = most.window_start AND c.window_end = most.window_end AND c.bids >= most.bids
