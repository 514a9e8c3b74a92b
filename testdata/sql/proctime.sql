clock 2026-01-01 10:00:00+00
CREATE TABLE events (name text, k AS lower(name) PRIMARY KEY, at AS proctime(), n int, day date AS proctime());
CREATE TABLE due (n int, by AS proctime() + n * interval '1 day');
CREATE MATERIALIZED VIEW recent AS SELECT k FROM events WHERE at > now() - interval '1 day';
INSERT INTO events (name, n) VALUES ('Ann', 1), ('Bob', 2);
INSERT INTO due VALUES (1), (2);
clock 2026-01-02 09:00:00+00
INSERT INTO events (name, n) VALUES ('ANN', 3);
UPDATE due SET n = 3 WHERE n = 2;
restart
clock 2026-01-02 11:00:00+00
SELECT * FROM events ORDER BY k;
----
ANN|ann|2026-01-02 09:00:00+00|3|2026-01-02
Bob|bob|2026-01-01 10:00:00+00|2|2026-01-01

SELECT * FROM due ORDER BY n;
----
1|2026-01-02 10:00:00+00
3|2026-01-05 09:00:00+00

SELECT * FROM recent;
----
ann

INSERT INTO events (n) VALUES (4);
----
ERROR 23502 null value in column "k" of relation "events" violates not-null constraint

UPDATE events SET at = now();
----
ERROR 428C9 cannot write a value to generated column "at"

DESCRIBE events;
----
name|text|''|''
k|text|primary key, generated|''
at|timestamp with time zone|generated|''
n|integer|''|''
day|date|generated|''
