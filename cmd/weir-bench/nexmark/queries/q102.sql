-- The auctions with at least the mean number of bids, a bound that moves.
SELECT a.id, a.item_name, count(*) AS bids
FROM auction AS a
JOIN bid AS b ON a.id = b.auction
GROUP BY a.id, a.item_name
HAVING count(*) >= (SELECT count(*) / nullif(count(DISTINCT auction), 0) FROM bid)
