clock 2026-01-31 10:00:00+00
CREATE TABLE visits (at timestamptz);
INSERT INTO visits VALUES ('2026-01-30 08:00'), ('2026-02-01 09:00'), ('2026-02-01 10:00');
CREATE MATERIALIZED VIEW present AS SELECT * FROM now();
CREATE MATERIALIZED VIEW today AS SELECT current_date AS day, extract(hour FROM now()) AS hour;
CREATE MATERIALIZED VIEW days AS SELECT * FROM generate_series(timestamptz '2026-01-30', now(), '1 day') WITH ORDINALITY AS s (day, n);
CREATE MATERIALIZED VIEW daily AS SELECT day::date, count(at) FROM days LEFT JOIN visits ON date_trunc('day', at) = day GROUP BY 1;
CREATE MATERIALIZED VIEW months AS SELECT generate_series(timestamp '2025-12-31', localtimestamp - interval '1 hour', '1 month') AS month;
CREATE MATERIALIZED VIEW coming AS SELECT * FROM range(timestamptz '2026-02-01', date_trunc('day', now()), '1 day');
CREATE MATERIALIZED VIEW sliding AS SELECT d::date FROM generate_series(current_date - 1, current_date, '1 day') AS d;
CREATE MATERIALIZED VIEW ages AS SELECT at, (SELECT current_date) - at::date AS age FROM visits WHERE at < (SELECT now());
CREATE MATERIALIZED VIEW turns AS WITH c AS CHANGELOG FROM days SELECT count(*) FROM c;
SELECT * FROM present, today;
----
2026-01-31 10:00:00+00|2026-01-31|10

SELECT * FROM daily;
----
2026-01-30|1
2026-01-31|0

SELECT * FROM coming;

clock 2026-02-02 00:00:00+00
SELECT * FROM present, today;
----
2026-02-02 00:00:00+00|2026-02-02|0

SELECT * FROM daily;
----
2026-01-30|1
2026-01-31|0
2026-02-01|2
2026-02-02|0

SELECT * FROM coming;
----
2026-02-01 00:00:00+00

SELECT * FROM sliding;
----
2026-02-01
2026-02-02

SELECT * FROM ages;
----
2026-01-30 08:00:00+00|3
2026-02-01 09:00:00+00|1
2026-02-01 10:00:00+00|1

restart
clock 2026-03-29 00:00:00+00
SELECT * FROM months;
----
2025-12-31 00:00:00
2026-01-31 00:00:00
2026-02-28 00:00:00
2026-03-28 00:00:00

REFRESH MATERIALIZED VIEW days;
SELECT count(*), max(n), (SELECT * FROM turns) FROM days;
----
59|59|59

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT * FROM generate_series(timestamptz '2026-01-30', now() + interval '7 days', '1 day');
----
Materialize (generate_series, _key_1)  [key: (_key_1); append-only]
└─ Exchange by (ordinality)  [key: (ordinality); append-only]
   └─ Clock from '2026-01-30 00:00:00+00'::timestamp with time zone by '1 day'::interval to now() + '7 days'::interval  [key: (ordinality); append-only]

CREATE MATERIALIZED VIEW bad AS SELECT d FROM visits, generate_series(at, now(), '1 day') AS d;
----
ERROR 0A000 in a materialized view or a sink, the current time beside a relation's rows, outside WHERE, HAVING and ON, is not supported

CREATE MATERIALIZED VIEW bad AS SELECT (SELECT now() - at) FROM visits;
----
ERROR 0A000 in a materialized view or a sink, the current time beside a relation's rows, outside WHERE, HAVING and ON, is not supported

CREATE MATERIALIZED VIEW bad AS SELECT count(*), now();
----
ERROR 0A000 in a materialized view or a sink, the current time beside an aggregate is not supported

CREATE MATERIALIZED VIEW bad AS SELECT 1 ORDER BY now();
----
ERROR 0A000 in a materialized view or a sink, the current time beside a relation's rows, outside WHERE, HAVING and ON, is not supported
