portable

CREATE TABLE posts (id int PRIMARY KEY, tags varchar(5)[], scores numeric ARRAY, grid int[][]);
CREATE TABLE bundles (tags text[] PRIMARY KEY, name text);
CREATE MATERIALIZED VIEW by_scores AS SELECT scores::float8[] AS scores, count(*) AS n FROM posts GROUP BY posts.scores;
CREATE MATERIALIZED VIEW bundled AS SELECT p.id, b.name FROM posts p JOIN bundles b ON p.tags::text[] = b.tags;
CREATE MATERIALIZED VIEW tagged AS SELECT id, tags[1] AS head, array_append(scores, id) AS longer FROM posts WHERE 'go' = ANY (tags);
CREATE MATERIALIZED VIEW extremes AS SELECT min(grid) AS low, max(grid) AS high FROM posts;
INSERT INTO bundles VALUES ('{go,sql}', 'both'), ('{}', 'none'), ('{NULL}', 'blank');
INSERT INTO posts VALUES
  (1, '{go,sql}', '{1.0,2}', '{{1,2},{3,4}}'),
  (2, ARRAY['a b', 'go', NULL], ARRAY[1.00, 2], ARRAY[[1, 2, 0]]),
  (3, '{}', '{}', '{}'),
  (4, '{NULL}', NULL, NULL);
SELECT * FROM posts ORDER BY grid DESC;
----
4|{NULL}|NULL|NULL
1|{go,sql}|{1.0,2}|{{1,2},{3,4}}
2|{"a b",go,NULL}|{1.00,2}|{{1,2,0}}
3|{}|{}|{}

SELECT * FROM by_scores;
----
NULL|1
{1,2}|2
{}|1

SELECT * FROM bundled;
----
1|both
3|none
4|blank

UPDATE posts SET tags = array_remove(tags, 'sql') || ARRAY['x']::varchar[], scores = scores[2:] WHERE id = 1;
DELETE FROM posts WHERE cardinality(tags) = 0;
SELECT * FROM tagged;
----
1|go|{2,1}
2|a b|{1.00,2,2}

SELECT * FROM bundled;
----
4|blank

SELECT * FROM extremes;
----
{{1,2,0}}|{{1,2},{3,4}}

SELECT grid[2][1], grid[1:2][2:], grid[2][1:1], grid[1:2][5:6], grid[NULL:1], array_dims(grid), 4 > ALL (grid) FROM posts WHERE id = 1;
----
3|{{2},{4}}|{{1},{3}}|{}|NULL|[1:2][1:2]|f

SELECT ARRAY['1', 2.5]::int[], ARRAY[[1], [2.5]], ARRAY[]::date[], '{abcd,NULL}'::varchar(2)[], ARRAY[1] || '{2}', 0 || ARRAY[1.5];
----
{1,3}|{{1},{2.5}}|{}|{ab,NULL}|{1,2}|{0,1.5}

SELECT id FROM posts WHERE id = ANY ('{1,4,9}') AND id <> ALL (ARRAY[4, 5]) AND tags::text[] && '{x,y}' AND 'gopher' LIKE ANY (ARRAY['go%']);
----
1

INSERT INTO posts (id, tags) VALUES (5, '{toolong}');
----
ERROR 22001 value too long for type character varying(5)

SELECT ARRAY[];
----
ERROR 42P18 cannot determine type of empty array

SELECT (1)[1];
----
ERROR 42804 cannot subscript type integer because it does not support subscripting

SELECT 1 = ANY (1);
----
ERROR 42809 op ANY/ALL (array) requires array on right side
