-- Orders arrive on a Kafka topic, as JSON.
CREATE SOURCE orders (
    id         bigint,
    product_id integer,
    quantity   integer,
    city       text,
    placed_at  timestamptz
) WITH (
    connector = 'kafka',
    topic = 'orders',
    properties.bootstrap.server = '{broker}',
    scan.startup.mode = 'earliest'
) FORMAT PLAIN ENCODE JSON;

-- Products are an ordinary table. Change a row, and every view follows.
CREATE TABLE products (
    id    integer PRIMARY KEY,
    name  text NOT NULL,
    price numeric NOT NULL
);

INSERT INTO products VALUES
    (1, 'Coffee beans', 14.50),
    (2, 'Paper filters', 4.25),
    (3, 'Mug', 11.00),
    (4, 'Milk jug', 18.75),
    (5, 'Kettle', 42.00),
    (6, 'Grinder', 64.90);

CREATE MATERIALIZED VIEW sales AS
SELECT p.name AS product, o.city, count(*) AS orders, sum(o.quantity * p.price) AS revenue
FROM orders o JOIN products p ON p.id = o.product_id
GROUP BY p.name, o.city;

-- Views can read other views.
CREATE MATERIALIZED VIEW sales_by_product AS
SELECT product, sum(orders) AS orders, sum(revenue) AS revenue
FROM sales
GROUP BY product;

-- A rolling window: as time passes, orders leave the sums and the join.
CREATE MATERIALIZED VIEW last_10_seconds AS
SELECT o.city, count(*) AS orders, sum(o.quantity * p.price) AS revenue
FROM orders o JOIN products p ON p.id = o.product_id
WHERE o.placed_at > now() - interval '10 seconds'
GROUP BY o.city;
