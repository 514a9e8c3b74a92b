portable

CREATE TABLE ticks ();
CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM ticks;
INSERT INTO ticks DEFAULT VALUES;
INSERT INTO ticks SELECT FROM generate_series(1, 2);
SELECT *, 'row' FROM ticks;
----
row
row
row

SELECT t, to_jsonb(t) FROM ticks t LIMIT 1;
----
()|{}

ALTER TABLE ticks ADD n int DEFAULT 7;
SELECT * FROM ticks, total;
----
7|3
7|3
7|3

CREATE TABLE checked (CHECK (true));
ALTER TABLE checked ADD a int;
SELECT a FROM checked;
