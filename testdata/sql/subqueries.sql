portable

CREATE TABLE teams (id int PRIMARY KEY, name text, budget int);
CREATE TABLE players (id int PRIMARY KEY, team int, wage bigint);
INSERT INTO teams VALUES (1, 'red', 100), (2, 'blue', 10), (3, 'green', NULL), (4, NULL, 0);
INSERT INTO players VALUES (1, 1, 30), (2, 1, 50), (3, 2, 20), (4, NULL, 5), (5, 2, NULL);

CREATE MATERIALIZED VIEW staffed AS SELECT id FROM teams t WHERE EXISTS (SELECT FROM players p WHERE p.team = t.id);
CREATE MATERIALIZED VIEW unstaffed AS SELECT id FROM teams t WHERE NOT EXISTS (SELECT FROM players p WHERE p.team = t.id);
CREATE MATERIALIZED VIEW not_in AS SELECT id FROM teams WHERE id NOT IN (SELECT team FROM players);
CREATE MATERIALIZED VIEW marks AS
    SELECT id, id IN (SELECT team FROM players) AS among, budget > ALL (SELECT wage FROM players p WHERE p.team = t.id) AS affords,
        EXISTS (SELECT FROM players p WHERE p.wage > t.budget) AS outbid
    FROM teams t;
CREATE MATERIALIZED VIEW sizes AS
    SELECT id, (SELECT count(*) FROM players p WHERE p.team = t.id) AS size, (SELECT max(wage) FROM players) - budget AS short FROM teams t;
CREATE MATERIALIZED VIEW best_paid AS
    SELECT id FROM players p WHERE wage = (SELECT max(wage) FROM players q WHERE q.team = p.team);

SELECT * FROM staffed;
----
1
2

SELECT * FROM unstaffed;
----
3
4

-- One NULL in the subquery leaves NOT IN with no rows.
SELECT * FROM not_in;

SELECT * FROM marks;
----
1|t|t|f
2|t|f|t
3|NULL|t|f
4|NULL|t|t

SELECT * FROM sizes;
----
1|2|-50
2|2|40
3|0|NULL
4|0|50

SELECT * FROM best_paid;
----
2
3

UPDATE players SET team = 3 WHERE team IS NULL;
DELETE FROM players WHERE team = 2;

SELECT * FROM staffed;
----
1
3

SELECT * FROM not_in;
----
2
4

SELECT * FROM marks;
----
1|t|t|f
2|f|t|t
3|t|NULL|f
4|f|t|t

SELECT * FROM sizes;
----
1|2|-50
2|0|40
3|1|NULL
4|0|50

DELETE FROM players WHERE wage < (SELECT budget / 2 FROM teams WHERE teams.id = players.team);
UPDATE teams SET budget = (SELECT sum(wage) FROM players WHERE team = teams.id);
INSERT INTO players VALUES (6, 4, 1), ((SELECT max(id) + 10 FROM players), 4, 2), (7, 4, NULL);

SELECT * FROM teams;
----
1|red|50
2|blue|NULL
3|green|5
4|NULL|NULL

SELECT * FROM players;
----
14|4|2
2|1|50
4|3|5
6|4|1
7|4|NULL

-- A reference may cross several levels, an aggregate, a union and an outer join.
SELECT id FROM teams t WHERE EXISTS (
    SELECT FROM players p WHERE p.team = t.id AND p.wage >= (SELECT min(wage) + t.id - 3 FROM players q WHERE q.team = t.id));
----
1
3
4

SELECT id, (SELECT sum(n) FROM (SELECT count(*) AS n FROM players WHERE team < t.id UNION ALL SELECT t.id * 100) u) FROM teams t;
----
1|100
2|201
3|301
4|402

SELECT id, (SELECT count(p.id) + 10 * count(*) FROM teams o LEFT JOIN players p ON p.team = o.id AND p.id > t.id + 2) FROM teams t;
----
1|64
2|63
3|63
4|52

-- An aggregate of only the enclosing query's columns belongs to that query.
SELECT team, (SELECT name FROM teams WHERE id = count(p.id)) FROM players p GROUP BY team;
----
1|red
3|red
4|green

SELECT (SELECT p.wage) FROM players p GROUP BY team;
----
ERROR 42803 column "p.wage" must appear in the GROUP BY clause or be used in an aggregate function

SELECT id FROM teams WHERE (id, 1) IN (SELECT team, wage FROM players);
----
4

SELECT id, (id, budget) NOT IN (SELECT team, wage FROM players), (id, 2) < ANY (SELECT team, wage FROM players) FROM teams;
----
1|f|t
2|t|t
3|f|t
4|NULL|NULL

SELECT name, name LIKE ANY (SELECT left(name, 1) || '%' FROM teams WHERE id < 3), id <> ANY (SELECT team FROM players) FROM teams;
----
NULL|NULL|t
blue|t|t
green|f|t
red|t|t

SELECT t.id, p.id FROM teams t LEFT JOIN players p ON p.team = t.id AND p.id IN (SELECT id + 3 FROM teams) AND EXISTS (SELECT FROM players WHERE id = t.id + 2);
----
1|NULL
2|NULL
3|NULL
4|6
4|7

SELECT id, (SELECT id FROM players WHERE team = t.id) FROM teams t;
----
ERROR 21000 more than one row returned by a subquery used as an expression

SELECT id, CASE WHEN id < 4 THEN (SELECT id FROM players WHERE team = t.id) END FROM teams t;
----
1|2
2|NULL
3|4
4|NULL

SELECT (SELECT id, team FROM players);
----
ERROR 42601 subquery must return only one column

SELECT 1 IN (SELECT id, team FROM players);
----
ERROR 42601 subquery has too many columns

CREATE MATERIALIZED VIEW lateral_totals AS
    SELECT t.id, s.total, r.id AS rich FROM teams t, LATERAL (SELECT sum(wage) AS total FROM players WHERE team = t.id) s
    LEFT JOIN LATERAL (SELECT id FROM players WHERE wage * 2 > s.total) r ON r.id < 10;

SELECT * FROM lateral_totals;
----
1|50|2
2|NULL|NULL
3|5|2
3|5|4
4|3|2
4|3|4

SELECT * FROM teams t, (SELECT t.id) s;
----
ERROR 42P01 missing FROM-clause entry for table "t"

SELECT * FROM teams t RIGHT JOIN LATERAL (SELECT t.id) s ON true;
----
ERROR 42P10 invalid LATERAL reference

SELECT a.id, b.id FROM teams a JOIN teams b ON a.budget IS NOT DISTINCT FROM b.budget;
----
1|1
2|2
2|4
3|3
4|2
4|4

-- A WITH query is computed once, and so is an enclosing query whose values a subquery needs.
WITH drawn AS (SELECT id, random() AS r FROM teams) SELECT count(*) FROM drawn a JOIN drawn b USING (id, r);
----
4

SELECT (SELECT count(*) FROM players WHERE id > r) FROM (SELECT random() AS r FROM teams WHERE id = 1) drawn;
----
5

SELECT (SELECT max(random()) FROM teams) = (SELECT max(random()) FROM teams);
----
f

-- A row of NULLs that matched is not one that an outer join made up.
SELECT t.id, n::text FROM teams t LEFT JOIN (SELECT NULL::int, NULL::int AS b) n ON t.id = 1 WHERE t.id < 3;
----
1|(,)
2|NULL
