-- q21.sql, with regexp_extract for regexp_match.
SELECT *
FROM (
    SELECT auction, bidder, price, channel,
        CASE lower(channel)
            WHEN 'apple' THEN '0'
            WHEN 'google' THEN '1'
            WHEN 'facebook' THEN '2'
            WHEN 'baidu' THEN '3'
            ELSE regexp_extract(url, '(&|^)channel_id=([^&]*)', 2)
        END AS channel_id
    FROM bid
) AS identified
WHERE channel_id IS NOT NULL
