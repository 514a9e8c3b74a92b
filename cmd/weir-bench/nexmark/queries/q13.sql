-- Every bid, with the row that it looks up in a table.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM bid AS b
JOIN side_input FOR SYSTEM_TIME AS OF PROCTIME() AS s ON b.auction % 10000 = s.id
