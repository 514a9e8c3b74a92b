package main

import (
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/operators/kafka/devbroker"
)

// site is a server, and a working directory for its files.
type site struct {
	*testing.T
	addr string
}

func newSite(t *testing.T) site {
	t.Chdir(t.TempDir())
	db, err := engine.Open("data", engine.Options{Parallelism: 1, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	listener, served := occupy(t), make(chan error)
	go func() { served <- db.Serve(t.Context(), listener, nil) }()
	t.Cleanup(func() {
		if err, closing := <-served, db.Close(); err != nil || closing != nil {
			t.Error(err, closing)
		}
	})
	return site{t, listener.Addr().String()}
}

func (s site) try(text, flags string, status int, parts ...string) string {
	s.Helper()
	write(s.T, "a.sql", text)
	return expectRun(s.T, append([]string{"apply", "a.sql", "--addr", s.addr}, strings.Fields(flags)...), status, parts...)
}

// apply expects a plan of steps that start with the given texts, and then none the second time.
func (s site) apply(text, flags string, want ...string) {
	s.Helper()
	output := s.try(text, flags, 0, "Applied")
	var steps []string
	for line := range strings.Lines(output) {
		if strings.ContainsAny(line[:1], "+~-") {
			steps = append(steps, strings.Join(strings.Fields(line)[1:], " "))
		}
	}
	if !slices.EqualFunc(steps, want, strings.HasPrefix) || strings.Contains(output, "hunter") {
		s.Errorf("got\n%s\nwant %q", output, want)
	}
	s.try(text, flags, 0, "Nothing to change.")
}

func (s site) sql(sql, want string) {
	s.Helper()
	expectRun(s.T, []string{"sql", "--addr", s.addr, "--format", "csv", "-c", sql}, 0, want)
}

const ledger = `
	CREATE MATERIALIZED VIEW top AS SELECT max(total) FROM shop.totals;
	CREATE INDEX ON shop.totals (total);
	CREATE OR REPLACE MATERIALIZED VIEW shop.totals AS
		WITH top AS (SELECT id, city, amount FROM sales) SELECT city, sum(gross(amount)) AS total FROM top GROUP BY city;
	CREATE MATERIALIZED VIEW cities AS SELECT DISTINCT city FROM sales;
	CREATE TABLE IF NOT EXISTS sales (id int PRIMARY KEY, city text, amount int, note varchar(5) DEFAULT 'x');
	CREATE FUNCTION gross(net int) RETURNS int LANGUAGE SQL AS $$ SELECT net * rate() $$;
	CREATE FUNCTION rate() RETURNS int RETURN 2;
	CREATE SCHEMA shop;
	COMMENT ON MATERIALIZED VIEW top IS 'the best'`

func newLedger(t *testing.T) site {
	s := newSite(t)
	s.try(ledger, "--dry-run", 0, "+ create  schema shop", "dry run")
	s.apply(ledger, "", "create schema shop", "create table sales", "create function rate()", "create function gross(integer)",
		"create materialized view shop.totals", "create materialized view top", "create index on shop.totals", "create materialized view cities", "comment on top")
	s.sql("INSERT INTO sales VALUES (1, 'Oslo', 10), (2, 'Oslo', 20), (3, 'Lima', 5); TABLE top", "max\n60\n")
	return s
}

func edited(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestApplyReplacesOnlyWhatChanged(t *testing.T) {
	s := newLedger(t)
	s.try("\uFEFF"+edited(ledger, "\n", " -- why\r\n", "SELECT", "select /* a */", "amount int", `"amount"  INTEGER`, "IF NOT EXISTS sales", "public.sales", "OR REPLACE", ""),
		"", 0, "Nothing to change.")
	text := edited(ledger, "FROM top GROUP", "FROM top WHERE id > 1 GROUP")
	s.apply(text, "", "replace materialized view shop.totals")
	s.sql("TABLE top", "max\n40\n")
	s.apply(edited(text, "RETURN 2", "RETURN 3"), "", "replace function rate()", "replace materialized view shop.totals (it calls function rate())")
	s.sql("TABLE top", "max\n60\n")
}

func TestApplyAsksBeforeItDropsDependants(t *testing.T) {
	s := newLedger(t)
	text := edited(ledger, "GROUP BY city", "GROUP BY city, id")
	s.try(text, "", 1, "! loses its rows", "add --yes")
	s.sql("CREATE VIEW stranger AS TABLE top; TABLE top", "max\n60\n")
	s.try(text, "--yes", 1, "a.sql:4: to change materialized view shop.totals, view stranger must be dropped")
	s.apply(text, "--yes --prune", "drop view stranger", "drop index shop.totals_total_idx", "drop materialized view top",
		"replace materialized view shop.totals", "create materialized view top", "create index", "comment on top")
	s.sql("TABLE top", "max\n40\n")
}

func TestApplyGivesRightsBack(t *testing.T) {
	s := newSite(t)
	const text = `CREATE TABLE t (n int PRIMARY KEY);
		CREATE FUNCTION size() RETURNS int RETURN (SELECT count(*)::int FROM t);
		CREATE VIEW v AS SELECT size()`
	s.apply(text, "", "create table t", "create function size()", "create view v")
	s.sql(`CREATE USER ada; CREATE USER "Bob"; ALTER VIEW v OWNER TO ada; GRANT SELECT ON v TO PUBLIC; GRANT SELECT, INSERT ON t TO ada;
		GRANT DELETE ON t TO "Bob" WITH GRANT OPTION; REVOKE ALL ON FUNCTION size() FROM PUBLIC`, "")
	rights := []string{"sql", "--addr", s.addr, "-c", "SELECT name, owner, grants FROM weir.definitions ORDER BY 1"}
	before := expectRun(t, rights, 0, "FROM PUBLIC", `TO "Bob" WITH GRANT OPTION`, "ada", "TO PUBLIC")
	s.apply(edited(text, " PRIMARY KEY", "", "RETURNS int", "RETURNS bigint"), "--yes", "drop view v", "drop function size()", "drop table t",
		"create table t", "grant table t", "create function size()", "grant function size()", "create view v", "grant view v")
	expectRun(t, rights, 0, before)
	s.try(edited(text, "SELECT size()", "SELECT nope", "RETURNS int", "RETURNS bigint"), "--yes --no-rehearsal", 1,
		"failed", "once view v is there again, run: GRANT SELECT ON VIEW public.v TO PUBLIC; ALTER VIEW public.v OWNER TO ada")
}

func TestApplyAltersTablesInPlace(t *testing.T) {
	s := newLedger(t)
	text := edited(ledger, "city text,", "city text, land text DEFAULT 'NO',", "varchar(5) DEFAULT 'x'", "varchar(9)", "DISTINCT city", "DISTINCT land")
	s.apply(text, "", "alter table sales (add column land)", "alter table sales (change the type of column note)", "alter table sales (drop the default",
		"replace materialized view cities")
	s.sql("TABLE cities", "land\nNO\n")
	text = edited(text, "land text DEFAULT 'NO',", "", "DISTINCT land", "DISTINCT city")
	s.try(text, "", 1, "! loses its values")
	s.apply(text, "--yes", "replace materialized view cities", "alter table sales (drop column land)")
	s.sql("SELECT count(*) FROM sales", "count\n3\n")
	s.try(edited(text, "id int PRIMARY KEY", "id int"), "--dry-run", 0, "- drop    table sales (the constraints", "! loses its rows", "+ create  table sales")
	s.try(edited(text, "varchar(9)", "int"), "--dry-run", 0, "- drop    table sales (", "+ create  table sales")
	output := s.try(edited(text, "city text", "city text, big bigint", "amount int", "amount numeric", "net int", "net numeric", "RETURNS int LANG", "RETURNS numeric LANG"), "--yes", 0, "Applied")
	s.sql("TABLE top", "max\n60\n")
	if strings.Contains(output, "drop    table") {
		t.Errorf("widening a column dropped its table:\n%s", output)
	}
}

func TestApplyPrunesOnlyWhenTold(t *testing.T) {
	s := newLedger(t)
	const text = "CREATE MATERIALIZED VIEW cities AS SELECT DISTINCT city FROM sales"
	s.try(text, "--yes", 0, "only on the server", "Nothing to change.")
	s.try(text, "--prune", 1, "add --yes")
	s.try("-- nothing", "--prune --yes", 1, "there is no definition in a.sql")
	s.apply(text, "--prune --yes", "drop index", "drop materialized view top", "drop materialized view shop.totals", "drop function gross", "drop function rate", "drop schema shop")
	s.sql("SELECT name FROM weir.definitions ORDER BY 1", "name\ncities\nsales\n")
}

func TestApplyFindsMistakesBeforeItChangesAnything(t *testing.T) {
	s := newLedger(t)
	for more, want := range map[string]string{
		"CREATE VIEW v AS SELECT\n nope FROM sales":          `a.sql:13: column "nope" does not exist`,
		"CREATE VIEW v AS\n SELEC 1":                         "a.sql:13: syntax error",
		"CREATE VIEW v AS TABLE w; CREATE VIEW w AS TABLE v": "a.sql:12: the definitions depend on each other: view v reads view w reads view v",
		"CREATE TABLE cities (n int)":                        "a.sql:12: materialized view cities is defined already, at a.sql:6",
		"INSERT INTO sales VALUES (4)":                       "a.sql:12: INSERT cannot be applied",
		"CREATE TABLE copy AS TABLE sales":                   "a.sql:12: CREATE TABLE AS cannot be applied",
	} {
		s.try("CREATE TABLE fresh (n int);"+ledger+";\n"+more, "--yes", 1, want)
	}
	s.try(edited(ledger, "FROM top GROUP", "FROM top WHERE nope GROUP"), "--yes", 1, `a.sql:5: column "nope" does not exist`)
	s.try(edited(ledger, "city text", "city txet"), "--yes", 1, `a.sql:7: type "txet" does not exist`)
	s.try(ledger, "--prune", 0, "Nothing to change.")
}

func TestApplyGoesOnAfterAFailure(t *testing.T) {
	s := newLedger(t)
	text := edited(ledger, "RETURN 2", "RETURN 3")
	s.try("CREATE VIEW v AS SELECT rate(), nope;"+text, "--no-rehearsal", 1, "step 2 of 3 failed", "a.sql:1:")
	s.apply(text, "", "replace function rate()", "replace materialized view shop.totals")
	s.sql("TABLE top", "max\n90\n")
}

func TestApplyFollowsConnectorsAndCredentials(t *testing.T) {
	broker, err := devbroker.Start(anyPort, kfake.EnableSASL(), kfake.Superuser("PLAIN", "one", "hunter1"), kfake.Superuser("PLAIN", "two", "hunter2"),
		kfake.SeedTopics(1, "in", "other", "out"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	s := newSite(t)
	kafka := "connector = 'kafka', properties.bootstrap.server = '" + broker.Addr() + `', properties.security.protocol = 'SASL_PLAINTEXT',
		properties.sasl.mechanism = 'PLAIN', properties.sasl.username = 'one', properties.sasl.password = `
	text := `
		CREATE SINK out FROM v WITH (topic = 'out', ` + kafka + `'hunter1') FORMAT PLAIN ENCODE JSON;
		CREATE SUBSCRIPTION feed FROM v WITH (retention = '1 hour');
		CREATE MATERIALIZED VIEW v AS SELECT n FROM s;
		CREATE SOURCE s (n int) WITH (topic = 'in', source_rate_limit = 100, ` + kafka + `'hunter1') FORMAT PLAIN ENCODE JSON;
		CREATE TABLE t (n int) WITH (topic = 'in', ` + kafka + `SECRET pw) FORMAT PLAIN ENCODE JSON;
		CREATE SECRET pw AS 'hunter1'`
	s.apply(text, "", "create source s", "create materialized view v", "create sink out", "create subscription feed", "create secret pw", "create table t")
	s.try(edited(text, "topic = 'in', source_rate_limit = 100", "SOURCE_RATE_LIMIT = '100', kafka.topic = in"), "", 0, "Nothing to change.")
	s.try(edited(text, "CREATE SECRET pw AS 'hunter1'", ""), "--prune", 0, "kept, since the definitions need them: secret pw", "Nothing to change.")

	text = edited(text, "'one'", "'two'", "hunter1", "hunter2", "source_rate_limit = 100, ", "", "s (n int)", "s (n int, m text)")
	s.apply(text, "", "alter source s (add column m)", "alter source s (set properties.sasl.username, properties.sasl.password, source_rate_limit)",
		"alter sink out (set properties.sasl.username, properties.sasl.password)", "alter secret pw (new value)", "alter table t (set properties.sasl.username)")
	s.apply(edited(text, "text) WITH (topic = 'in'", "text) WITH (topic = 'other'"), "--yes", "drop subscription feed", "drop sink out", "drop materialized view v",
		"drop source s (option topic cannot be changed)", "create source s", "create materialized view v", "create sink out", "create subscription feed")
}

func TestApplyLosesHistoryOnlyWhenTold(t *testing.T) {
	broker, err := devbroker.Start(anyPort, kfake.SeedTopics(1, "in"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	s := newSite(t)
	kafka := "WITH (connector = 'kafka', topic = 'in', properties.bootstrap.server = '" + broker.Addr() + "') FORMAT PLAIN ENCODE JSON"
	text := "CREATE TABLE t (n int) APPEND ONLY; CREATE SINK out FROM t " + kafka + "; CREATE SOURCE s (n int) " + kafka + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s"
	s.try(text, "", 0, "Applied")
	s.sql("INSERT INTO t VALUES (1), (2); FLUSH SINKS; FLUSH SOURCES; TABLE v", "sum\n3\n")
	if err := broker.Cluster().DeleteRecords("in", 0, 1); err != nil {
		t.Fatal(err)
	}
	s.try(text+" WHERE n > 0", "--yes", 1, "would lose rows", "--allow-history-loss")
	s.apply(text+" WHERE n > 0", "--allow-history-loss", "replace materialized view v")
	s.sql("TABLE v", "sum\n2\n")
}

func TestApplyLeavesDerivedColumnsAlone(t *testing.T) {
	broker, err := devbroker.Start(anyPort, kfake.SeedTopics(1, "in"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	s := newSite(t)
	write(t, "row.avsc", `{"type": "record", "name": "row", "fields": [{"name": "n", "type": "int"}]}`)
	schema, _ := filepath.Abs("row.avsc")
	text := "CREATE SOURCE s WITH (connector = 'kafka', topic = 'in', properties.bootstrap.server = '" + broker.Addr() + `')
		FORMAT PLAIN ENCODE AVRO (schema.location = 'file://` + schema + "'); CREATE MATERIALIZED VIEW v AS SELECT n FROM s"
	s.try(text, "--dry-run", 0, "not rehearsed")
	s.apply(text, "", "create source s", "create materialized view v")
	s.apply(text+" WHERE n > 0", "", "replace materialized view v")
}
