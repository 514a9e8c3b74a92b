-- weir.epochs lists the commits of this process that wrote something.
restarts off
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE seen (epoch bigint);
INSERT INTO seen SELECT max(epoch) FROM weir.epochs;
INSERT INTO t VALUES (1), (2), (3), (4), (5);
FLUSH;

-- Since then: the insert of one row, and that of five.
SELECT keys >= 5, bytes > 0 FROM weir.epochs e JOIN seen ON e.epoch > seen.epoch ORDER BY e.epoch;
----
f|t
t|t

SELECT * FROM weir.epochs WHERE committed_at < barrier_at OR seal_time < interval '0' OR commit_time < interval '0';

-- The list starts anew, and the numbers go on.
restart
INSERT INTO t VALUES (6);
SELECT min(e.epoch - seen.epoch) > 2 FROM weir.epochs e, seen;
----
t
