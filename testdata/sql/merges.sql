CREATE TABLE totals (id int PRIMARY KEY, spent numeric(4, 1), took interval, first date, last date, trail varchar(4), raw bytea, twice AS spent * 2)
  WITH (merge.increment = 'spent, took', merge.min = first, merge.max = last, merge.append = 'trail, raw');
CREATE MATERIALIZED VIEW overall AS SELECT sum(twice) FROM totals;
INSERT INTO totals VALUES (1, 1.5, '1 day', '2026-02-01', '2026-02-01', 'ab', '\x01'), (1, 2, '1 h', '2026-01-01', '2026-01-01', 'c', '\x02');
INSERT INTO totals (id) VALUES (1);
SELECT * FROM totals;
----
1|3.5|1 day 01:00:00|2026-01-01|2026-02-01|abc|\x0102|7.0

-- A result that its column cannot hold leaves the stored value.
INSERT INTO totals (id, spent, trail, last) VALUES (1, 999, 'de', '2026-03-01');
SELECT spent, trail, last FROM totals;
----
3.5|abc|2026-03-01

UPDATE totals SET spent = 1, last = '2020-01-01', trail = NULL;
SELECT spent, trail, last, twice FROM totals;
----
1.0|NULL|2020-01-01|2.0

SELECT * FROM overall;
----
2.0

-- A union is in order and without repeats from the first write on.
CREATE TABLE lists (id int PRIMARY KEY, seen text[], tags numeric[]) WITH (merge.append = seen, merge.union = tags);
INSERT INTO lists VALUES (1, '{b,a}', '{3,1.0,3}');
SELECT * FROM lists;
----
1|{b,a}|{1.0,3}

INSERT INTO lists VALUES (1, '{a,NULL}', '{NULL,1.00,2,NULL}'), (1, NULL, '{}');
SELECT * FROM lists;
----
1|{b,a,a,NULL}|{1.0,2,3,NULL}

-- The comma between brackets does not end the column.
CREATE TABLE pairs (a int, pair AS ARRAY[a, a + 1], b int);
INSERT INTO pairs (a, b) VALUES (1, 5);
SELECT * FROM pairs;
----
1|{1,2}|5
