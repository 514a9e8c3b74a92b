CREATE TABLE t (k int, v int);
CREATE MATERIALIZED VIEW paced WITH (backfill_rate_limit = 10, backfill_order = FIXED(t -> t)) AS SELECT k FROM t;
----
NOTICE "backfill_rate_limit" has no effect in weir
NOTICE "backfill_order" has no effect in weir

ALTER MATERIALIZED VIEW paced SET PARALLELISM TO 2 DEFERRED;
ALTER MATERIALIZED VIEW paced SET PARALLELISM = 65;
----
ERROR 22023 parallelism must be ADAPTIVE or from 1 to 64, not "65"

ALTER TABLE t SET dml_rate_limit = DEFAULT;
----
NOTICE "dml_rate_limit" has no effect in weir

ALTER TABLE t SET parallelsim = 2;
----
ERROR 0A000 the setting "parallelsim" of a relation is not supported

ALTER TABLE missing SET parallelism = 2;
----
ERROR 42P01 relation "missing" does not exist

CREATE MATERIALIZED VIEW bad WITH (retention_seconds = 10) AS SELECT k FROM t;
----
ERROR 0A000 the setting "retention_seconds" of a relation is not supported

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;
----
Materialize (sum)  [key: ()]
└─ Aggregate (sum(t.v)) by ()  [key: ()]
   └─ Exchange by ()  [key: ()]
      └─ PartialAggregate (sum(t.v)) by ()  [key: ()]
         └─ Scan t (t.v, t._row_id)  [key: (t._row_id)]

SET enable_two_phase_agg = off;
EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;
----
Materialize (sum)  [key: ()]
└─ Aggregate (sum(t.v)) by ()  [key: ()]
   └─ Exchange by ()  [key: (t._row_id)]
      └─ Scan t (t.v, t._row_id)  [key: (t._row_id)]

CREATE MATERIALIZED VIEW whole AS SELECT sum(v) FROM t;
SHOW rw_enable_two_phase_agg;
----
false

SET rw_force_two_phase_agg = on;
SHOW enable_two_phase_agg;
----
true

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;
----
Materialize (sum)  [key: ()]
└─ Aggregate (sum(t.v)) by ()  [key: ()]
   └─ Exchange by ()  [key: ()]
      └─ PartialAggregate (sum(t.v)) by ()  [key: ()]
         └─ Scan t (t.v, t._row_id)  [key: (t._row_id)]

INSERT INTO t SELECT i, i FROM generate_series(1, 1000) i;
SET background_ddl = on;
CREATE MATERIALIZED VIEW late AS SELECT count(*) FROM t;

WAIT;
SHOW JOBS;
SELECT * FROM late, whole;
----
1000|500500

ANALYZE t;
----
NOTICE ANALYZE has no effect in weir

VACUUM nothing;
----
ERROR 42P01 relation "nothing" does not exist

EXPLAIN (VERBOSE, COSTS OFF) SELECT k FROM t;
----
Scan t (t.k, t._row_id)

SELECT current_setting(lag('a') OVER ());
----
ERROR 0A000 a window function in the place of a constant is not supported
