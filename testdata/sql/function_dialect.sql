CREATE TABLE events (id int PRIMARY KEY, at timestamptz);
CREATE FUNCTION recent(at timestamptz) RETURNS bool RETURN at > now() - interval '1 day';
CREATE FUNCTION noisy(x float8) RETURNS float8 RETURN x + random();
SHOW FUNCTIONS;
----
noisy|double precision|double precision|sql
recent|timestamp with time zone|boolean|sql

CREATE MATERIALIZED VIEW v AS SELECT id, floor(noisy(id)) FROM events;
DROP MATERIALIZED VIEW v;

CREATE TABLE g (a int, b float8 AS random());
----
ERROR 42P17 a generation expression cannot use random()

CREATE FUNCTION forever(x int) RETURNS int RETURN forever(x);
----
ERROR 0A000 the recursive function forever(integer) is not supported

CREATE FUNCTION ping(x int) RETURNS int RETURN x;
CREATE FUNCTION pong(x int) RETURNS int RETURN ping(x) + ping(x) + x + x + x + x + x + x;
CREATE OR REPLACE FUNCTION ping(x int) RETURNS int RETURN pong(x);
----
ERROR 0A000 the recursive function ping(integer) is not supported

SELECT pong(pong(pong(pong(pong(pong(pong(pong(id)))))))) FROM events;
----
ERROR 54001 statement expands to more than 2097152 terms

CREATE FUNCTION script(x int) RETURNS int LANGUAGE python AS 'return x';
----
ERROR 0A000 a function in the language python is not supported

CREATE FUNCTION many() RETURNS SETOF int LANGUAGE SQL AS 'SELECT 1';
----
ERROR 0A000 SETOF or %TYPE is not supported

SELECT 'a' COLLATE "en_US";
----
ERROR 0A000 collation "en_US" is not supported

-- A view keeps the zone and the functions that it was created with. Clocks in Berlin go forward on March 31.
clock 2024-03-31 10:00:00+00
restarts off
SET TIME ZONE 'Europe/Berlin';
CREATE MATERIALIZED VIEW last_day AS SELECT id, at::time AS clock FROM events WHERE recent(at);
CREATE MATERIALIZED VIEW today AS SELECT id FROM events WHERE at >= current_date;
SET TIME ZONE DEFAULT;
DROP FUNCTION recent;
INSERT INTO events VALUES (1, '2024-03-30 10:30'), (2, '2024-03-30 11:30'), (3, '2024-03-30 23:30'), (4, '2024-03-31 22:30');
SELECT * FROM last_day;
----
2|12:30:00
3|00:30:00
4|00:30:00

SELECT * FROM today;
----
3
4

clock 2024-03-31 22:10:00+00
SELECT * FROM today;
----
4

DROP MATERIALIZED VIEW last_day, today;

restarts on
