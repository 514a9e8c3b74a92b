-- Every bid: the cost of reading and decoding alone.
SELECT auction, bidder, price, date_time, extra
FROM bid
