-- Conditions that bound one side by the other, over groups that are too large to cache.
portable

CREATE TABLE a (id int PRIMARY KEY, k int, n int, x float8, at timestamp, word text);
CREATE TABLE b (id int PRIMARY KEY, k int, n bigint, x float8, at timestamp, word text);
INSERT INTO a SELECT i, i % 2, nullif(i * 7 % 500, 7), i * 0.1::float8, timestamp '2024-01-01' + i * interval '7 hours', md5(i::text) FROM generate_series(1, 400) i;
CREATE MATERIALIZED VIEW near AS SELECT a.id AS a, b.id AS b FROM a FULL JOIN b ON a.k = b.k AND b.n BETWEEN a.n - 1 AND a.n + 2;
CREATE MATERIALIZED VIEW rounded AS SELECT a.id AS a, b.id AS b FROM a JOIN b ON b.x >= a.x - 0.1 AND b.x <= a.x + 0.2;
CREATE MATERIALIZED VIEW monthly AS SELECT a.id AS a, b.id AS b FROM a LEFT JOIN b ON b.at > a.at + interval '1 month' AND b.at < a.at + interval '1 month 1 day';
CREATE MATERIALIZED VIEW spelt AS SELECT a.id AS a, b.id AS b FROM a RIGHT JOIN b ON b.word BETWEEN left(a.word, 2) AND a.word;
CREATE MATERIALIZED VIEW alone AS SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE abs(a.id - b.id) < 2 AND b.k <> a.k);
CREATE MATERIALIZED VIEW topped AS SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND b.n > a.n + 300);
CREATE MATERIALIZED VIEW inside AS SELECT a.id AS a, b.id AS b FROM a FULL JOIN b ON a.k = b.k AND a.n BETWEEN b.id AND b.n;
CREATE MATERIALIZED VIEW during AS SELECT a.id AS a, b.id AS b FROM a LEFT JOIN b ON a.at >= b.at AND a.at < b.at + b.id % 9 * interval '5 hours';
CREATE MATERIALIZED VIEW crossing AS SELECT a.id AS a, b.id AS b FROM a JOIN b ON a.x <= b.id / 9.0::float8 AND b.x < a.id / 9.0::float8;
CREATE MATERIALIZED VIEW filed AS SELECT a.id AS a, b.id AS b FROM a JOIN b ON a.word BETWEEN left(b.word, b.id % 3) AND b.word;
CREATE MATERIALIZED VIEW agreed AS SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.id / 2 = a.id / 3 AND b.n / 100 <> a.n / 100);
CREATE VIEW digest AS
SELECT 'near', count(*), count(a) AS a, count(b) AS b, sum(a * b) FROM near
UNION ALL SELECT 'rounded', count(*), count(a), count(b), sum(a * b) FROM rounded
UNION ALL SELECT 'monthly', count(*), count(a), count(b), sum(a * b) FROM monthly
UNION ALL SELECT 'spelt', count(*), count(a), count(b), sum(a * b) FROM spelt
UNION ALL SELECT 'inside', count(*), count(a), count(b), sum(a * b) FROM inside
UNION ALL SELECT 'during', count(*), count(a), count(b), sum(a * b) FROM during
UNION ALL SELECT 'crossing', count(*), count(a), count(b), sum(a * b) FROM crossing
UNION ALL SELECT 'filed', count(*), count(a), count(b), sum(a * b) FROM filed
UNION ALL SELECT 'agreed', count(*), 0, 0, sum(id) FROM agreed
UNION ALL SELECT 'alone', count(*), 0, 0, sum(id) FROM alone
UNION ALL SELECT 'topped', count(*), 0, 0, sum(id) FROM topped;
INSERT INTO b SELECT i, i % 2, nullif(i * 11 % 600, 22), i * 0.1::float8, timestamp '2024-01-20' + i * interval '9 hours', md5((-i)::text) FROM generate_series(1, 350) i;
SELECT * FROM digest;
----
agreed|81|0|0|4460
alone|49|0|0|18424
crossing|12969|12969|12969|801001605
during|806|806|740|27827354
filed|25199|25199|25199|898838878
inside|20304|20201|20302|533519489
monthly|1023|1023|1023|49052799
near|546|491|528|16608353
rounded|1296|1296|1296|54642751
spelt|444|265|444|9267381
topped|253|0|0|50828

restart
UPDATE a SET n = n + 3, x = x * 3, at = at - interval '1 day' WHERE id % 3 = 0;
DELETE FROM b WHERE id % 7 = 0 OR n > 550;
INSERT INTO b VALUES (1000, 0, 9223372036854775807, 'NaN', 'infinity', ''), (1001, 1, -9223372036854775808, '-Infinity', '-infinity', NULL);
INSERT INTO a VALUES (1000, 0, NULL, 'NaN', 'infinity', ''), (1001, 1, 0, '-Infinity', '-infinity', NULL);
SELECT * FROM digest;
----
agreed|107|0|0|11252
alone|70|0|0|22716
crossing|7407|7407|7407|536975018
during|679|679|595|22599334
filed|19890|19890|19890|720567975
inside|14629|14539|14625|365694193
monthly|817|817|785|36558803
near|494|468|427|14125943
rounded|785|785|785|31514958
spelt|350|203|350|7877140
topped|305|0|0|61619

-- A bound that fails matters only where the statement would have computed it.
SELECT count(*) FROM a JOIN b ON a.k = b.k AND a.id <> 5 AND b.id < 1000 / (a.id - 5);
----
2201

SELECT count(*) FROM a JOIN b ON a.k = b.k AND b.id < 1000 / (a.id - 5);
----
ERROR 22012 division by zero

SELECT count(*) FROM a JOIN b ON a.k = b.k AND 1000 / (b.id - 5) > a.id + 5000;
----
ERROR 22012 division by zero
