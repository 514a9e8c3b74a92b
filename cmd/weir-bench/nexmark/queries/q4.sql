-- The mean closing price in each category.
SELECT category, avg(closing_price) AS mean_price
FROM (
    SELECT a.category, max(b.price) AS closing_price
    FROM auction AS a
    JOIN bid AS b ON a.id = b.auction
    WHERE b.date_time BETWEEN a.date_time AND a.expires
    GROUP BY a.id, a.category
) AS closed
GROUP BY category
