-- The lowest closing price. Each higher bid retracts an auction's earlier one.
SELECT min(closing_price) AS lowest_price
FROM (
    SELECT max(b.price) AS closing_price
    FROM auction AS a
    JOIN bid AS b ON a.id = b.auction
    WHERE b.date_time BETWEEN a.date_time AND a.expires
    GROUP BY a.id
) AS closed
