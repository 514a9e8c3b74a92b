-- Every bid, with its price converted to another currency in decimal arithmetic.
SELECT auction, bidder, 0.908 * price AS price, date_time, extra
FROM bid
