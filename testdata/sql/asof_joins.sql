CREATE TABLE trades (id int PRIMARY KEY, symbol text, at int);
CREATE TABLE quotes (id int PRIMARY KEY, symbol text, at bigint, bid int);
CREATE MATERIALIZED VIEW last_quote AS SELECT t.id, bid FROM trades t ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.at >= q.at;
CREATE MATERIALIZED VIEW next_quote AS SELECT trades.id, bid FROM trades ASOF JOIN quotes ON quotes.at > trades.at + 1;

-- ON says which rows compete, and WHERE tests the winner.
CREATE MATERIALIZED VIEW in_on AS SELECT t.id, bid FROM trades t ASOF LEFT OUTER JOIN quotes q ON t.symbol = q.symbol AND t.at >= q.at AND bid < 12 AND t.id <> 2;
CREATE MATERIALIZED VIEW in_where AS SELECT t.id, bid FROM trades t ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.at >= q.at WHERE bid < 12;

-- These say the same without ASOF, so the differences stay empty.
CREATE VIEW spelt_out AS SELECT t.id, (SELECT bid FROM quotes q WHERE t.symbol = q.symbol AND t.at >= q.at ORDER BY q.at DESC, q.id LIMIT 1) FROM trades t;
CREATE VIEW differences AS (TABLE last_quote EXCEPT ALL TABLE spelt_out) UNION ALL (TABLE spelt_out EXCEPT ALL TABLE last_quote);
INSERT INTO trades VALUES (1, 'x', 5), (2, 'x', 10), (3, 'x', 20), (4, 'y', 20), (5, NULL, 20), (6, 'x', NULL);
INSERT INTO quotes VALUES (1, 'x', 10, 11), (3, 'x', 15, 13), (2, 'x', 15, 12), (4, NULL, 1, 14), (5, 'y', NULL, 15);
SELECT * FROM last_quote;
----
1|NULL
2|11
3|12
4|NULL
5|NULL
6|NULL

SELECT * FROM next_quote;
----
1|11
2|12

SELECT * FROM in_on;
----
1|NULL
2|NULL
3|11
4|NULL
5|NULL
6|NULL

SELECT * FROM in_where;
----
2|11

restart
DELETE FROM quotes WHERE id = 2;
UPDATE quotes SET at = 4 WHERE id = 1;
UPDATE trades SET symbol = 'x' WHERE id = 4;
SELECT * FROM last_quote;
----
1|11
2|11
3|13
4|13
5|NULL
6|NULL

INSERT INTO trades SELECT i, 'xy'::text || i % 3, i * 37 % 101 FROM generate_series(10, 300) i;
INSERT INTO quotes SELECT i, 'xy'::text || i % 4, i * 53 % 89, i FROM generate_series(10, 200) i;
SELECT * FROM differences;
UPDATE quotes SET at = at + 7 WHERE id % 3 = 0;
DELETE FROM quotes WHERE id % 5 < 2 AND id > 9;
SELECT * FROM differences;

-- Among other joins, over a subquery, and inside a correlated one.
SELECT t.id, q.bid, u.id FROM trades t JOIN trades s ON s.id = t.id
ASOF JOIN (SELECT * FROM quotes WHERE id < 10) q ON t.symbol = q.symbol AND t.at > q.at LEFT JOIN trades u ON u.id = q.id;
----
1|11|1
2|11|1
3|11|1
4|11|1

SELECT g, (SELECT sum(bid) FROM trades t ASOF JOIN (SELECT * FROM quotes WHERE id <= g) q ON t.symbol = q.symbol AND t.at > q.at) FROM generate_series(0, 3) g;
----
0|NULL
1|44
2|44
3|44

-- The word can still be a name.
SELECT count(*) FROM (SELECT 1 AS asof) AS asof JOIN trades ON id = asof JOIN quotes USING (id);
----
1
