-- Every auction, with its highest bid if it has one.
SELECT a.id, a.item_name, highest.price
FROM auction AS a
LEFT JOIN (SELECT auction, max(price) AS price FROM bid GROUP BY auction) AS highest ON a.id = highest.auction
