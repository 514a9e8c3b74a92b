portable

CREATE FUNCTION gross(net numeric, rate numeric DEFAULT 0.2) RETURNS numeric LANGUAGE SQL AS 'SELECT net * (1 + $2)';
CREATE FUNCTION label(int) RETURNS text RETURN 'int ' || $1;
CREATE FUNCTION label(text) RETURNS text LANGUAGE SQL IMMUTABLE STRICT AS $$ SELECT concat('text ', $1) $$;
CREATE FUNCTION rounded(x numeric) RETURNS int LANGUAGE SQL AS 'SELECT gross(rounded.x);';
SELECT gross(10), gross(10, 0.5), gross(rate => 1, net => 4), label(1), label('a'), label(NULL::text), rounded(3);
----
12.0|15.0|8|int 1|text a|NULL|4

CREATE TABLE sales (id int PRIMARY KEY, net numeric, tags int[]);
CREATE FUNCTION total(tags int[]) RETURNS bigint LANGUAGE SQL AS 'SELECT sum(t) FROM unnest(tags) t';
CREATE FUNCTION next_net(id int) RETURNS numeric LANGUAGE SQL AS 'SELECT net FROM sales WHERE id > $1 ORDER BY id';
CREATE MATERIALIZED VIEW priced AS SELECT id, gross(net) AS price, total(tags), next_net(id) FROM sales;
CREATE MATERIALIZED VIEW summed AS SELECT label(id % 2) AS parity, gross(sum(net)) FROM sales GROUP BY label(id % 2);
INSERT INTO sales VALUES (1, 10, '{1,2}'), (2, 20, '{}'), (3, 30, '{5}'), (4, 40, NULL);
DELETE FROM sales WHERE id = 2;
restart
SELECT * FROM priced;
----
1|12.0|3|30
3|36.0|5|40
4|48.0|NULL|NULL

SELECT * FROM summed;
----
int 0|48.0
int 1|48.0

SELECT gross(net) FROM sales GROUP BY id % 2;
----
ERROR 42803 column "sales.net" must appear in the GROUP BY clause or be used in an aggregate function

CREATE FUNCTION nothing(x float8) RETURNS float8 RETURN x - x;
SELECT nothing(random());
----
0

CREATE OR REPLACE FUNCTION nothing(x float8) RETURNS float8 RETURN x * 0 + 1;
restart
SELECT nothing(5);
----
1

CREATE FUNCTION nothing(y float8) RETURNS float8 RETURN 1;
----
ERROR 42723 function "nothing" already exists with same argument types

CREATE OR REPLACE FUNCTION nothing(x float8) RETURNS int RETURN 1;
----
ERROR 42P13 cannot change return type of existing function

CREATE FUNCTION broken(a int) RETURNS int LANGUAGE SQL AS 'SELECT a + b';
----
ERROR 42703 column "b" does not exist

CREATE FUNCTION broken(a int) RETURNS int LANGUAGE SQL AS 'SELECT $2';
----
ERROR 42P02 there is no parameter $2

CREATE FUNCTION broken(a int) RETURNS date LANGUAGE SQL AS 'SELECT a';
----
ERROR 42P13 return type mismatch in function declared to return date

CREATE FUNCTION broken(a int) RETURNS int LANGUAGE SQL AS 'SELECT a +';
----
ERROR 42601 syntax error at end of input

SELECT gross();
----
ERROR 42883 function gross() does not exist

DROP FUNCTION label;
----
ERROR 42725 function name "label" is not unique

DROP FUNCTION label(text), nothing;
restart
SELECT nothing(1);
----
ERROR 42883 function nothing(integer) does not exist
