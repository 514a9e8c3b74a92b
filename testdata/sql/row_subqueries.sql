portable

CREATE TABLE points (id int, x int, y int);
INSERT INTO points VALUES (1, 1, 2), (2, 1, NULL), (3, 2, 0);
CREATE MATERIALIZED VIEW before_last AS SELECT id FROM points WHERE (x, y) < (SELECT x, y FROM points ORDER BY id DESC LIMIT 1);
SELECT * FROM before_last;
----
1
2

SELECT id, (x, y) = (SELECT 1, 2), (x, y) <> (SELECT x, y FROM points o WHERE o.id = points.id + 1), (x, y) >= (SELECT 1, 1 WHERE false) FROM points;
----
1|t|NULL|NULL
2|NULL|t|NULL
3|f|NULL|NULL

DELETE FROM points WHERE id = 3;
INSERT INTO points VALUES (4, 1, 3);
SELECT * FROM before_last;
----
1

SELECT (1, 2) = (SELECT x, y FROM points);
----
ERROR 21000 more than one row returned by a subquery used as an expression

SELECT (1, 2) = (SELECT 1, 2, 3);
----
ERROR 42601 unequal number of entries in row expressions

CREATE FUNCTION sign_of(n int) RETURNS text LANGUAGE SQL BEGIN ATOMIC SELECT CASE WHEN n < 0 THEN '-' ELSE '+' END; END;
SELECT sign_of(x - 2) FROM points;
----
-
-
-
