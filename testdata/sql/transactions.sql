-- Transactions, where weir and PostgreSQL agree.
portable

CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL);
CREATE TABLE log (id int, note text);
CREATE INDEX ON accounts (balance);
CREATE MATERIALIZED VIEW totals AS SELECT count(*), sum(balance) FROM accounts;
CREATE MATERIALIZED VIEW notes AS SELECT note, count(*) FROM log GROUP BY note;
INSERT INTO accounts VALUES (1, 100), (2, 50), (3, 0);
INSERT INTO log VALUES (0, 'opened'), (0, 'opened');

-- A transaction reads its own writes: by a scan, by key, by a range and by an indexed column.
BEGIN;
UPDATE accounts SET balance = balance - 30 WHERE id = 1;
UPDATE accounts SET balance = balance + 30 WHERE id = 2;
UPDATE accounts SET balance = balance + 1 WHERE balance = 80;
DELETE FROM accounts WHERE id = 3;
INSERT INTO accounts VALUES (3, 7), (4, 8);
UPDATE accounts SET id = id + 10 WHERE id >= 3;
SELECT * FROM accounts;
----
13|7
14|8
1|70
2|81

SELECT * FROM accounts WHERE id IN (1, 3, 13);
----
13|7
1|70

SELECT id FROM accounts WHERE balance = 100 OR balance = 81;
----
2

SELECT a.id, b.id FROM accounts a JOIN accounts b ON a.balance = b.balance + 1;
----
14|13

COMMIT;
SELECT * FROM totals;
----
4|166

-- Rows without a key can be changed by the transaction that made them.
BEGIN;
INSERT INTO log VALUES (1, 'a'), (1, 'a'), (2, 'b');
INSERT INTO log SELECT id + 10, note FROM log;
UPDATE log SET note = upper(note) WHERE id IN (0, 1);
DELETE FROM log WHERE id IN (2, 10);
SELECT * FROM log;
----
0|OPENED
0|OPENED
11|a
11|a
12|b
1|A
1|A

END;
SELECT * FROM notes;
----
A|2
OPENED|2
a|2
b|1

BEGIN;
DELETE FROM log;
DELETE FROM accounts;
SELECT count(*) FROM accounts;
----
0

ROLLBACK;
SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM accounts);
----
7|4

-- An error fails the transaction, and its COMMIT rolls back.
BEGIN;
INSERT INTO log VALUES (5, 'lost');
UPDATE accounts SET balance = NULL;
----
ERROR 23502 null value in column "balance" of relation "accounts" violates not-null constraint

SELECT 1;
----
ERROR 25P02 current transaction is aborted, commands ignored until end of transaction block

SELECT * FROM nowhere;
----
ERROR 25P02 current transaction is aborted, commands ignored until end of transaction block

COMMIT;
BEGIN;
SELEKT;
----
ERROR 42601 syntax error at or near "SELEKT"

INSERT INTO log VALUES (5, 'lost');
----
ERROR 25P02 current transaction is aborted, commands ignored until end of transaction block

ABORT;
SELECT count(*) FROM log WHERE id = 5;
----
0

-- Savepoints.
BEGIN;
INSERT INTO log VALUES (20, 'kept');
SAVEPOINT a;
INSERT INTO log VALUES (21, 'undone');
SAVEPOINT b;
UPDATE log SET note = 'undone' WHERE id >= 20;
UPDATE accounts SET balance = 0;
SELECT * FROM log WHERE id >= 20;
----
20|undone
21|undone

ROLLBACK TO a;
RELEASE b;
----
ERROR 3B001 savepoint "b" does not exist

ROLLBACK TO SAVEPOINT a;
INSERT INTO log SELECT 22, (10 / (3 - i))::text FROM generate_series(1, 3) i;
----
ERROR 22012 division by zero

ROLLBACK TO a;
INSERT INTO log VALUES (23, 'gone'), (24, 'new');
SAVEPOINT a;
DELETE FROM log WHERE id = 23;
UPDATE log SET note = 'changed' WHERE id = 24;
RELEASE a;
COMMIT;
SELECT * FROM log WHERE id >= 20;
----
20|kept
24|changed

SELECT * FROM totals;
----
4|166

SAVEPOINT a;
----
ERROR 25P01 savepoints and AND CHAIN can only be used in transaction blocks

COMMIT;
----
WARNING there is no transaction in progress

-- Modes.
START TRANSACTION READ ONLY;
SELECT count(*) FROM accounts;
----
4

COMMIT AND CHAIN;
SHOW transaction_read_only;
----
on

DELETE FROM log;
----
ERROR 25006 cannot execute DELETE in a read-only transaction

ROLLBACK AND CHAIN;
CREATE TABLE more (n int);
----
ERROR 25006 cannot execute DDL in a read-only transaction

ROLLBACK;
SHOW transaction_read_only;
----
off

restarts off
BEGIN;
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY, DEFERRABLE;
SHOW transaction_isolation;
----
serializable

SELECT 1;
----
1

SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
----
ERROR 25001 transaction_isolation must be set before any query or savepoint

ROLLBACK;
SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY;
DELETE FROM log;
----
ERROR 25006 cannot execute DELETE in a read-only transaction

BEGIN READ WRITE;
DELETE FROM log WHERE id = 24;
COMMIT;
RESET default_transaction_read_only;
DELETE FROM log WHERE id = 20;

-- SET goes with a rollback, and SET LOCAL with any end.
BEGIN;
SET lock_timeout = '1s';
SET LOCAL lock_timeout = '2s';
SAVEPOINT a;
SET lock_timeout = '3s';
ROLLBACK TO a;
SHOW lock_timeout;
----
2s

COMMIT;
SHOW lock_timeout;
----
1s

BEGIN;
SET lock_timeout = '4s';
ROLLBACK;
SET LOCAL lock_timeout = '5s';
----
WARNING SET LOCAL and SET TRANSACTION can only be used in transaction blocks

SHOW lock_timeout;
----
1s

BEGIN;
DISCARD ALL;
----
ERROR 25001 DISCARD ALL cannot run inside a transaction block

ROLLBACK;
