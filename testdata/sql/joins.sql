-- Every kind of join, as rows come, change their keys and go. A NULL key matches nothing.
portable

CREATE TABLE l (id int PRIMARY KEY, k int, v text);
CREATE TABLE r (id int PRIMARY KEY, k bigint, w text);
CREATE MATERIALIZED VIEW inner_join AS SELECT v, w FROM l JOIN r ON l.k = r.k;
CREATE MATERIALIZED VIEW left_join AS SELECT v, w FROM l LEFT JOIN r ON l.k = r.k;
CREATE MATERIALIZED VIEW right_join AS SELECT v, w FROM l RIGHT JOIN r ON l.k = r.k;
CREATE MATERIALIZED VIEW full_join AS SELECT v, w FROM l FULL JOIN r ON l.k = r.k;
CREATE MATERIALIZED VIEW cross_join AS SELECT count(*) FROM l CROSS JOIN r;
CREATE MATERIALIZED VIEW joins AS
  SELECT 'inner' AS kind, * FROM inner_join UNION ALL SELECT 'left', * FROM left_join
  UNION ALL SELECT 'right', * FROM right_join UNION ALL SELECT 'full', * FROM full_join
  UNION ALL SELECT 'cross', count::text, NULL FROM cross_join;

INSERT INTO l VALUES (1, 10, 'a'), (2, 20, 'b'), (3, NULL, 'c');
SELECT * FROM joins;
----
cross|0|NULL
full|a|NULL
full|b|NULL
full|c|NULL
left|a|NULL
left|b|NULL
left|c|NULL

INSERT INTO r VALUES (1, 10, 'x'), (2, 10, 'y'), (3, NULL, 'z');
SELECT * FROM joins;
----
cross|9|NULL
full|NULL|z
full|a|x
full|a|y
full|b|NULL
full|c|NULL
inner|a|x
inner|a|y
left|a|x
left|a|y
left|b|NULL
left|c|NULL
right|NULL|z
right|a|x
right|a|y

-- One of two matches goes, so the left row is not padded.
UPDATE r SET k = 20 WHERE w = 'y';
SELECT * FROM joins;
----
cross|9|NULL
full|NULL|z
full|a|x
full|b|y
full|c|NULL
inner|a|x
inner|b|y
left|a|x
left|b|y
left|c|NULL
right|NULL|z
right|a|x
right|b|y

-- Keys become NULL, and stop being so.
UPDATE l SET k = CASE WHEN k IS NULL THEN 20 END WHERE v <> 'b';
SELECT * FROM joins;
----
cross|9|NULL
full|NULL|x
full|NULL|z
full|a|NULL
full|b|y
full|c|y
inner|b|y
inner|c|y
left|a|NULL
left|b|y
left|c|y
right|NULL|x
right|NULL|z
right|b|y
right|c|y

-- The primary key is no part of the result.
UPDATE l SET id = id + 10;
UPDATE r SET id = -id, w = upper(w);
SELECT * FROM joins;
----
cross|9|NULL
full|NULL|X
full|NULL|Z
full|a|NULL
full|b|Y
full|c|Y
inner|b|Y
inner|c|Y
left|a|NULL
left|b|Y
left|c|Y
right|NULL|X
right|NULL|Z
right|b|Y
right|c|Y

DELETE FROM l;
SELECT * FROM joins;
----
cross|0|NULL
full|NULL|X
full|NULL|Y
full|NULL|Z
right|NULL|X
right|NULL|Y
right|NULL|Z

DELETE FROM r;
SELECT * FROM joins;
----
cross|0|NULL
