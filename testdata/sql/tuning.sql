CREATE TABLE t (k int, v int);
CREATE MATERIALIZED VIEW paced WITH (backfill_rate_limit = 10, backfill_order = FIXED(t -> t)) AS SELECT k FROM t;

ALTER MATERIALIZED VIEW paced SET PARALLELISM TO 2 DEFERRED;

ALTER TABLE t SET dml_rate_limit = DEFAULT;

ALTER TABLE t SET parallelsim = 2;

ALTER TABLE missing SET parallelism = 2;

CREATE MATERIALIZED VIEW bad WITH (retention_seconds = 10) AS SELECT k FROM t;

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;

SET enable_two_phase_agg = off;
EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;

CREATE MATERIALIZED VIEW whole AS SELECT sum(v) FROM t;
SHOW rw_enable_two_phase_agg;

SET rw_force_two_phase_agg = on;
SHOW enable_two_phase_agg;

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM t;

INSERT INTO t SELECT i, i FROM generate_series(1, 1000) i;
SET background_ddl = on;
CREATE MATERIALIZED VIEW late AS SELECT count(*) FROM t;

WAIT;
SHOW JOBS;
SELECT * FROM late, whole;
