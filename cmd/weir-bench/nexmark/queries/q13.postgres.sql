-- q13.sql, whose table never changes.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM bid AS b
JOIN side_input AS s ON b.auction % 10000 = s.id
