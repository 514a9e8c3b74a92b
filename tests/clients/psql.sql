-- What psql prints for this must be the same for weir as for PostgreSQL.
CREATE SCHEMA shop;
CREATE TABLE shop.items (
  shelf smallint, code varchar(8), price numeric(8, 2) NOT NULL DEFAULT 0, tags text[], added timestamp(3), PRIMARY KEY (code, shelf));
CREATE TABLE "Order lines" (
  id bigint CONSTRAINT line_key PRIMARY KEY, item text NOT NULL, quantity int DEFAULT 1 CHECK (quantity > 0), extra jsonb,
  twice int GENERATED ALWAYS AS (quantity * 2) STORED);
CREATE INDEX by_item ON "Order lines" (item, quantity DESC) INCLUDE (extra);
CREATE INDEX by_lower ON "Order lines" (lower(item));
COMMENT ON TABLE "Order lines" IS 'What was ordered';
COMMENT ON COLUMN "Order lines".item IS 'Its code';
COMMENT ON SCHEMA shop IS 'The shop';
\copy "Order lines" (id, item, quantity) FROM stdin CSV
1,tea,2
2,"jam, red",1
3,tea,5
\.
CREATE MATERIALIZED VIEW sold AS SELECT item, sum(quantity) AS total FROM "Order lines" GROUP BY item;
CREATE VIEW large AS SELECT id, item FROM "Order lines" WHERE quantity > 1;
CREATE FUNCTION gross(net numeric, rate numeric) RETURNS numeric LANGUAGE sql AS 'SELECT net * (1 + rate)';

\set wanted tea
SELECT total, gross(total, 0.5) FROM sold WHERE item = :'wanted';
\copy (SELECT * FROM sold ORDER BY item) TO stdout CSV HEADER
SELECT * FROM sold \gdesc

\d
\dt
\dt shop.*
\dm
\dv
\di
\di shop.*
\dn (shop|public)
\df
\dp sold
\d "Order lines"
\d shop.items
\d sold
\d large
\d by_item
\d by_lower
\d line_key

ALTER TABLE shop.items ADD COLUMN weight real;
ALTER TABLE shop.items DROP COLUMN tags;
ALTER VIEW large RENAME TO big;
CREATE TEMPORARY TABLE notes (line text);
SET search_path = shop;
\d items
\d public.big
\di
