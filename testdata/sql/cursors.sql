-- Cursors and prepared statements.
portable
restarts off

CREATE TABLE t (n int PRIMARY KEY);
INSERT INTO t SELECT generate_series(1, 3000);
DECLARE c CURSOR FOR SELECT 1;
----
ERROR 25P01 DECLARE CURSOR can only be used in transaction blocks

-- A cursor has the rows of its DECLARE, the transaction's own among them.
BEGIN;
DELETE FROM t WHERE n = 2;
DECLARE c NO SCROLL CURSOR FOR SELECT n FROM t ORDER BY n;
DELETE FROM t WHERE n = 3;
FETCH 0 FROM c;
FETCH c;
----
1

FETCH FORWARD 2 IN c;
----
3
4

MOVE 2000 IN c;
FETCH NEXT FROM c;
----
2005

FETCH RELATIVE 10 FROM c;
----
2015

FETCH ABSOLUTE 2997 FROM c;
----
2998

FETCH ALL FROM c;
----
2999
3000

FETCH 5 FROM c;
SAVEPOINT a;
FETCH PRIOR FROM c;
----
ERROR 55000 cursor can only scan forward

ROLLBACK TO a;
DECLARE c CURSOR FOR SELECT 1;
----
ERROR 42P03 cursor "c" already exists

ROLLBACK TO a;
DECLARE d CURSOR FOR SELECT 1;
ROLLBACK TO a;
FETCH d;
----
ERROR 34000 cursor "d" does not exist

ROLLBACK TO a;
DECLARE held CURSOR WITH HOLD FOR SELECT n FROM t ORDER BY n;
FETCH held;
----
1

COMMIT;
FETCH c;
----
ERROR 34000 cursor "c" does not exist

BEGIN;
DECLARE undone CURSOR WITH HOLD FOR SELECT 1;
ROLLBACK;
FETCH undone;
----
ERROR 34000 cursor "undone" does not exist

FETCH 2 FROM held;
----
4
5

CLOSE held;
CLOSE held;
----
ERROR 34000 cursor "held" does not exist

DECLARE held CURSOR WITH HOLD FOR VALUES (1), (2);
CLOSE ALL;
FETCH held;
----
ERROR 34000 cursor "held" does not exist

PREPARE above (int) AS SELECT count(*), $2 || '!' FROM t WHERE n > $1;
PREPARE above AS SELECT 1;
----
ERROR 42P05 prepared statement "above" already exists

PREPARE put AS INSERT INTO t VALUES ($1) RETURNING n;
PREPARE broken AS SELECT nothing FROM t;
----
ERROR 42703 column "nothing" does not exist

EXECUTE put(5000.4);
----
5000

EXECUTE above(2990 + 5, 'rows');
----
6|rows!

EXECUTE above('0', NULL);
----
2999|NULL

EXECUTE above(1);
----
ERROR 42601 wrong number of parameters for prepared statement "above"

EXECUTE above(true, '');
----
ERROR 42804 parameter $1 of type boolean cannot be coerced to the expected type integer

EXECUTE above((SELECT 1), '');
----
ERROR 0A000 a subquery in a parameter of EXECUTE is not supported

DEALLOCATE above;
EXECUTE above(1, '');
----
ERROR 26000 prepared statement "above" does not exist

DROP TABLE t;
EXECUTE put(1);
----
ERROR 42P01 relation "t" does not exist
