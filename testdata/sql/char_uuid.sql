portable

CREATE TABLE codes (code char(4) PRIMARY KEY, flag char, name text COLLATE "C", id uuid);
INSERT INTO codes VALUES ('ab', 'y', 'ab', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), ('abcd  ', NULL, 'ab  ', '{00000000000000000000000000000001}'), ('é', ' ', 'é', NULL);
INSERT INTO codes VALUES ('abcde');
----
ERROR 22001 value too long for type character(4)

INSERT INTO codes (code, id) VALUES ('x', 'a0ee');
----
ERROR 22P02 invalid input syntax for type uuid: "a0ee"

SELECT concat(code, '.'), code || '.', length(code), octet_length(code), flag = '', pg_typeof(code), to_jsonb(code) FROM codes;
----
ab  .|ab.|2|4|f|character|"ab  "
abcd.|abcd.|4|4|NULL|character|"abcd"
é   .|é.|1|5|t|character|"é   "

SELECT code = name, code = 'ab ', code LIKE 'ab', code LIKE 'ab%', code ~ 'b$', lower(code) || '.' FROM codes;
----
f|f|f|t|f|abcd.
t|f|f|f|f|é.
t|t|f|t|f|ab.

SELECT name FROM codes WHERE code = 'ab';
----
ab

SELECT name FROM codes WHERE code IN ('abcd ', 'é') OR code > 'z';
----
ab  
é

SELECT 'abc'::char(2), 12::char(3) || '.', ' 12 '::char(5)::int, true::char(2), ARRAY['a', 'bcd']::char(2)[], 'abc'::char;
----
ab|12.|12|tr|{"a ",bc}|a

-- Values that differ in their padding are one key.
CREATE TABLE wide (code char(7), n int);
CREATE MATERIALIZED VIEW matches AS SELECT name, sum(n) FROM codes JOIN wide USING (code) GROUP BY name;
CREATE MATERIALIZED VIEW kinds AS SELECT count(*) FROM (SELECT code FROM codes UNION SELECT code FROM wide) u;
INSERT INTO wide VALUES ('ab', 1), ('ab ', 2), ('é', 4), ('other', 8);
SELECT * FROM matches;
----
ab|3
é|4

SELECT * FROM kinds;
----
4

DELETE FROM wide WHERE n IN (1, 8);
SELECT * FROM matches;
----
ab|2
é|4

SELECT * FROM kinds;
----
3

SELECT id, id::text LIKE 'a0%', to_jsonb(id), ARRAY[id] FROM codes ORDER BY id;
----
00000000-0000-0000-0000-000000000001|f|"00000000-0000-0000-0000-000000000001"|{00000000-0000-0000-0000-000000000001}
a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|t|"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"|{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}
NULL|NULL|NULL|{NULL}

SELECT name FROM codes WHERE id = 'a0eebc999c0b4ef8bb6d6bb9bd380a11';
----
ab

SELECT id = name FROM codes;
----
ERROR 42883 operator does not exist: uuid = text

CREATE TABLE tokens (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n int);
INSERT INTO tokens (n) SELECT generate_series(1, 20);
SELECT count(*), bool_and(id::text ~ '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$') FROM tokens;
----
20|t

-- CREATE TABLE AS keeps the length or precision of a column or a cast, and of nothing else.
CREATE TABLE copied AS SELECT code, n::numeric(4, 1) AS fixed, n::numeric(4, 1) + 0 AS free, c.flag FROM wide JOIN (SELECT flag FROM codes LIMIT 0) c ON true;
INSERT INTO copied VALUES ('a', 1.26, 1.26, 'y');
INSERT INTO copied (flag) VALUES ('yes');
----
ERROR 22001 value too long for type character(1)

SELECT concat(code, '.'), fixed, free FROM copied;
----
a      .|1.3|1.26

CREATE TABLE mixed AS SELECT 'a'::varchar(1) AS same, 'a'::varchar(1) AS other UNION SELECT 'b'::varchar(1), 'b'::varchar(2);
INSERT INTO mixed VALUES ('c', 'long');
INSERT INTO mixed VALUES ('long', 'c');
----
ERROR 22001 value too long for type character varying(1)

CREATE TABLE reserved (xmin int);
----
ERROR 42701 column name "xmin" conflicts with a system column name
