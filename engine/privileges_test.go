package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/parser"
)

const denied = "42501"

// as connects a user who needs no password.
func (s *server) as(user string) *client {
	s.t.Helper()
	return dial(s.t, "postgres://"+user+"@"+s.address+"/dev?sslmode=disable")
}

// refused checks that SQL fails for want of a right.
func (c *client) refused(sql string) {
	c.t.Helper()
	if err := c.try(sql).err; code(err) != denied {
		c.t.Errorf("%s\nwas not refused: %v", sql, err)
	}
}

// rule is a statement of alice's, and all that root must run before she may. She is refused without any one of those.
type rule struct {
	sql   string
	needs []string
	// then is the SQLSTATE with which it fails once it is allowed, if it does.
	then string
}

func needs(sql string, rights ...string) rule { return rule{sql: sql, needs: rights} }

func (r rule) failing(code string) rule { r.then = code; return r }

func grant(what string) string { return "GRANT " + what + " TO alice" }
func owner(what string) string { return "ALTER " + what + " OWNER TO alice" }

const (
	superuser  = "ALTER USER alice SUPERUSER"
	createRole = "ALTER USER alice CREATEROLE"
	// noRights undoes whatever a rule needs, and gives root what its statement has created.
	noRights = `REASSIGN OWNED BY alice TO root; DROP OWNED BY alice; ALTER USER alice NOSUPERUSER NOCREATEROLE; REVOKE team FROM alice`
)

// rules run in order, so one may use what another has created.
func rules(dir string) []rule {
	read, create, inDatabase := grant("SELECT ON t"), grant("CREATE ON SCHEMA public"), grant("CREATE ON DATABASE dev")
	insert, update, remove := grant("INSERT ON t"), grant("UPDATE ON t"), grant("DELETE ON t")
	table, view, member := owner("TABLE t"), owner("MATERIALIZED VIEW m"), grant("team")
	const wrongKind, badOption = "42809", "22023"
	return []rule{
		needs("ALTER NODE a DRAIN", superuser).failing("55000"),
		needs("SELECT count(*) FROM t", read),
		needs("SELECT 1 WHERE false AND EXISTS (SELECT FROM t)", read),
		needs("WITH unused AS (TABLE t) SELECT 1", read),
		needs("SELECT * FROM i", read),
		needs("SELECT * FROM v", grant("SELECT ON VIEW v")),
		needs("SELECT * FROM m", grant("SELECT ON ALL MATERIALIZED VIEWS IN SCHEMA public")),
		needs("SELECT * FROM s.u", grant("SELECT ON s.u"), grant("USAGE ON SCHEMA s")),
		needs("SELECT * FROM s.u", member, "GRANT SELECT ON s.u TO team", grant("USAGE ON SCHEMA s")),
		needs("SELECT total()", grant("EXECUTE ON FUNCTION total()"), read),
		needs("SELECT * FROM weir.secrets", superuser),
		needs("SELECT * FROM weir.backups", superuser),
		needs("EXPLAIN SELECT * FROM t", read),
		needs("EXPLAIN ANALYZE TABLE t", read),
		needs("INSERT INTO t VALUES (1, 1)", insert),
		needs("INSERT INTO t VALUES (1, 1) ON CONFLICT DO NOTHING", insert),
		needs("INSERT INTO t VALUES (1, 1) RETURNING *", insert, read),
		needs("INSERT INTO t VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET n = t.n + 1", insert, update, read),
		needs("INSERT INTO t TABLE t", insert, read),
		needs("UPDATE t SET n = 2", update),
		needs("UPDATE t SET n = n + 1", update, read),
		needs("UPDATE t SET n = 2 RETURNING t", update, read),
		needs("DELETE FROM t", remove),
		needs("DELETE FROM t WHERE EXISTS (SELECT WHERE t.n = 1)", remove, read),
		needs("TRUNCATE t", grant("TRUNCATE ON t")),
		needs("COPY t TO STDOUT", read),
		needs("COPY (DELETE FROM t RETURNING k) TO STDOUT", remove, read),
		needs("COPY t FROM STDIN (FORMAT none)", insert).failing(badOption),
		needs("DECLARE c CURSOR WITH HOLD FOR TABLE t", read),
		needs("FETCH c"), needs("CLOSE c"),
		needs("PREPARE p AS TABLE t", read), needs("EXECUTE p", read), needs("DEALLOCATE p"),
		needs("DECLARE own SUBSCRIPTION CURSOR FOR t FULL", read),
		needs("FETCH 1 FROM own WITH (timeout = '0')", read),
		needs("DECLARE shared SUBSCRIPTION CURSOR FOR changes", grant("SELECT ON SUBSCRIPTION changes")),
		needs("DISCARD ALL"),

		needs("CREATE TABLE t2 (n int)", create),
		needs("CREATE TABLE t3 AS TABLE t", create, read),
		needs("CREATE TEMP TABLE mine (n int); INSERT INTO mine TABLE mine; DROP TABLE mine", grant("TEMP ON DATABASE dev")),
		needs("CREATE VIEW v2 AS TABLE t", create, read),
		needs("CREATE OR REPLACE VIEW v2 AS TABLE t", create, read, owner("VIEW v2")),
		needs("CREATE MATERIALIZED VIEW m2 AS TABLE t", create, read),
		needs("ALTER MATERIALIZED VIEW m2 AS TABLE t", read, owner("MATERIALIZED VIEW m2")),
		needs("CREATE SUBSCRIPTION changes2 FROM t WITH (retention = '1h')", create, read),
		needs("CREATE INDEX i2 ON t (n)", create, table),
		needs("CREATE TABLE twin (k int PRIMARY KEY, n int)", create),
		needs("CREATE SINK copies INTO twin FROM t", create, read, grant("INSERT ON twin"), grant("UPDATE ON twin"), grant("DELETE ON twin")),
		needs("CREATE SINK appended INTO t2 AS SELECT n FROM t WITH (type = 'append-only', force_append_only = 'true')", create, read, grant("INSERT ON t2")),
		needs("CREATE SINK files FROM t WITH (connector = 'fs', fs.path = '"+dir+"', type = 'append-only', force_append_only = 'true') FORMAT PLAIN ENCODE PARQUET", superuser),
		needs("CREATE SOURCE k (n int) WITH (connector = 'kafka') FORMAT PLAIN ENCODE JSON", create).failing(badOption),
		needs("CREATE SCHEMA s2", inDatabase),
		needs("CREATE SCHEMA AUTHORIZATION team", inDatabase, member),
		needs("CREATE FUNCTION f() RETURNS int RETURN 1", create),
		needs("CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2", create, owner("FUNCTION f()")),
		needs("COMMENT ON FUNCTION f IS 'x'", owner("FUNCTION f")),
		needs("ALTER FUNCTION f SET SCHEMA s2", owner("FUNCTION f"), grant("CREATE ON SCHEMA s2")),
		needs("DROP FUNCTION s2.f", owner("FUNCTION s2.f")),
		needs("COMMENT ON COLUMN t.n IS 'x'", table),
		needs("COMMENT ON SCHEMA s IS 'x'", owner("SCHEMA s")),
		needs("ALTER TABLE t2 ADD COLUMN more int", owner("TABLE t2")),
		needs("ALTER TABLE t SET parallelism = 1", table),
		needs("ALTER VIEW v2 RENAME TO v3", owner("VIEW v2"), create),
		needs("ALTER VIEW v3 SWAP WITH v", owner("VIEW v3"), owner("VIEW v"), create),
		needs("ALTER VIEW v3 SET SCHEMA s2", owner("VIEW v3"), create, grant("CREATE ON SCHEMA s2")),
		needs("ALTER SCHEMA s2 RENAME TO s3", owner("SCHEMA s2"), inDatabase),
		needs("REFRESH MATERIALIZED VIEW m", view),
		needs("ALTER MATERIALIZED VIEW m CANCEL", view),
		needs("REINDEX INDEX i", table),
		needs("ALTER TABLE t RESUME", table).failing(wrongKind),
		needs("ALTER TABLE t PAUSE", table).failing(wrongKind),
		needs("ALTER TABLE t CONNECTOR WITH (topic = 'x')", table).failing(wrongKind),
		needs("ALTER SINK files TAKE OVER", owner("SINK files")),
		needs("DROP INDEX i2", table),
		needs("DROP SINK copies", owner("SINK copies")),
		needs("DROP TABLE s.u", owner("SCHEMA s")),
		needs("DROP SCHEMA s3 CASCADE", owner("SCHEMA s3")),

		needs("CREATE SECRET s.key AS 'x'", superuser),
		needs("ALTER SECRET s.key AS 'y'", superuser),
		needs("SELECT weir_credential_is('s', 'key', '', 'y')", superuser),
		needs("SHOW SECRETS", superuser),
		needs("BACKUP TO '"+filepath.Join(dir, "backup")+"'", superuser),
		needs("PAUSE BACKUPS", superuser), needs("PAUSE", superuser), needs("RESUME", superuser),

		needs("CREATE USER bob", createRole),
		needs("CREATE USER boss SUPERUSER", superuser),
		needs("ALTER USER bob PASSWORD 'x'", createRole),
		needs("ALTER USER alice PASSWORD 'x'"),
		needs("GRANT team TO bob", createRole),
		needs("DROP USER bob", createRole),
		needs("GRANT SELECT ON t TO team", read+" WITH GRANT OPTION"),
		needs("REVOKE SELECT ON t FROM team", table),
		needs("ALTER TABLE t2 OWNER TO team", owner("TABLE t2"), member, "GRANT CREATE ON SCHEMA public TO team"),
		needs("ALTER DEFAULT PRIVILEGES FOR ROLE team GRANT SELECT ON TABLES TO PUBLIC", member),
		needs("DROP OWNED BY boss", grant("boss")),

		needs("BEGIN; COMMIT"), needs("SET lock_timeout = 0"), needs("SHOW lock_timeout"), needs("VACUUM t"), needs("CHECKPOINT"),
		needs("FLUSH"), needs("WAIT"), needs("DESCRIBE t"), needs("SHOW CREATE TABLE t"), needs("SHOW TABLES"), needs("SHOW FUNCTIONS"),
		needs("SHOW INDEXES"), needs("SHOW JOBS"), needs("SHOW SCHEMAS"),
	}
}

func TestEachStatementNeedsItsRights(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE USER alice; CREATE ROLE team; REVOKE TEMP ON DATABASE dev FROM PUBLIC;
		CREATE TABLE t (k int PRIMARY KEY, n int); CREATE INDEX i ON t (n); CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t;
		CREATE SUBSCRIPTION changes FROM t WITH (retention = '1h'); CREATE SCHEMA s; CREATE TABLE s.u (n int);
		CREATE FUNCTION total() RETURNS bigint LANGUAGE SQL AS 'SELECT sum(n) FROM t'; REVOKE ALL ON FUNCTION total FROM PUBLIC`)
	alice := s.as("alice")
	for _, r := range rules(t.TempDir()) {
		reset := noRights
		if strings.Contains(strings.Join(r.needs, ";"), "TO team") {
			reset += "; REASSIGN OWNED BY team TO root; DROP OWNED BY team"
		}
		for i := range r.needs {
			s.exec(strings.Join(slices.Concat([]string{reset}, r.needs[:i], r.needs[i+1:]), "; "))
			if err := alice.try(r.sql).err; code(err) != denied {
				t.Errorf("%s\nwas not refused without %s: %v", r.sql, r.needs[i], err)
			}
		}
		s.exec(strings.Join(append([]string{reset}, r.needs...), "; "))
		if err := alice.try(r.sql).err; code(err) != r.then {
			t.Errorf("%s\nwith all that it needs: %v", r.sql, err)
		}
	}
}

// TestEveryKindOfStatementHasARule reads the kinds from the source: the parser's own, and those of PostgreSQL's that are bound.
func TestEveryKindOfStatementHasARule(t *testing.T) {
	covered := map[string]bool{"Standard": true, "ViewStmt": true} // which is only ever refused as unsupported
	for _, r := range rules("/") {
		statements, err := parser.Parse(r.sql)
		if err != nil {
			t.Fatalf("%s: %v", r.sql, err)
		}
		kind := strings.TrimPrefix(fmt.Sprintf("%T", statements[0].Syntax), "*parser.")
		if standard, ok := statements[0].Syntax.(*parser.Standard); ok {
			_, kind, _ = strings.Cut(fmt.Sprintf("%T", standard.Node.Node), ".Node_")
		}
		covered[kind] = true
	}
	for files, declaration := range map[string]string{"../sql/parser/*.go": `func \(\*(\w+)\) syntax\(\)`, "../sql/binder/binder.go": `case \*pg\.Node_(\w+Stmt):`} {
		paths, _ := filepath.Glob(files)
		found := 0
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range regexp.MustCompile(declaration).FindAllStringSubmatch(string(source), -1) {
				if found++; !covered[match[1]] {
					t.Errorf("statement %s needs a case in the binder's authorize, and one in rules", match[1])
				}
			}
		}
		if found == 0 {
			t.Errorf("found no kind of statement in %s", files)
		}
	}
}

func TestNoGrantReplacesBeingASuperuser(t *testing.T) {
	t.Parallel()
	s, dir := serve(t, engine.Options{}), t.TempDir()
	s.execf(`CREATE USER alice CREATEROLE; CREATE USER boss SUPERUSER; CREATE USER deputy IN ROLE boss; CREATE TABLE t (n int) APPEND ONLY;
		CREATE SECRET key AS 'x'; CREATE SINK files FROM t WITH (connector = 'fs', fs.path = '%s') FORMAT PLAIN ENCODE PARQUET; REASSIGN OWNED BY root TO alice`, dir)
	alice := s.as("alice")
	for _, sql := range []string{
		"CREATE SINK more FROM t WITH (connector = ' Fs', fs.path = '" + dir + "') FORMAT PLAIN ENCODE PARQUET",
		"ALTER SINK files CONNECTOR WITH (max.backlog = '1GiB')",
		"CREATE SOURCE k WITH (connector = 'kafka') FORMAT PLAIN ENCODE AVRO (schema.location = '" + dir + "/a.avsc')",
		"CREATE SOURCE k (n int) WITH (connector = 'kafka', properties.ssl.ca.location = '" + dir + "/ca.pem') FORMAT PLAIN ENCODE JSON",
		"CREATE SOURCE k (n int) WITH (connector = 'kafka', properties.sasl.password = SECRET key) FORMAT PLAIN ENCODE JSON",
		"CREATE SECRET other AS 'x'", "ALTER SECRET key AS 'y'", "DROP SECRET key", "DROP SCHEMA public CASCADE",
		"ALTER USER alice SUPERUSER", "ALTER USER boss NOSUPERUSER", "ALTER USER root PASSWORD 'x'", "ALTER USER deputy PASSWORD 'x'",
		"GRANT boss TO alice", "GRANT deputy TO alice", "CREATE USER another IN ROLE root", "DROP USER boss", "ALTER TABLE t OWNER TO root",
	} {
		alice.refused(sql)
	}
	s.as("deputy").refused("PAUSE")
}

func TestARevokeReachesWhatIsUnderWay(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec("CREATE USER alice; CREATE TABLE t (k int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10); GRANT SELECT ON t TO alice")
	byKey, snapshot, follower := s.as("alice"), s.as("alice"), s.as("alice")
	lookUp := func() error {
		return byKey.conn.QueryRow(t.Context(), "SELECT n FROM t WHERE k = $1", 1).Scan(new(int))
	}
	for range 3 {
		if err := lookUp(); err != nil {
			t.Fatal(err)
		}
	}
	snapshot.expect("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM t", "10")
	follower.exec("DECLARE c SUBSCRIPTION CURSOR FOR t")
	waiting := follower.background("FETCH 1 FROM c WITH (timeout = '30s')")
	s.await("SELECT count(*) FROM weir.waits WHERE kind = 'changes'", "1")

	s.exec("REVOKE SELECT ON t FROM alice; INSERT INTO t VALUES (2, 20)")
	if err := lookUp(); code(err) != denied {
		t.Errorf("a prepared read by key: %v", err)
	}
	snapshot.refused("SELECT n FROM t")
	if o := <-waiting; code(o.err) != denied {
		t.Errorf("a FETCH that was waiting: %+v", o)
	}

	s.exec("ALTER USER alice RENAME TO alicia")
	byKey.expect("SELECT current_user", "alicia")
	s.exec("DROP USER alicia; CREATE USER alicia SUPERUSER")
	if err := byKey.try("SELECT 1").err; code(err) != "28000" {
		t.Errorf("the session of a dropped user: %v", err)
	}
}

func TestAViewReadsWithItsOwnersRights(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE USER alice; CREATE USER bob; GRANT CREATE ON SCHEMA public TO alice;
		CREATE TABLE t (n int); INSERT INTO t VALUES (1); GRANT SELECT ON t TO alice WITH GRANT OPTION`)
	alice, bob := s.as("alice"), s.as("bob")
	alice.exec(`CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t; CREATE SUBSCRIPTION changes FROM t WITH (retention = '1h');
		GRANT SELECT ON v, m TO bob; GRANT SELECT ON SUBSCRIPTION changes TO bob`)
	bob.expect("TABLE v", "1")
	bob.refused("TABLE t")
	bob.refused("SELECT * FROM v, t")

	alice.exec("GRANT SELECT ON t TO bob WITH GRANT OPTION")
	bob.exec("GRANT SELECT ON t TO alice WITH GRANT OPTION")
	if err := s.try("REVOKE SELECT ON t FROM alice").err; code(err) != "2BP01" {
		t.Errorf("a REVOKE that others depend on: %v", err)
	}
	want := []string{`WARNING materialized view "m" of role "alice" goes on reading table "t"`}
	if got := s.exec("REVOKE SELECT ON t FROM alice CASCADE").notices; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	bob.refused("TABLE t")
	bob.refused("TABLE v")
	bob.refused("DECLARE c SUBSCRIPTION CURSOR FOR changes FULL")
	s.refused("TABLE v")
	bob.expect("TABLE m", "1")
}

func TestSystemViewsShowOnlyWhatAUserMayRead(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE USER alice; CREATE TABLE t (at timestamp, note text, WATERMARK FOR at AS at) APPEND ONLY;
		CREATE MATERIALIZED VIEW m AS SELECT note::int FROM t; INSERT INTO t VALUES ('2020-01-02', 'private'); FLUSH; INSERT INTO t VALUES ('2020-01-01', 'private')`)
	alice := s.as("alice")
	const counts = `SELECT (SELECT count(*) FROM weir.dead_letters), (SELECT count(*) FROM weir.views WHERE error_sample LIKE '%private%'),
		(SELECT count(*) FROM information_schema.tables WHERE table_schema = 'public')`
	s.expect(counts, "1|1|1")
	alice.expect(counts, "0|0|0")
	for _, view := range alice.rows("SELECT table_name FROM information_schema.tables WHERE table_schema = 'weir'") {
		if rows := fmt.Sprint(alice.rows("SELECT v::text FROM weir." + view + " v")); strings.Contains(rows, "private") {
			t.Errorf("weir.%s shows %s", view, rows)
		}
	}
	s.exec("GRANT SELECT ON ALL TABLES IN SCHEMA public TO alice")
	alice.expect(counts, "1|1|1")
}

func TestNothingIsLeftWithoutAnOwner(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	for i := range 20 {
		s.exec("CREATE USER alice SUPERUSER")
		created := s.as("alice").background(fmt.Sprintf("CREATE TABLE t%d AS SELECT count(*) FROM generate_series(1, %d)", i, i*10_000))
		dropped := s.try("DROP USER alice").err == nil
		if o := <-created; dropped == (o.err == nil) {
			t.Fatalf("exactly one must succeed. Dropped: %v; creating: %v", dropped, o.err)
		}
		if !dropped {
			s.exec("REASSIGN OWNED BY alice TO root; DROP USER alice")
		}
	}
}
