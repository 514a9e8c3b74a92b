-- Conditions beyond an equality, and the other ways to write a join.
portable

CREATE TABLE staff (id int PRIMARY KEY, boss int, team text, pay int);
CREATE TABLE teams (team text, cap int);
INSERT INTO staff VALUES (1, NULL, 'ops', 90), (2, 1, 'ops', 50), (3, 1, 'dev', 95), (4, 3, NULL, NULL);
INSERT INTO teams VALUES ('ops', 60), ('dev', 100), ('law', 70), (NULL, 0);

-- ON decides who is padded, and WHERE who is kept.
CREATE MATERIALIZED VIEW in_on AS SELECT id, cap FROM staff s LEFT JOIN teams t ON s.team = t.team AND pay <= cap;
CREATE MATERIALIZED VIEW in_where AS SELECT id, cap FROM staff s LEFT JOIN teams t ON s.team = t.team WHERE pay <= cap;
CREATE MATERIALIZED VIEW one_sided AS SELECT id, cap FROM staff s FULL JOIN teams t ON s.team = t.team AND id > 1 AND cap < 100;
CREATE MATERIALIZED VIEW no_equality AS SELECT id, t.team FROM staff s LEFT JOIN teams t ON pay > cap AND cap > 0;
CREATE MATERIALIZED VIEW unstaffed AS SELECT t.team FROM staff s RIGHT JOIN teams t USING (team) WHERE id IS NULL;
CREATE MATERIALIZED VIEW merged AS SELECT * FROM staff FULL JOIN teams USING (team);
CREATE MATERIALIZED VIEW bosses AS SELECT e.id, b.id AS boss, e.pay > b.pay AS ahead FROM staff e LEFT JOIN staff b ON e.boss = b.id;
SELECT * FROM in_on;
----
1|NULL
2|60
3|100
4|NULL

SELECT * FROM in_where;
----
2|60
3|100

SELECT * FROM one_sided;
----
1|NULL
2|60
3|NULL
4|NULL
NULL|0
NULL|100
NULL|70

SELECT * FROM no_equality;
----
1|law
1|ops
2|NULL
3|law
3|ops
4|NULL

SELECT * FROM unstaffed;
----
NULL
law

SELECT * FROM merged;
----
NULL|4|3|NULL|NULL
NULL|NULL|NULL|NULL|0
dev|3|1|95|100
law|NULL|NULL|NULL|70
ops|1|NULL|90|60
ops|2|1|50|60

SELECT * FROM bosses;
----
1|NULL|NULL
2|1|f
3|1|t
4|3|NULL

SELECT * FROM staff NATURAL JOIN teams;
----
dev|3|1|95|100
ops|1|NULL|90|60
ops|2|1|50|60

SELECT id, cap FROM staff s, teams t WHERE s.team IS NOT DISTINCT FROM t.team;
----
1|60
2|60
3|100
4|0

SELECT id, cap FROM staff LEFT JOIN teams ON false;
----
1|NULL
2|NULL
3|NULL
4|NULL

SELECT id, cap FROM staff JOIN teams ON pay + 10 = cap OR id = cap / 25;
----
1|100
2|60
2|70
4|100

-- The keys stay, and only the rest of the condition changes. Both sides of the self join change at once.
UPDATE staff SET pay = 150 - pay;
SELECT * FROM in_on;
----
1|60
2|NULL
3|100
4|NULL

SELECT * FROM no_equality;
----
1|NULL
2|law
2|ops
3|NULL
4|NULL

SELECT * FROM bosses;
----
1|NULL|NULL
2|1|t
3|1|f
4|3|NULL

-- A table without a primary key may hold the same row twice.
INSERT INTO teams VALUES ('ops', 60);
SELECT * FROM in_on;
----
1|60
1|60
2|NULL
3|100
4|NULL

UPDATE staff SET boss = id, team = 'law' WHERE id IN (1, 4);
DELETE FROM teams WHERE team = 'ops';
SELECT * FROM merged;
----
NULL|NULL|NULL|NULL|0
dev|3|1|55|100
law|1|1|60|70
law|4|4|NULL|70
ops|2|1|100|NULL

SELECT * FROM unstaffed;
----
NULL

SELECT * FROM bosses;
----
1|1|f
2|1|t
3|1|f
4|4|NULL

-- Equal values of different types and spellings match.
CREATE TABLE exact (n numeric, d date, i interval);
CREATE TABLE rough (f float8, s smallint, t timestamp, i interval);
CREATE MATERIALIZED VIEW matches AS
  SELECT 'float' AS by, n FROM exact JOIN rough ON n = f UNION ALL SELECT 'integer', n FROM exact JOIN rough ON n = s
  UNION ALL SELECT 'date', n FROM exact JOIN rough ON d = t UNION ALL SELECT 'interval', n FROM exact JOIN rough USING (i);
INSERT INTO exact VALUES (2.00, '2026-01-01', '1 day'), (0, '2026-01-02', '1 mon'), ('NaN', NULL, NULL);
INSERT INTO rough VALUES ('-0', 2, '2026-01-01', '30 days'), ('NaN', NULL, '2026-01-02 00:00:01', '24 hours');
SELECT * FROM matches;
----
date|2.00
float|0
float|NaN
integer|2.00
interval|0
interval|2.00
