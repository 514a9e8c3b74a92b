-- The bids whose channel has an id, by its name or in its URL.
SELECT *
FROM (
    SELECT auction, bidder, price, channel,
        CASE lower(channel)
            WHEN 'apple' THEN '0'
            WHEN 'google' THEN '1'
            WHEN 'facebook' THEN '2'
            WHEN 'baidu' THEN '3'
            ELSE (regexp_match(url, '(&|^)channel_id=([^&]*)'))[2]
        END AS channel_id
    FROM bid
) AS identified
WHERE channel_id IS NOT NULL
