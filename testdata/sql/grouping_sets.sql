-- GROUPING SETS, ROLLUP and CUBE, in views and in queries.
portable

CREATE TABLE sales (id int PRIMARY KEY, region text, item text, n int);

CREATE MATERIALIZED VIEW rolled AS
SELECT region, item, grouping(region, item) AS level, count(*), sum(n), max(n) FILTER (WHERE n < 9), count(DISTINCT item) AS items
FROM sales GROUP BY ROLLUP (region, item);

CREATE MATERIALIZED VIEW cubed AS
SELECT upper(region) AS region, n % 2 AS odd, count(*), sum(n) FROM sales GROUP BY CUBE (upper(region), n % 2) HAVING grouping(n % 2) = 0 OR count(*) <> 2;

CREATE MATERIALIZED VIEW listed AS SELECT region, item, array_agg(n ORDER BY id) FROM sales GROUP BY GROUPING SETS (region, item, (), ());

-- An empty set has its row on empty input.
SELECT * FROM rolled;
----
NULL|NULL|3|0|NULL|NULL|0

SELECT * FROM listed;
----
NULL|NULL|NULL
NULL|NULL|NULL

INSERT INTO sales VALUES (1, 'north', 'tea', 4), (2, 'north', 'jam', 9), (3, 'south', 'tea', 1), (4, NULL, 'tea', 2), (5, 'south', NULL, NULL);

SELECT * FROM rolled;
----
NULL|NULL|1|1|2|2|1
NULL|NULL|3|5|16|4|2
NULL|tea|0|1|2|2|1
north|NULL|1|2|13|4|2
north|jam|0|1|9|NULL|1
north|tea|0|1|4|4|1
south|NULL|0|1|NULL|NULL|0
south|NULL|1|2|1|1|1
south|tea|0|1|1|1|1

SELECT * FROM cubed;
----
NORTH|0|1|4
NORTH|1|1|9
NULL|0|1|2
NULL|0|2|6
NULL|1|2|10
NULL|NULL|1|2
NULL|NULL|1|NULL
NULL|NULL|5|16
SOUTH|1|1|1
SOUTH|NULL|1|NULL

restart

UPDATE sales SET region = 'south' WHERE id = 2;
DELETE FROM sales WHERE id IN (1, 4);

SELECT * FROM rolled;
----
NULL|NULL|3|3|10|1|2
south|NULL|0|1|NULL|NULL|0
south|NULL|1|3|10|1|2
south|jam|0|1|9|NULL|1
south|tea|0|1|1|1|1

SELECT * FROM cubed;
----
NULL|1|2|10
NULL|NULL|1|NULL
NULL|NULL|3|10
SOUTH|1|2|10
SOUTH|NULL|1|NULL
SOUTH|NULL|3|10

SELECT * FROM listed;
----
NULL|NULL|{9,1,NULL}
NULL|NULL|{9,1,NULL}
NULL|NULL|{NULL}
NULL|jam|{9}
NULL|tea|{1}
south|NULL|{9,1,NULL}

SELECT region, item, count(*) FROM sales GROUP BY region, ROLLUP (region, item);
----
south|NULL|1
south|NULL|3
south|NULL|3
south|jam|1
south|tea|1

SELECT region, item, count(*) FROM sales GROUP BY DISTINCT region, ROLLUP (region, item);
----
south|NULL|1
south|NULL|3
south|jam|1
south|tea|1

SELECT region, item, n FROM sales GROUP BY GROUPING SETS (ROLLUP ((region, item)), GROUPING SETS (n)) ORDER BY grouping(n), 1, 2, 3;
----
NULL|NULL|1
NULL|NULL|9
NULL|NULL|NULL
south|jam|NULL
south|tea|NULL
south|NULL|NULL
NULL|NULL|NULL

-- A condition on a grouped column does not reach the rows of the sets that lack it.
SELECT * FROM (SELECT region, item, count(*) FROM sales GROUP BY region, CUBE (item)) s WHERE item IS NULL AND region = 'south';
----
south|NULL|1
south|NULL|3

SELECT 'all', count(*) FROM sales GROUP BY ROLLUP (1);
----
NULL|3
all|3

SELECT 1 FROM sales WHERE false GROUP BY ();
----
1

SELECT region, grouping(region) FROM sales GROUP BY region;
----
south|0

-- A primary key stands for its row only if every set has it.
SELECT id, n, item FROM sales GROUP BY id, ROLLUP (item);
----
2|9|NULL
2|9|jam
3|1|NULL
3|1|tea
5|NULL|NULL
5|NULL|NULL

SELECT id, n FROM sales GROUP BY ROLLUP (id);
----
ERROR 42803 column "sales.n" must appear in the GROUP BY clause or be used in an aggregate function

SELECT grouping(n) FROM sales GROUP BY region;
----
ERROR 42803 arguments to GROUPING must be grouping expressions of the associated query level

SELECT 1 FROM sales WHERE grouping(n) = 0 GROUP BY n;
----
ERROR 42803 grouping operations are not allowed in WHERE

SELECT sum(grouping(n)) FROM sales GROUP BY n;
----
ERROR 42803 grouping operations are not allowed in the argument of an aggregate

SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n, n, n, n, n, n, n);
----
ERROR 54011 CUBE is limited to 12 elements

SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n), CUBE (n, n, n, n, n, n);
----
ERROR 54001 too many grouping sets present (maximum 4096)

-- An empty set has its row for each row of an enclosing query.
SELECT id, (SELECT sum(c + 1) FROM (SELECT count(*) AS c FROM sales i WHERE i.n > o.n GROUP BY ROLLUP (item, o.id)) s) FROM sales o;
----
2|1
3|6
5|1

DELETE FROM sales;

SELECT * FROM rolled;
----
NULL|NULL|3|0|NULL|NULL|0
