-- pg_catalog and information_schema say what PostgreSQL's say of the same relations.
portable

CREATE TABLE items (shelf smallint, code varchar(8), price numeric(8, 2) NOT NULL DEFAULT 0, tags text[], added timestamp(3), wait interval(2), unit char(2), serial uuid, PRIMARY KEY (code, shelf));
CREATE TABLE "Order lines" (id bigint CONSTRAINT line_key PRIMARY KEY, item text NOT NULL, quantity int CHECK (quantity > 0), twice int GENERATED ALWAYS AS (quantity * 2) STORED);
CREATE INDEX by_item ON "Order lines" (item, quantity DESC NULLS LAST) INCLUDE (id);
CREATE INDEX by_lower ON "Order lines" (lower(item), (quantity + 1));
CREATE VIEW large AS SELECT id, item FROM "Order lines" WHERE quantity > 1;
CREATE FUNCTION gross(net numeric, rate real) RETURNS float8 LANGUAGE sql AS 'SELECT net * (1 + rate)';
COMMENT ON TABLE items IS 'On sale';
COMMENT ON COLUMN items.price IS 'In euros';
COMMENT ON FUNCTION gross IS 'With tax';

-- A view may read the catalogs, and follows them.
CREATE VIEW mine AS SELECT oid, relname, relkind, relnatts, relhasindex FROM pg_class WHERE relnamespace = current_schema()::text::regnamespace;
SELECT relname, oid::regclass, relkind, relnatts, relhasindex, pg_table_is_visible(oid) FROM mine;
----
Order lines|"Order lines"|r|4|t|t
by_item|by_item|i|3|f|t
by_lower|by_lower|i|2|f|t
items_pkey|items_pkey|i|2|f|t
items|items|r|8|t|t
large|large|v|2|f|t
line_key|line_key|i|1|f|t
mine|mine|v|5|f|t

SELECT attname, attnum, atttypid::regtype, atttypmod, format_type(atttypid, atttypmod), attlen, attndims, attnotnull, atthasdef, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'items'::regclass AND attnum > 0 ORDER BY attnum;
----
shelf|1|smallint|-1|smallint|2|0|t|f|NULL
code|2|character varying|12|character varying(8)|-1|0|t|f|NULL
price|3|numeric|524294|numeric(8,2)|-1|0|t|t|In euros
tags|4|text[]|-1|text[]|-1|1|f|f|NULL
added|5|timestamp without time zone|3|timestamp(3) without time zone|8|0|f|f|NULL
wait|6|interval|2147418114|interval(2)|16|0|f|f|NULL
unit|7|character|6|character(2)|-1|0|f|f|NULL
serial|8|uuid|-1|uuid|16|0|f|f|NULL

SELECT adrelid::regclass, adnum, pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true) FROM pg_attrdef JOIN mine ON adrelid = mine.oid;
----
"Order lines"|4|(quantity * 2)|quantity * 2
items|3|0|0

SELECT indexrelid::regclass, indisprimary, indnatts, indnkeyatts, indkey, indkey[0], indoption, array_upper(indkey, 1), 2 = ANY (indkey), pg_get_indexdef(indexrelid, 0, true) FROM pg_index JOIN mine ON indrelid = mine.oid;
----
by_item|f|3|2|2 3 1|2|0 1|2|t|CREATE INDEX by_item ON "Order lines" USING btree (item, quantity DESC NULLS LAST) INCLUDE (id)
by_lower|f|2|2|0 0|0|0 0|1|f|CREATE INDEX by_lower ON "Order lines" USING btree (lower(item), (quantity + 1))
items_pkey|t|2|2|2 1|2|0 0|1|t|CREATE UNIQUE INDEX items_pkey ON items USING btree (code, shelf)
line_key|t|1|1|1|1|0|0|f|CREATE UNIQUE INDEX line_key ON "Order lines" USING btree (id)

SELECT (k).n, (k).x FROM (SELECT information_schema._pg_expandarray(indkey) AS k FROM pg_index WHERE indexrelid = 'items_pkey'::regclass) keys;
----
1|2
2|1

SELECT conname, contype, conkey, conindid::regclass, pg_get_constraintdef(c.oid), pg_get_constraintdef(c.oid, true) FROM pg_constraint c JOIN mine ON conrelid = mine.oid WHERE contype IN ('p', 'c');
----
Order lines_quantity_check|c|{3}|-|CHECK ((quantity > 0))|CHECK (quantity > 0)
items_pkey|p|{2,1}|items_pkey|PRIMARY KEY (code, shelf)|PRIMARY KEY (code, shelf)
line_key|p|{1}|line_key|PRIMARY KEY (id)|PRIMARY KEY (id)

SELECT refobjid::regclass, refobjsubid FROM pg_depend JOIN pg_rewrite r ON objid = r.oid WHERE ev_class = 'large'::regclass AND deptype = 'n' AND refobjid <> ev_class;
----
"Order lines"|1
"Order lines"|2
"Order lines"|3

SELECT oid::regproc, oid::regprocedure, pg_get_function_arguments(oid), pg_get_function_result(oid), proargtypes, proargnames, prosrc, obj_description(oid, 'pg_proc') FROM pg_proc WHERE oid = 'gross'::regproc;
----
gross|gross(numeric,real)|net numeric, rate real|double precision|1700 700|{net,rate}|SELECT net * (1 + rate)|With tax

SELECT oid, typname, typlen, typbyval, typtype, typcategory, typelem, typarray, typinput, typalign, typstorage FROM pg_type WHERE typname IN ('bool', 'int8', 'numeric', 'timestamptz', 'jsonb', 'oid', 'uuid', 'bpchar', 'interval', '_int4', '_text');
----
1007|_int4|-1|f|b|A|23|0|array_in|i|x
1009|_text|-1|f|b|A|25|0|array_in|i|x
1042|bpchar|-1|f|b|S|0|1014|bpcharin|i|x
1184|timestamptz|8|t|b|D|0|1185|timestamptz_in|d|p
1186|interval|16|f|b|T|0|1187|interval_in|d|p
16|bool|1|t|b|B|0|1000|boolin|c|p
1700|numeric|-1|f|b|N|0|1231|numeric_in|i|m
20|int8|8|t|b|N|0|1016|int8in|d|p
26|oid|4|t|b|N|0|1028|oidin|i|p
2950|uuid|16|f|b|U|0|2951|uuid_in|c|p
3802|jsonb|-1|f|b|U|0|3807|jsonb_in|i|x

SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = current_schema();
----
Order lines|BASE TABLE
items|BASE TABLE
large|VIEW
mine|VIEW

SELECT column_name, column_default, is_nullable, data_type, udt_name, character_maximum_length, numeric_precision, numeric_scale, datetime_precision FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = 'items' ORDER BY ordinal_position;
----
shelf|NULL|NO|smallint|int2|NULL|16|0|NULL
code|NULL|NO|character varying|varchar|8|NULL|NULL|NULL
price|0|NO|numeric|numeric|NULL|8|2|NULL
tags|NULL|YES|ARRAY|_text|NULL|NULL|NULL|NULL
added|NULL|YES|timestamp without time zone|timestamp|NULL|NULL|NULL|3
wait|NULL|YES|interval|interval|NULL|NULL|NULL|2
unit|NULL|YES|character|bpchar|2|NULL|NULL|NULL
serial|NULL|YES|uuid|uuid|NULL|NULL|NULL|NULL

SELECT constraint_name, constraint_type, column_name, ordinal_position FROM information_schema.table_constraints JOIN information_schema.key_column_usage USING (constraint_schema, constraint_name) WHERE constraint_schema = current_schema();
----
items_pkey|PRIMARY KEY|code|1
items_pkey|PRIMARY KEY|shelf|2
line_key|PRIMARY KEY|id|1

SELECT constraint_name, column_name FROM information_schema.constraint_column_usage JOIN information_schema.check_constraints USING (constraint_schema, constraint_name) WHERE constraint_schema = current_schema() AND check_clause LIKE '%quantity > 0%';
----
Order lines_quantity_check|quantity

SELECT tablename, indexname FROM pg_indexes WHERE schemaname = current_schema();
----
Order lines|by_item
Order lines|by_lower
Order lines|line_key
items|items_pkey

SELECT name, setting, current_setting(name), current_setting(name || 'x', true) FROM pg_settings WHERE name IN ('TimeZone', 'standard_conforming_strings');
----
TimeZone|UTC|UTC|NULL
standard_conforming_strings|on|on|NULL

SELECT c.tableoid::regclass, a.tableoid FROM pg_class c LEFT JOIN pg_am a ON a.oid = relam WHERE c.oid IN ('large'::regclass, 'by_item'::regclass);
----
pg_class|2601
pg_class|NULL

-- Names and OIDs.
SELECT 'pg_class'::regclass::oid, 1259::regclass, '1259'::regclass, ' PG_CATALOG . "pg_type" '::regclass, 0::regclass, 4000000000::regclass, '{items,large}'::regclass[], NULL::regclass;
----
1259|pg_class|pg_class|pg_type|-|4000000000|{items,large}|NULL

SELECT 'int'::regtype, 'varchar(3)[]'::regtype, 'timestamp(0) with time zone'::regtype::oid, '"char"'::regtype, 'char'::regtype, 'pg_catalog'::regnamespace::int;
----
integer|character varying[]|1184|"char"|character|11

SELECT to_regclass('nothing'), to_regclass('"Order lines"'), to_regclass('nowhere.items'), to_regtype('nothing'), to_regnamespace('nothing');
----
NULL|"Order lines"|NULL|NULL|NULL

SELECT 'nothing'::regclass;
----
ERROR 42P01 relation "nothing" does not exist

SELECT (relname || 'x')::regclass FROM mine WHERE relname = 'items';
----
ERROR 42P01 relation "itemsx" does not exist

SELECT 'a..b'::regclass;
----
ERROR 42602 invalid name syntax

SELECT 'nothing'::regtype;
----
ERROR 42704 type "nothing" does not exist

SELECT 'abs'::regproc;
----
ERROR 42725 more than one function named "abs"

SELECT '4294967295'::oid, (-1)::oid > 1::oid, 7::oid = 7::bigint, 'abc'::"char", max(n::oid), min(n::oid) FROM (VALUES (-1), (3)) v (n);
----
4294967295|t|t|a|4294967295|3

SELECT 4294967296::oid;
----
ERROR 22003 OID out of range

SELECT obj_description('items'::regclass), obj_description('items'::regclass, 'pg_proc'), obj_description(1, 'pg_class'), pg_get_viewdef(1), pg_get_indexdef(1), pg_table_is_visible(1);
----
On sale|NULL|NULL|NULL|NULL|NULL

SELECT has_table_privilege('items', 'select, INSERT'), has_column_privilege('items', 'code', 'UPDATE'), has_schema_privilege('public', 'USAGE');
----
t|t|t

SELECT has_table_privilege('items', 'fly');
----
ERROR 22023 unrecognized privilege type: "fly"

SELECT has_table_privilege('nothing', 'SELECT');
----
ERROR 42P01 relation "nothing" does not exist

-- A rename keeps the OID, and a drop frees the name.
CREATE TABLE remembered AS SELECT 'items'::regclass::oid AS id;
ALTER TABLE items RENAME TO goods;
SELECT id::regclass, to_regclass('items') FROM remembered;
----
goods|NULL

DROP TABLE goods;
SELECT count(*) FROM remembered JOIN pg_class ON oid = id;
----
0

DROP VIEW large, mine;
SELECT count(*) FROM pg_views WHERE schemaname = current_schema();
----
0
