-- A view follows its table, and both outlast a restart.
portable

CREATE TABLE clicks (id int PRIMARY KEY, url text, ms int);
INSERT INTO clicks VALUES (1, '/', 10), (2, '/', 30), (3, '/cart', NULL);
CREATE MATERIALIZED VIEW hits AS SELECT url, count(*), max(ms) FROM clicks GROUP BY url;
SELECT * FROM hits;
----
/cart|1|NULL
/|2|30

restart
DELETE FROM clicks WHERE id = 2;
UPDATE clicks SET url = '' WHERE id = 3;
SELECT * FROM hits;
----
''|1|NULL
/|1|10
