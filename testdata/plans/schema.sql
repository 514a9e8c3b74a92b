-- Every transcript here starts from these relations. To regenerate the results:
--   go test ./sql/binder -run Transcripts -rewrite
CREATE TABLE customers (id int PRIMARY KEY, name varchar(20) NOT NULL, region text);
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, amount numeric(10, 2));
CREATE TABLE lines (order_id bigint, n int, quantity int, PRIMARY KEY (order_id, n));
CREATE TABLE notes (customer int, body text);
CREATE SOURCE clicks (customer int, url text, ms int, at timestamptz)
  WITH (connector = 'kafka', topic = 'clicks', properties.bootstrap.server = 'localhost:9092')
  FORMAT PLAIN ENCODE JSON;
CREATE MATERIALIZED VIEW spend AS SELECT customer, sum(amount) AS total FROM orders GROUP BY customer;
CREATE SINK drain FROM spend WITH (connector = 'blackhole');
CREATE TABLE readings (sensor int, at timestamptz, value int, WATERMARK FOR at AS at - interval '5 seconds') APPEND ONLY;
