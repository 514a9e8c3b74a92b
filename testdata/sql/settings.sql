portable
restarts off

SET app.tenant = 'a';
SHOW app.tenant;
----
a

SELECT current_setting('App.Tenant'), current_setting('timezone'), current_setting('app.none', true);
----
a|UTC|NULL

SELECT current_setting('app.none');
----
ERROR 42704 unrecognized configuration parameter "app.none"

BEGIN;
SELECT set_config('app.tenant', 'b', true), set_config('app.other', 'c', false);
----
b|c

SELECT current_setting('app.tenant'), current_setting('app.other');
----
b|c

COMMIT;
SELECT current_setting('app.tenant'), current_setting('app.other');
----
a|c

BEGIN;
SET app.tenant = 'd';
SET app.fresh = 'e';
ROLLBACK;
SELECT current_setting('app.tenant'), current_setting('app.fresh');
----
a|''

RESET app.tenant;
SHOW app.tenant;
----
''

SELECT set_config('server_version', '1', false);
----
ERROR 55P02 parameter "server_version" cannot be changed

SET work_mem = '64MB';
----
NOTICE "work_mem" has no effect in weir

SHOW work_mem;
----
64MB
