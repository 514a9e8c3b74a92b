CREATE TABLE events (
  k STRUCT<region text, n numeric> PRIMARY KEY,
  body STRUCT<"At" timestamp, items STRUCT<sku text, qty int>[], extra MAP(text, STRUCT<>)>,
  region AS (k).region
);
CREATE MATERIALIZED VIEW sold AS SELECT sku, sum(qty) AS qty FROM events, unnest((body).items) GROUP BY sku;
CREATE MATERIALIZED VIEW firsts AS SELECT (body).items[1] AS item, count(*) AS n, max(k) AS last FROM events GROUP BY 1;
INSERT INTO events VALUES
  (('eu', 1.0), ROW('2024-01-02', ARRAY[ROW('a', 2), ROW('b c', NULL)], MAP {'x': ROW()})),
  (('us', 2), ROW(NULL, ARRAY[('a', 2)], NULL)),
  ('(us,3)', NULL);

-- An equal key overwrites the row.
INSERT INTO events VALUES (('us', 2.00), (NULL, ARRAY[('a', 2), ('a', 5)], NULL));

restart

SELECT * FROM events ORDER BY k;
----
(eu,1.0)|("2024-01-02 00:00:00","{""(a,2)"",""(\\""b c\\"",)""}","{x:()}")|eu
(us,2.00)|(,"{""(a,2)"",""(a,5)""}",)|us
(us,3)|NULL|us

SELECT * FROM sold ORDER BY sku;
----
a|9
b c|NULL

SELECT * FROM firsts ORDER BY item;
----
(a,2)|2|(us,2.00)
NULL|1|(us,3)

SELECT (k).*, (body)."At", (body).items[2].sku, body IS NULL, body IS NOT NULL FROM events ORDER BY k DESC;
----
us|3|NULL|NULL|t|f
us|2.00|NULL|a|f|f
eu|1.0|2024-01-02 00:00:00|b c|f|t

DESCRIBE events;
----
k|struct<region text, n numeric>|primary key|''
body|struct<"At" timestamp without time zone, items struct<sku text, qty integer>[], extra map(text,struct<>)>|''|''
region|text|generated|''

-- Casts go by position.
SELECT k::STRUCT<a text, b int>, CAST(k AS STRUCT<x text, y text>)::text, to_jsonb(body) FROM events WHERE k = ('eu', 1);
----
(eu,1)|(eu,1.0)|{"At": "2024-01-02T00:00:00", "extra": {"x": {}}, "items": [{"qty": 2, "sku": "a"}, {"qty": null, "sku": "b c"}]}

SELECT v FROM (VALUES (ROW(1, NULL)), (ROW(2.5, '2024-01-02'::date)), (ROW(NULL, '2024-01-03'))) t(v) ORDER BY v;
----
(1,)
(2.5,2024-01-02)
(,2024-01-03)

SELECT jsonb_populate_record(ROW(1, ROW(2, 3), NULL)::STRUCT<a int, b STRUCT<c int, d int>, m MAP(int, bool)>, '{"b": {"d": "4"}, "m": {"7": true}}');
----
(1,"(2,4)",{7:t})

SELECT * FROM jsonb_populate_recordset(NULL::STRUCT<a int, b text[]>, '[{"a": 1}, {"b": ["x"]}]') ORDER BY a;
----
1|NULL
NULL|{x}

SELECT k::STRUCT<a text> FROM events;
----
ERROR 42846 cannot cast type struct<region text, n numeric> to struct<a text>

SELECT k::STRUCT<a int, b int> FROM events WHERE region = 'eu';
----
ERROR 22P02 invalid input syntax for type integer: "eu"

SELECT NULL::STRUCT<a int, a text>;
----
ERROR 42701 column "a" specified more than once

SELECT NULL::STRUCT<a varchar(3)>;
----
ERROR 0A000 a length or a precision inside a struct or a map is not supported

SELECT (k).regoin FROM events;
----
ERROR 42703 column "regoin" not found in data type struct<region text, n numeric>

SELECT to_jsonb((k).*) FROM events WHERE region = 'eu';
----
{"n": 1.0, "region": "eu"}

SELECT (region).* FROM events;
----
ERROR 42809 type text is not composite

CREATE TABLE versions (id int PRIMARY KEY, v jsonb) WITH VERSION COLUMN (v);
----
ERROR 42804 version column "v" cannot be of type jsonb
