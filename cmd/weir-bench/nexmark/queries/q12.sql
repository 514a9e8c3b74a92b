-- How many bids each bidder made in each 10 seconds of processing time. A window appears once the clock has closed it.
WITH timed_bid AS (SELECT bidder, read_at FROM events WHERE event_type = 2)
SELECT *
FROM (
    SELECT bidder, count(*) AS bids, window_start, window_end
    FROM TUMBLE(timed_bid, read_at, INTERVAL '10' SECOND)
    GROUP BY bidder, window_start, window_end
) AS counts
WHERE window_end <= now()
