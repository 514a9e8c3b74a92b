-- The closed sessions of q11.sql. A bid's session is the number of long pauses before it.
WITH pauses AS (
    SELECT bidder, date_time, date_time - lag(date_time) OVER (PARTITION BY bidder ORDER BY date_time) AS pause
    FROM bid
), sessions AS (
    SELECT *, count(*) FILTER (WHERE pause >= '10 seconds') OVER (PARTITION BY bidder ORDER BY date_time) AS session
    FROM pauses
)
SELECT bidder, count(*), min(date_time), max(date_time) + INTERVAL '10 seconds'
FROM sessions
GROUP BY bidder, session
HAVING max(date_time) + INTERVAL '10 seconds' < (TABLE watermark)
