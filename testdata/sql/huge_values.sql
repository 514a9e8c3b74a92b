-- Rows whose values together are too large for one batch are computed apart, and one that is too large alone fails alone.
CREATE TABLE t (id int PRIMARY KEY, n int);
CREATE MATERIALIZED VIEW v AS SELECT id, octet_length(repeat('x', n) || 'y') AS size FROM t WHERE repeat('x', n / 100) <> '';
INSERT INTO t VALUES (1, 3000000), (2, 1000000000), (3, 100), (4, 3000000), (5, 0), (6, 16777215), (7, 16777216);
SELECT * FROM v;
----
1|3000001
2|NULL
3|101
4|3000001
6|16777216
7|NULL

SELECT error_count FROM weir.views;
----
2

UPDATE t SET n = n + 1 WHERE id IN (1, 4, 6);
DELETE FROM t WHERE id = 2;
SELECT * FROM v;
----
1|3000002
3|101
4|3000002
6|NULL
7|NULL

SELECT repeat('xy', n) FROM t WHERE id = 7;
----
ERROR 54000 requested length too large
