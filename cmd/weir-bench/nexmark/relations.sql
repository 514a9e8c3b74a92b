WITH person AS (
    SELECT id, name, email_address, credit_card, city, state, date_time, extra
    FROM events WHERE event_type = 0
), auction AS (
    SELECT id, item_name, description, initial_bid, reserve, date_time, expires, seller, category, extra
    FROM events WHERE event_type = 1
), bid AS (
    SELECT auction, bidder, price, channel, url, date_time, extra
    FROM events WHERE event_type = 2
)
