-- Each type as a primary key, a group, both sides of a join, a stored value and a sort key.
portable

CREATE TABLE booleans (v boolean PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_booleans AS SELECT t.v, n FROM booleans t JOIN (SELECT v, count(*) AS n FROM booleans GROUP BY v) g USING (v);
INSERT INTO booleans VALUES (true), (false);
SELECT * FROM joined_booleans ORDER BY v;
----
f|1
t|1

CREATE TABLE smallints (v smallint PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_smallints AS SELECT t.v, n FROM smallints t JOIN (SELECT v, count(*) AS n FROM smallints GROUP BY v) g USING (v);
INSERT INTO smallints VALUES (32767), (-32768), (0);
SELECT * FROM joined_smallints ORDER BY v;
----
-32768|1
0|1
32767|1

CREATE TABLE integers (v integer PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_integers AS SELECT t.v, n FROM integers t JOIN (SELECT v, count(*) AS n FROM integers GROUP BY v) g USING (v);
INSERT INTO integers VALUES (2147483647), (-2147483648), (-1);
SELECT * FROM joined_integers ORDER BY v;
----
-2147483648|1
-1|1
2147483647|1

CREATE TABLE bigints (v bigint PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_bigints AS SELECT t.v, n FROM bigints t JOIN (SELECT v, count(*) AS n FROM bigints GROUP BY v) g USING (v);
INSERT INTO bigints VALUES (9223372036854775807), (-9223372036854775808), (1);
SELECT * FROM joined_bigints ORDER BY v;
----
-9223372036854775808|1
1|1
9223372036854775807|1

CREATE TABLE reals (v real PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_reals AS SELECT t.v, n FROM reals t JOIN (SELECT v, count(*) AS n FROM reals GROUP BY v) g USING (v);
INSERT INTO reals VALUES ('NaN'), ('-Infinity'), (3.4e38), (-0.1), (1e-45);
SELECT * FROM joined_reals ORDER BY v;
----
-Infinity|1
-0.1|1
1e-45|1
3.4e+38|1
NaN|1

CREATE TABLE doubles (v double precision PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_doubles AS SELECT t.v, n FROM doubles t JOIN (SELECT v, count(*) AS n FROM doubles GROUP BY v) g USING (v);
INSERT INTO doubles VALUES ('NaN'), ('Infinity'), (-1.7e308), (0.1), (5e-324);
SELECT * FROM joined_doubles ORDER BY v;
----
-1.7e+308|1
5e-324|1
0.1|1
Infinity|1
NaN|1

CREATE TABLE numerics (v numeric PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_numerics AS SELECT t.v, n FROM numerics t JOIN (SELECT v, count(*) AS n FROM numerics GROUP BY v) g USING (v);
INSERT INTO numerics VALUES ('NaN'), (1.50), (-0.001), (10), (-123456789012345678901234567890123456789012.5), (0);
SELECT * FROM joined_numerics ORDER BY v;
----
-123456789012345678901234567890123456789012.5|1
-0.001|1
0|1
1.50|1
10|1
NaN|1

CREATE TABLE texts (v text PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_texts AS SELECT t.v, n FROM texts t JOIN (SELECT v, count(*) AS n FROM texts GROUP BY v) g USING (v);
INSERT INTO texts VALUES (''), ('a'), ('a b'), ('ab'), ('日本'), ('it''s');
SELECT * FROM joined_texts ORDER BY v;
----
''|1
a|1
a b|1
ab|1
it's|1
日本|1

CREATE TABLE byteas (v bytea PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_byteas AS SELECT t.v, n FROM byteas t JOIN (SELECT v, count(*) AS n FROM byteas GROUP BY v) g USING (v);
INSERT INTO byteas VALUES (''), ('\x00'), ('\x0000'), ('\x00ff'), ('\xff');
SELECT * FROM joined_byteas ORDER BY v;
----
\x|1
\x00|1
\x0000|1
\x00ff|1
\xff|1

CREATE TABLE dates (v date PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_dates AS SELECT t.v, n FROM dates t JOIN (SELECT v, count(*) AS n FROM dates GROUP BY v) g USING (v);
INSERT INTO dates VALUES ('2024-02-29'), ('1969-12-31'), ('0001-01-01'), ('9999-12-31');
SELECT * FROM joined_dates ORDER BY v;
----
0001-01-01|1
1969-12-31|1
2024-02-29|1
9999-12-31|1

CREATE TABLE times (v time PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_times AS SELECT t.v, n FROM times t JOIN (SELECT v, count(*) AS n FROM times GROUP BY v) g USING (v);
INSERT INTO times VALUES ('00:00'), ('23:59:59.999999'), ('12:00:00.5');
SELECT * FROM joined_times ORDER BY v;
----
00:00:00|1
12:00:00.5|1
23:59:59.999999|1

CREATE TABLE timestamps (v timestamp PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_timestamps AS SELECT t.v, n FROM timestamps t JOIN (SELECT v, count(*) AS n FROM timestamps GROUP BY v) g USING (v);
INSERT INTO timestamps VALUES ('1969-12-31 23:59:59.999999'), ('2026-01-01'), ('1970-01-01');
SELECT * FROM joined_timestamps ORDER BY v;
----
1969-12-31 23:59:59.999999|1
1970-01-01 00:00:00|1
2026-01-01 00:00:00|1

CREATE TABLE timestamptzs (v timestamptz PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_timestamptzs AS SELECT t.v, n FROM timestamptzs t JOIN (SELECT v, count(*) AS n FROM timestamptzs GROUP BY v) g USING (v);
INSERT INTO timestamptzs VALUES ('2026-01-01 00:00+05:30'), ('2025-12-31 20:00+00'), ('1900-01-01 00:00-08');
SELECT * FROM joined_timestamptzs ORDER BY v;
----
1900-01-01 08:00:00+00|1
2025-12-31 18:30:00+00|1
2025-12-31 20:00:00+00|1

CREATE TABLE intervals (v interval PRIMARY KEY);
CREATE MATERIALIZED VIEW joined_intervals AS SELECT t.v, n FROM intervals t JOIN (SELECT v, count(*) AS n FROM intervals GROUP BY v) g USING (v);
INSERT INTO intervals VALUES ('1 year 2 mons'), ('-1 day'), ('25 hours'), ('1 day 0.5 seconds'), ('31 days'), ('1 mon');
SELECT * FROM joined_intervals ORDER BY v;
----
-1 days|1
1 day 00:00:00.5|1
25:00:00|1
1 mon|1
31 days|1
1 year 2 mons|1
