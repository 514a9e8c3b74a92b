-- A shop's definitions. "weir apply shop.sql" makes a server match them, and
-- "weir test shop.weirtest" tests them without one.

CREATE SOURCE orders (
    id         bigint,
    product_id integer,
    quantity   integer,
    city       text,
    placed_at  timestamptz,
    WATERMARK FOR placed_at AS placed_at - interval '5 minutes'
) WITH (
    connector = 'kafka',
    topic = 'orders',
    properties.bootstrap.server = 'localhost:9092'
) FORMAT PLAIN ENCODE JSON;

CREATE TABLE products (
    id    integer PRIMARY KEY,
    name  text NOT NULL,
    price numeric NOT NULL
);

CREATE MATERIALIZED VIEW sales AS
SELECT p.name AS product, sum(o.quantity * p.price) AS revenue
FROM orders o JOIN products p ON p.id = o.product_id
GROUP BY p.name;

CREATE MATERIALIZED VIEW last_hour AS
SELECT city, count(*) AS orders
FROM orders
WHERE placed_at > now() - interval '1 hour'
GROUP BY city;

CREATE SINK hourly_orders AS
SELECT window_start, count(*) AS orders
FROM TUMBLE(orders, placed_at, interval '1 hour')
GROUP BY window_start
EMIT ON WINDOW CLOSE
WITH (
    connector = 'kafka',
    topic = 'hourly-orders',
    properties.bootstrap.server = 'localhost:9092'
) FORMAT PLAIN ENCODE JSON;
