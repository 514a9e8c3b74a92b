-- What q12.sql's windows must add up to, wherever the clock divides them.
SELECT bidder, count(*) FROM bid GROUP BY bidder
