-- Roles, owners and grants as the catalogs show them. What they allow is tested in package engine.
CREATE USER ann WITH CREATEUSER;
CREATE USER "Ben B" NOCREATEDB INHERIT;
CREATE ROLE staff;
CREATE USER chief SUPERUSER CREATEDB IN ROLE staff;
----
NOTICE CREATEDB has no effect in weir, which has one database

GRANT staff TO ann, "Ben B";
SELECT rolname, rolsuper, rolcreaterole, rolcanlogin, rolpassword FROM pg_roles ORDER BY 1;
----
Ben B|f|f|t|********
ann|f|t|t|********
chief|t|f|t|********
root|t|f|t|********
staff|f|f|f|********

SELECT usename, usesuper FROM pg_user ORDER BY 1;
----
Ben B|f
ann|f
chief|t
root|t

SELECT roleid::regrole, member::regrole::text FROM pg_auth_members ORDER BY 2;
----
staff|"Ben B"
staff|ann
staff|chief

SELECT pg_has_role('ann', 'staff', 'member'), pg_has_role('staff', 'ann', 'member'), pg_has_role('ann', 'staff', 'member with admin option');
----
t|f|f

CREATE USER ann;
----
ERROR 42710 role "ann" already exists

CREATE USER public;
----
ERROR 42939 role name "public" is reserved

CREATE USER pg_mine;
----
ERROR 42939 role name "pg_mine" is reserved

CREATE USER cy LOGIN NOLOGIN;
----
ERROR 42601 conflicting or redundant options

CREATE USER cy PASSWORD '';
----
ERROR 22023 a password must have from 1 to 1024 bytes

CREATE USER cy VALID UNTIL '2030-01-01';
----
ERROR 0A000 VALID UNTIL is not supported

ALTER USER nobody LOGIN;
----
ERROR 42704 role "nobody" does not exist

ALTER USER root NOSUPERUSER;
----
ERROR 42501 role "root" must remain a superuser that can log in, under that name

ALTER USER root RENAME TO admin;
----
ERROR 42501 role "root" must remain a superuser that can log in, under that name

DROP USER root;
----
ERROR 55006 current user cannot be dropped

DROP USER IF EXISTS nobody;
----
NOTICE role "nobody" does not exist, skipping

GRANT ann TO staff;
----
ERROR 0LP01 role "ann" is a member of role "staff"

-- Rights follow an object through whatever alters it.
CREATE SCHEMA shop AUTHORIZATION ann;
CREATE TABLE shop.items (id int PRIMARY KEY, owner text);
CREATE INDEX by_owner ON shop.items (owner);
CREATE VIEW shop.ids AS SELECT id FROM shop.items;
CREATE MATERIALIZED VIEW shop.total AS SELECT count(*) FROM shop.items;
CREATE FUNCTION shop.twice(n int) RETURNS int RETURN 2 * n;
GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA shop TO staff;
GRANT UPDATE ON shop.items TO "Ben B" WITH GRANT OPTION;
GRANT UPDATE ON TABLE shop.items TO staff GRANTED BY "Ben B";
GRANT USAGE ON SCHEMA shop TO PUBLIC;
REVOKE EXECUTE ON FUNCTION shop.twice(int) FROM PUBLIC;
ALTER TABLE shop.items OWNER TO ann;
ALTER TABLE shop.items RENAME owner TO holder;
ALTER TABLE shop.items ADD COLUMN price int;
CREATE OR REPLACE VIEW shop.ids AS SELECT id, price FROM shop.items;
CREATE OR REPLACE MATERIALIZED VIEW shop.total AS SELECT count(*), sum(price) FROM shop.items;
REFRESH MATERIALIZED VIEW shop.total;
CREATE OR REPLACE FUNCTION shop.twice(n int) RETURNS int RETURN n + n;
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT ALL ON TABLES TO "Ben B";
ALTER SCHEMA shop RENAME TO store;
CREATE MATERIALIZED VIEW store.later AS SELECT 1;
restart
SELECT relname, pg_get_userbyid(relowner), relacl FROM pg_class WHERE relnamespace = 'store'::regnamespace ORDER BY 1;
----
by_owner|ann|NULL
ids|root|{root=r/root,staff=r/root}
items|ann|{ann=arwdD/ann,staff=ar/ann,"\"Ben B\"=w*/ann","staff=w/\"Ben B\""}
items_pkey|ann|NULL
later|root|{root=r/root,"\"Ben B\"=r/root"}
total|root|{root=r/root,staff=r/root}

SELECT nspname, nspowner::regrole, nspacl FROM pg_namespace WHERE nspname IN ('store', 'public') ORDER BY 1;
----
public|root|{root=UC/root,=U/root}
store|ann|{ann=UC/ann,=U/ann}

SELECT proacl FROM pg_proc WHERE proname = 'twice';
----
{root=X/root}

SELECT defaclnamespace::regnamespace, defaclobjtype, defaclacl FROM pg_default_acl;
----
store|r|{"\"Ben B\"=arwdD/root"}

SELECT grantor, grantee, privilege_type, is_grantable FROM information_schema.table_privileges WHERE table_name = 'items' AND grantee <> 'ann' ORDER BY 1, 2, 3;
----
Ben B|staff|UPDATE|NO
ann|Ben B|UPDATE|YES
ann|staff|INSERT|NO
ann|staff|SELECT|NO

SELECT p, has_table_privilege('Ben B', 'store.items', p), has_table_privilege('public', 'store.items', p)
FROM unnest(ARRAY['select', 'delete', 'delete, insert', 'select with grant option', 'update with grant option']) p ORDER BY 1;
----
delete|f|f
delete, insert|t|f
select|t|f
select with grant option|f|f
update with grant option|t|f

SELECT has_schema_privilege('staff', 'public', 'create'), has_schema_privilege('ann', 'store', 'create'), has_function_privilege('ann', 'store.twice(int)', 'execute'),
  has_database_privilege('ann', 'dev', 'connect'), has_database_privilege('ann', 'dev', 'create'), has_column_privilege('staff', 'store.items', 'id', 'select');
----
f|t|f|t|f|t

GRANT INSERT ON store.total TO ann;
----
ERROR 0LP01 invalid privilege type INSERT for materialized view

GRANT USAGE ON store.items TO ann;
----
ERROR 0LP01 invalid privilege type USAGE for table

GRANT SELECT ON SOURCE store.items TO ann;
----
ERROR 42809 "items" is a table, not a source

GRANT SELECT (id) ON store.items TO ann;
----
ERROR 0A000 a privilege on some columns is not supported

GRANT SELECT ON store.items TO PUBLIC WITH GRANT OPTION;
----
ERROR 0LP01 grant options can only be granted to roles

GRANT SELECT ON store.items TO nobody;
----
ERROR 42704 role "nobody" does not exist

GRANT SELECT ON store.by_owner TO staff;
----
ERROR 0A000 changing the rights of an index, which has those of its relation, is not supported

GRANT SELECT ON weir.secrets TO ann;
----
ERROR 42501 system schema "weir" cannot be changed

GRANT ALL ON DATABASE other TO ann;
----
ERROR 3D000 database "other" does not exist

GRANT DELETE ON store.items TO staff GRANTED BY "Ben B";
----
ERROR 42501 permission denied for table store.items

CREATE INDEX store.by_price ON store.items (price);
----
ERROR 42601 an index is in the schema of its relation

REVOKE GRANT OPTION FOR UPDATE ON store.items FROM "Ben B";
----
ERROR 2BP01 dependent privileges exist

REVOKE GRANT OPTION FOR UPDATE ON store.items FROM "Ben B" CASCADE;
SELECT relacl FROM pg_class WHERE relname = 'items';
----
{ann=arwdD/ann,staff=ar/ann,"\"Ben B\"=w/ann"}

DROP USER ann;
----
ERROR 2BP01 role "ann" cannot be dropped because some objects depend on it

DROP OWNED BY ann;
----
ERROR 0A000 DROP OWNED by the owner of schema "store" is not supported

REASSIGN OWNED BY ann TO staff;
DROP USER "Ben B";
----
ERROR 2BP01 role "Ben B" cannot be dropped because some objects depend on it

DROP OWNED BY ann, "Ben B";
DROP USER ann, "Ben B";
SELECT tableowner, relacl FROM pg_tables JOIN pg_class ON relname = tablename WHERE relname = 'items';
----
staff|{staff=arwdD/staff}

DROP SCHEMA store CASCADE;
----
NOTICE drop cascades to table "store.items", view "store.ids", materialized view "store.total", materialized view "store.later"

DROP ROLE staff;
SELECT (SELECT count(*) FROM pg_default_acl), (SELECT count(*) FROM pg_auth_members);
----
0|0
