-- SHOW, DESCRIBE, SET and EXPLAIN.
CREATE TABLE t (id int PRIMARY KEY, price decimal(8,2) NOT NULL, name varchar(10), note string, at timestamptz, f double);
CREATE TABLE clicks (url text, ms int);
CREATE MATERIALIZED VIEW v AS SELECT sum(id) AS a, sum(id::int8) AS b, avg(id), count(*), max(at) FROM t GROUP BY name;
SHOW TABLES;
----
clicks
t

SHOW SOURCES;
SHOW COLUMNS FROM t;
----
id|integer|primary key|''
price|numeric(8,2)|not null|''
name|character varying(10)|''|''
note|text|''|''
at|timestamp with time zone|''|''
f|double precision|''|''

-- The keys that weir adds stay hidden.
DESCRIBE clicks;
----
url|text|''|''
ms|integer|''|''

DESCRIBE v;
----
a|bigint|''|''
b|numeric|''|''
avg|numeric|''|''
count|bigint|''|''
max|timestamp with time zone|''|''

SHOW CREATE TABLE clicks;
----
public.clicks|CREATE TABLE clicks (url TEXT, ms INT)

SHOW CREATE MATERIALIZED VIEW t;
----
ERROR 42809 "t" is a table, not a materialized view

SELECT current_database(), current_schema(), current_user, version() LIKE 'PostgreSQL 15%';
----
dev|public|root|t

SET application_name = 'report';
SHOW application_name;
----
report

RESET application_name;
SHOW application_name;
----
''

SET DateStyle = 'German';
----
ERROR 0A000 DateStyle = "German" is not supported

SHOW nothing;
----
ERROR 42704 unrecognized configuration parameter "nothing"

FLUSH;
FLUSH SOURCES;

-- EXPLAIN runs nothing.
INSERT INTO clicks VALUES ('/', 1);
EXPLAIN CREATE MATERIALIZED VIEW hits AS SELECT url, count(*), max(ms) FROM clicks GROUP BY url;
----
Materialize (url, count, max)  [key: (url)]
└─ Aggregate (count(*), max(clicks.ms)) by (clicks.url)  [key: (clicks.url)]
   └─ Exchange by (clicks.url)  [key: (clicks._row_id)]
      └─ Scan clicks (clicks.url, clicks.ms, clicks._row_id)  [key: (clicks._row_id)]

EXPLAIN DELETE FROM clicks WHERE ms > 0;
----
DELETE clicks
Filter clicks.ms > 0
└─ Scan clicks (clicks.url, clicks.ms, clicks._row_id)

EXPLAIN SELECT 1 / (ms - 1) FROM clicks;
----
Project (1 / (clicks.ms - 1), clicks._row_id)
└─ Scan clicks (clicks.ms, clicks._row_id)

SHOW MATERIALIZED VIEWS;
----
v

SELECT * FROM clicks;
----
/|1
