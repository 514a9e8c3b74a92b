-- The bids with the highest price of each 10 seconds.
SELECT b.auction, b.price, b.bidder, b.date_time, b.extra
FROM bid AS b
JOIN (
    SELECT window_end, max(price) AS price
    FROM TUMBLE(bid, date_time, INTERVAL '10' SECOND)
    GROUP BY window_start, window_end
) AS highest ON b.price = highest.price
WHERE b.date_time >= highest.window_end - INTERVAL '10' SECOND AND b.date_time < highest.window_end
EMIT ON WINDOW CLOSE
