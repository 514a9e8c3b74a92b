-- The auctions that are not among those with 1 to 19 bids.
SELECT a.id, a.item_name
FROM auction AS a
WHERE NOT EXISTS (
    SELECT 1 FROM (SELECT auction FROM bid GROUP BY auction HAVING count(*) < 20) AS quiet WHERE quiet.auction = a.id
)
