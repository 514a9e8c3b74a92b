-- q13.sql, as Flink's lookup join.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM (SELECT *, proctime() AS looked_up_at FROM bid) AS b
JOIN side_input FOR SYSTEM_TIME AS OF b.looked_up_at AS s ON b.auction % 10000 = s.id
