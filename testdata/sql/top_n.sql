portable

CREATE TABLE scores (id int PRIMARY KEY, team text, points int);
INSERT INTO scores VALUES (1, 'a', 10), (2, 'a', 30), (3, 'b', 30), (4, 'b', 20), (5, NULL, 5), (6, 'a', NULL);
CREATE MATERIALIZED VIEW podium AS SELECT id, points FROM scores ORDER BY points DESC NULLS LAST, id LIMIT 3;
CREATE MATERIALIZED VIEW second AS SELECT id FROM scores ORDER BY points, id LIMIT 1 OFFSET 1;
CREATE MATERIALIZED VIEW others AS SELECT id FROM scores ORDER BY id OFFSET 4;
CREATE MATERIALIZED VIEW winners AS SELECT id FROM scores ORDER BY points DESC NULLS LAST FETCH FIRST 1 ROW WITH TIES;
CREATE MATERIALIZED VIEW captains AS SELECT DISTINCT ON (team) team, id FROM scores ORDER BY team, points DESC NULLS LAST, id;
CREATE MATERIALIZED VIEW best_team AS SELECT team, sum(points) AS total FROM scores GROUP BY team ORDER BY total DESC, team LIMIT 1;
CREATE MATERIALIZED VIEW sampled AS SELECT count(*) FROM (SELECT * FROM scores LIMIT 5) s;
CREATE MATERIALIZED VIEW nothing AS SELECT id FROM scores ORDER BY id LIMIT 0;

SELECT 'podium', id FROM podium UNION ALL SELECT 'second', id FROM second UNION ALL SELECT 'others', id FROM others
UNION ALL SELECT 'winners', id FROM winners UNION ALL SELECT 'captains', id FROM captains UNION ALL SELECT team, total FROM best_team
UNION ALL SELECT 'sampled', count FROM sampled UNION ALL SELECT 'nothing', id FROM nothing ORDER BY 1, 2;
----
b|50
captains|2
captains|3
captains|5
others|5
others|6
podium|2
podium|3
podium|4
sampled|5
second|1
winners|2
winners|3

DELETE FROM scores WHERE id IN (2, 5);
UPDATE scores SET team = 'b', points = 31 WHERE id = 1;

SELECT 'podium', id FROM podium UNION ALL SELECT 'second', id FROM second UNION ALL SELECT 'others', id FROM others
UNION ALL SELECT 'winners', id FROM winners UNION ALL SELECT 'captains', id FROM captains UNION ALL SELECT team, total FROM best_team
UNION ALL SELECT 'sampled', count FROM sampled UNION ALL SELECT 'nothing', id FROM nothing ORDER BY 1, 2;
----
a|NULL
captains|1
captains|6
podium|1
podium|3
podium|4
sampled|4
second|3
winners|1

INSERT INTO scores VALUES (7, 'c', 30), (8, 'c', 30);
SELECT id, points FROM (SELECT * FROM scores ORDER BY points OFFSET 0 FETCH FIRST 2 ROWS WITH TIES) s ORDER BY id;
----
3|30
4|20
7|30
8|30

SELECT DISTINCT ON (points / 10, team) team, id FROM scores ORDER BY team DESC, points / 10, id DESC LIMIT 3;
----
c|8
b|4
b|3

SELECT DISTINCT ON (1) team AS t, count(*) FROM scores GROUP BY team, points ORDER BY t, 2 DESC;
----
a|1
b|1
c|2

SELECT id FROM scores ORDER BY id LIMIT 9223372036854775807 OFFSET 4;
----
7
8

SELECT DISTINCT ON (team) id FROM scores ORDER BY points;
----
ERROR 42P10 SELECT DISTINCT ON expressions must match initial ORDER BY expressions

CREATE MATERIALIZED VIEW negative AS SELECT id FROM scores LIMIT 'many';
----
ERROR 22P02 invalid input syntax for type bigint: "many"
