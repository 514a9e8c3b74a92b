CREATE TABLE prices (day int PRIMARY KEY, price int);
INSERT INTO prices VALUES (1, NULL), (2, 20), (3, NULL), (4, 40), (5, NULL);
CREATE MATERIALIZED VIEW filled AS
SELECT day, last_value(price IGNORE NULLS) OVER w AS known, lag(price) IGNORE NULLS OVER (ORDER BY day) AS before,
  lead(price, 1, -1 IGNORE NULLS) OVER w AS after, nth_value(price, 2 IGNORE NULLS) OVER w AS second, first_value(price) RESPECT NULLS OVER w AS first
FROM prices WINDOW w AS (ORDER BY day);
SELECT * FROM filled ORDER BY day;
----
1|NULL|NULL|20|NULL|NULL
2|20|NULL|40|NULL|NULL
3|20|20|40|NULL|NULL
4|40|20|-1|40|NULL
5|40|40|-1|40|NULL

UPDATE prices SET price = NULL WHERE day = 4;
UPDATE prices SET price = 10 WHERE day = 1;
SELECT * FROM filled ORDER BY day;
----
1|10|NULL|20|NULL|10
2|20|10|-1|20|10
3|20|20|-1|20|10
4|20|20|-1|20|10
5|20|20|-1|20|10

-- The words are no keywords elsewhere.
SELECT day AS ignore FROM prices ORDER BY ignore NULLS FIRST LIMIT 1;
----
1
