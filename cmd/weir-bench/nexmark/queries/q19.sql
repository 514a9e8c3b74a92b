-- Each auction's 10 highest bids, with their places. Of equal bids the earlier is ahead.
SELECT auction, bidder, price, channel, url, date_time, extra, place
FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, date_time) AS place FROM bid) AS ranked
WHERE place <= 10
