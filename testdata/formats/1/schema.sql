-- One of every kind of object, and of every operator that has state.
-- {topic}, {changes} and {outlet} stand for the WITH clauses of three topics, {registry} for the options
-- that reach a schema registry, and {files} for those of a directory.
CREATE SOURCE orders (id bigint, shop int, price numeric, at timestamptz, tags text[], taxed AS price * 1.2) {topic} FORMAT PLAIN ENCODE JSON;
CREATE TABLE latest (shop int PRIMARY KEY, id bigint) WITH VERSION COLUMN (id) {topic} FORMAT PLAIN ENCODE JSON;
CREATE TABLE shops (id int PRIMARY KEY, name text);
CREATE TABLE notes (note text, ok boolean, day date, span interval, raw bytea, share double precision) APPEND ONLY;
CREATE TABLE profiles (id int PRIMARY KEY, version int, gone boolean, visits int, tags text[])
  ON CONFLICT DO UPDATE IF NOT NULL WITH VERSION COLUMN (version)
  WITH (deleted.column = 'gone', key.ttl = '900 years', merge.increment = 'visits', merge.union = 'tags');

CREATE MATERIALIZED VIEW sales AS
  SELECT name, count(*) AS orders, sum(taxed) AS revenue, avg(o.id) AS mean, min(price) AS least, max(tags) AS tags
  FROM orders o LEFT JOIN shops s ON s.id = o.shop GROUP BY name;
CREATE MATERIALIZED VIEW best AS SELECT name FROM sales WHERE revenue > (SELECT avg(revenue) FROM sales);
CREATE MATERIALIZED VIEW recent AS SELECT id FROM orders WHERE at > now() - interval '1 day';
CREATE MATERIALIZED VIEW words AS SELECT note FROM notes UNION SELECT name FROM shops;
CREATE MATERIALIZED VIEW shares AS SELECT sum(share), max(day) FROM notes;
CREATE MATERIALIZED VIEW ratios AS SELECT id, 6 / (id % 3) AS ratio FROM shops;
CREATE MATERIALIZED VIEW dearest AS SELECT id, price FROM orders ORDER BY price DESC, id LIMIT 5;
CREATE MATERIALIZED VIEW orphans AS SELECT shop FROM latest WHERE shop NOT IN (SELECT id FROM shops);
CREATE MATERIALIZED VIEW variety AS SELECT shop, count(DISTINCT tags), array_agg(id ORDER BY id) FROM orders GROUP BY shop;
CREATE INDEX shops_by_name ON shops (name);
CREATE SINK digest FROM sales WITH (connector = 'blackhole');

CREATE SCHEMA reports;
CREATE FUNCTION doubled(n numeric) RETURNS numeric LANGUAGE SQL RETURN 2 * n;
CREATE VIEW reports.priced AS SELECT id, shop, doubled(price) AS price, tags FROM orders;
COMMENT ON VIEW reports.priced IS 'Orders at twice their price';
CREATE MATERIALIZED VIEW running AS SELECT id, sum(price) OVER (PARTITION BY shop ORDER BY id) FROM reports.priced;
CREATE MATERIALIZED VIEW spread AS
  SELECT shop, percentile_disc(0.5) WITHIN GROUP (ORDER BY id), mode() WITHIN GROUP (ORDER BY tag), var_pop(price), bit_or(id)
  FROM reports.priced, unnest(tags) tag GROUP BY ROLLUP (shop);
CREATE MATERIALIZED VIEW nested AS SELECT ROW(id, name) AS pair, jsonb_build_object('name', name) AS document, MAP {name: id} AS entry FROM shops;
CREATE TABLE ticks (at timestamp, n int DEFAULT 1, WATERMARK FOR at AS at - interval '1 hour') APPEND ONLY;
CREATE MATERIALIZED VIEW daily AS
  SELECT window_start, sum(n) FROM TUMBLE(ticks, at, interval '1 day') GROUP BY window_start EMIT ON WINDOW CLOSE;

CREATE SUBSCRIPTION shop_changes FROM shops WITH (retention = '200 years');
CREATE MATERIALIZED VIEW nearest AS SELECT l.shop, s.name FROM latest l ASOF LEFT JOIN shops s ON s.id <= l.shop;
CREATE MATERIALIZED VIEW neighbours AS SELECT l.shop, s.id FROM latest l JOIN shops s ON s.id BETWEEN l.shop - 1 AND l.shop + 1;
CREATE MATERIALIZED VIEW history AS WITH c AS CHANGELOG FROM shops SELECT id, name, changelog_op FROM c;
CREATE MATERIALIZED VIEW filled AS SELECT at, n FROM GAP_FILL(ticks, at, interval '6 hours', LOCF(n));
CREATE TABLE named (id int PRIMARY KEY, name text);
CREATE SINK naming INTO named FROM shops;

CREATE MATERIALIZED VIEW followed AS
  SELECT a.at, b.at AS later FROM ticks a LEFT JOIN ticks b ON b.n = a.n AND b.at BETWEEN a.at + interval '1 hour' AND a.at + interval '36 hours';
CREATE MATERIALIZED VIEW visited AS
  SELECT p.id, p.visits, s.name FROM profiles p LEFT JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() AS s ON s.id <= p.id;
CREATE TABLE mirrored (id int PRIMARY KEY, n int, body text) {changes} FORMAT DEBEZIUM ENCODE JSON;

CREATE SECRET registry_password AS 'sesame';
CREATE SINK tally AS SELECT ok, count(*) AS n FROM notes GROUP BY ok {outlet}
  FORMAT UPSERT ENCODE AVRO ({registry}, schema.registry.username = 'ann', schema.registry.password = SECRET registry_password);
CREATE TABLE receipts (id int) APPEND ONLY;
CREATE SINK filed FROM receipts WITH ({files}, rollover_seconds = 0) FORMAT PLAIN ENCODE PARQUET;

CREATE MATERIALIZED VIEW hopping AS
  SELECT window_end, sum(n) FROM HOP(ticks, at, interval '12 hours', interval '2 days') GROUP BY window_end;
CREATE MATERIALIZED VIEW bursts AS
  SELECT n, opened, closed, count(*) FROM (
    SELECT n, first_value(at) OVER w AS opened, last_value(at) OVER w AS closed FROM ticks
    WINDOW w AS (PARTITION BY n ORDER BY at SESSION WITH GAP interval '3 hours')
  ) AS t GROUP BY n, opened, closed;
CREATE MATERIALIZED VIEW burst_sizes AS
  SELECT at, count(*) OVER (PARTITION BY n ORDER BY at SESSION WITH GAP interval '3 hours') FROM ticks;
CREATE MATERIALIZED VIEW steps AS SELECT at, lag(at) OVER (ORDER BY at) FROM ticks EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW ages AS SELECT age FROM generate_series(timestamptz '2000-01-01', now(), interval '900 years') AS age;
CREATE MATERIALIZED VIEW modern AS SELECT now() > '2000-01-01' AS modern;
CREATE MATERIALIZED VIEW drawn AS SELECT id, random() < 1 AS drawn FROM shops;
CREATE MATERIALIZED VIEW podium AS
  SELECT shop, id, place FROM (SELECT shop, id, rank() OVER (PARTITION BY shop ORDER BY price DESC) AS place FROM orders) AS o WHERE place <= 2;
CREATE MATERIALIZED VIEW openers AS SELECT DISTINCT ON (shop) shop, id FROM orders ORDER BY shop, id;
CREATE MATERIALIZED VIEW matched AS
  SELECT s.id, label FROM (SELECT id FROM shops WHERE id IN (SELECT shop FROM latest)) AS s FULL JOIN (VALUES (0, 'first'), (9, 'none')) AS l (id, label) USING (id);
CREATE MATERIALIZED VIEW rivals AS
  WITH t AS (SELECT shop, count(*) AS n FROM orders GROUP BY shop) SELECT a.shop, b.shop AS rival FROM t a JOIN t b ON a.n = b.n;

CREATE TABLE trips (id int PRIMARY KEY CHECK (id >= 0), at timestamp, WATERMARK FOR at AS at - interval '1 day' WITH TTL);
CREATE MATERIALIZED VIEW travelled AS SELECT count(*) FROM trips;
CREATE TABLE reshaped (id int, dropped text, amount numeric(6, 2));
INSERT INTO reshaped VALUES (1, 'gone', 2.5);
ALTER TABLE reshaped DROP COLUMN dropped;
ALTER TABLE reshaped ADD COLUMN added text DEFAULT 'since';
ALTER MATERIALIZED VIEW podium SET PARALLELISM = 2;

CREATE ROLE clerks;
CREATE USER ann PASSWORD 'open sesame' IN ROLE clerks;
GRANT SELECT, INSERT ON shops TO clerks;
GRANT USAGE ON SCHEMA reports TO clerks;
ALTER DEFAULT PRIVILEGES IN SCHEMA reports GRANT SELECT ON TABLES TO clerks;
ALTER TABLE notes OWNER TO ann;
