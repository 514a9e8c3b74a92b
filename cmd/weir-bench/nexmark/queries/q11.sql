-- How many bids each bidder made in each session, which a pause of 10 seconds ends.
SELECT bidder, count(*) AS bids, window_start, last_bid + INTERVAL '10' SECOND AS window_end
FROM (
    SELECT bidder, first_value(date_time) OVER visit AS window_start, last_value(date_time) OVER visit AS last_bid
    FROM bid
    WINDOW visit AS (PARTITION BY bidder ORDER BY date_time SESSION WITH GAP INTERVAL '10' SECOND)
) AS sessions
GROUP BY bidder, window_start, last_bid
EMIT ON WINDOW CLOSE
