-- q12.sql, with Flink's window functions.
WITH timed_bid AS (SELECT bidder, read_at FROM events WHERE event_type = 2)
SELECT bidder, count(*) AS bids, window_start, window_end
FROM TABLE(TUMBLE(TABLE timed_bid, DESCRIPTOR(read_at), INTERVAL '10' SECOND))
GROUP BY bidder, window_start, window_end
