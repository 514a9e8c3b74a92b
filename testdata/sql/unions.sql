-- UNION ALL keeps every copy of a row, and UNION one.
portable

CREATE TABLE a (id int PRIMARY KEY, v text);
CREATE TABLE b (id numeric, v text);
INSERT INTO a VALUES (1, 'x'), (2, NULL);
CREATE MATERIALIZED VIEW copies AS SELECT * FROM a UNION ALL SELECT * FROM b UNION ALL SELECT * FROM a UNION ALL SELECT 0, 'constant';
CREATE MATERIALIZED VIEW once AS SELECT v FROM a UNION SELECT v FROM b;
CREATE MATERIALIZED VIEW tally AS SELECT v, count(*), sum(id) FROM copies GROUP BY v;
CREATE MATERIALIZED VIEW nested AS (SELECT v FROM a UNION SELECT v FROM b) UNION ALL SELECT max(v) FROM b;
INSERT INTO b VALUES (1, 'x'), (1, 'x'), (2.5, NULL), (3, 'y');
SELECT * FROM copies;
----
0|constant
1|x
1|x
1|x
1|x
2.5|NULL
2|NULL
2|NULL
3|y

SELECT * FROM once;
----
NULL
x
y

SELECT * FROM nested;
----
NULL
x
y
y

DELETE FROM a WHERE id = 1;
UPDATE b SET v = 'z' WHERE v IS NULL;
SELECT * FROM tally;
----
NULL|2|4
constant|1|0
x|2|2
y|1|3
z|1|2.5

SELECT * FROM once;
----
NULL
x
y
z

DELETE FROM b;
SELECT * FROM copies;
----
0|constant
2|NULL
2|NULL

SELECT * FROM nested;
----
NULL
NULL

SELECT id FROM a UNION ALL SELECT id FROM copies ORDER BY id DESC LIMIT 2;
----
2
2

SELECT id FROM a UNION ALL SELECT id, v FROM b;
----
ERROR 42601 each UNION query must have the same number of columns

SELECT id FROM a UNION ALL SELECT v FROM b;
----
ERROR 42804 UNION types integer and text cannot be matched
