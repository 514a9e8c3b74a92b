-- APPEND ONLY keeps the first row of each key, and refuses to change it.
CREATE TABLE firsts (id int PRIMARY KEY, body text) APPEND ONLY;
CREATE MATERIALIZED VIEW last_body AS SELECT max(body) FROM firsts;
INSERT INTO firsts VALUES (1, 'a'), (1, 'z'), (2, 'b');
INSERT INTO firsts VALUES (2, 'y');
SELECT * FROM last_body;
----
b

UPDATE firsts SET body = 'c';
----
ERROR 42809 cannot run UPDATE on table "firsts", which is APPEND ONLY

DELETE FROM firsts;
----
ERROR 42809 cannot run DELETE on table "firsts", which is APPEND ONLY

-- An UPDATE sets what it says, whatever the rule. Onto another key it is an insert.
CREATE TABLE kept (id int PRIMARY KEY, body text) ON CONFLICT DO NOTHING;
INSERT INTO kept VALUES (1, 'a'), (2, 'b'), (3, 'c');
UPDATE kept SET id = id + 1;
UPDATE kept SET body = NULL WHERE id = 2;
UPDATE kept SET id = 4 WHERE id = 3;
SELECT * FROM kept ORDER BY id;
----
2|NULL
4|c

CREATE TABLE profiles (id int PRIMARY KEY, v int, name text, city text)
  ON CONFLICT DO UPDATE IF NOT NULL WITH VERSION COLUMN (v);
CREATE MATERIALIZED VIEW cities AS SELECT city, count(*) FROM profiles GROUP BY city;
INSERT INTO profiles VALUES (1, 2, 'Ann', NULL), (1, 2, NULL, 'Oslo'), (1, 1, 'old', 'old'), (1, NULL, 'none', 'none');
SELECT * FROM profiles;
----
1|2|Ann|Oslo

UPDATE profiles SET name = NULL, v = 0;
INSERT INTO profiles (id, v, city) VALUES (1, 1, 'Rome');
SELECT * FROM profiles;
----
1|1|NULL|Rome

-- Neither a query nor a new view sees a tombstone.
CREATE TABLE stock (id int PRIMARY KEY, v int, gone bool) WITH VERSION COLUMN (v) WITH (deleted.column = gone);
INSERT INTO stock VALUES (1, 1, false), (2, 1, NULL), (3, 1, false), (4, 9, true);
INSERT INTO stock VALUES (1, 5, true);
UPDATE stock SET gone = true, v = 7 WHERE id = 2;
DELETE FROM stock WHERE id = 3;
CREATE MATERIALIZED VIEW stocked AS SELECT id, v FROM stock;
SELECT count(*) FROM stocked;
----
0

restart
INSERT INTO stock VALUES (1, 4, false), (2, 7, false), (3, 0, false), (4, 8, false);
SELECT * FROM stocked ORDER BY id;
----
2|7
3|0

DESCRIBE stock;
----
id|integer|primary key|''
v|integer|version|''
gone|boolean|deleted mark|''
