//go:build integration

package tests

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/weirtest"
)

// installed returns where scripts/clients has put a client, which may take long the first time.
func installed(t *testing.T, client string) string {
	t.Helper()
	script := exec.CommandContext(t.Context(), "../scripts/clients", client)
	script.Stderr = t.Output()
	dir, err := script.Output()
	must(t, err)
	return strings.TrimSpace(string(dir))
}

// succeed runs a program, and returns all that it printed.
func succeed(t *testing.T, program string, args ...string) string {
	t.Helper()
	status, output := weirtest.Run(t, "", program, args...)
	if status != 0 {
		t.Fatalf("%s %v gave status %d:\n%s", program, args, status, output)
	}
	return output
}

// emptyPostgres returns the URL of a new database in PostgreSQL, and of a user of the same name who owns it.
func emptyPostgres(t *testing.T) *url.URL {
	t.Helper()
	address, err := url.Parse(os.Getenv("WEIR_TEST_POSTGRES"))
	if err != nil || address.Host == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not a URL")
	}
	admin, err := pgx.Connect(t.Context(), address.String())
	must(t, err)
	name := "weir" + strings.ToLower(rand.Text())
	run := func(statements ...string) {
		for _, sql := range statements {
			_, err := admin.Exec(context.Background(), fmt.Sprintf(sql, name))
			must(t, err)
		}
	}
	t.Cleanup(func() {
		defer admin.Close(context.Background())
		run("DROP DATABASE %s WITH (FORCE)", "DROP ROLE %s")
	})
	run("CREATE ROLE %s SUPERUSER LOGIN", "CREATE DATABASE %[1]s OWNER %[1]s")
	address.User, address.Path = url.User(name), "/"+name
	return address
}

// likePostgres has a client print the same for weir as for PostgreSQL, but for the names of the
// database and its owner. It must print the landmark, which shows that it has done its work.
func likePostgres(t *testing.T, landmark string, client func(database *url.URL) string) {
	t.Parallel()
	postgres := emptyPostgres(t)
	weir, err := url.Parse(weirtest.Start(t).URL())
	must(t, err)
	want := strings.NewReplacer(postgres.User.Username(), "OURS", "pg_database_owner", "OURS").Replace(client(postgres))
	got := strings.NewReplacer("root", "OURS", "dev", "OURS").Replace(client(weir))
	if !strings.Contains(want, landmark) {
		t.Fatalf("for PostgreSQL the client did not print %q:\n%s", landmark, want)
	}
	if got != want {
		t.Errorf("only for weir:\n%s\nonly for PostgreSQL:\n%s\nall for weir:\n%s", linesOnlyIn(got, want), linesOnlyIn(want, got), got)
	}
}

func linesOnlyIn(text, other string) string {
	others := strings.Split(other, "\n")
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

var psqlFlags = []string{"--no-psqlrc", "--no-align", "--set", "ON_ERROR_STOP=1"}

func TestClientPsql(t *testing.T) {
	likePostgres(t, "public|sold|materialized view|OURS", func(database *url.URL) string {
		return succeed(t, "psql", append(psqlFlags, "--quiet", "--file", "clients/psql.sql", database.String())...)
	})
}

// These commands list what differs from PostgreSQL, or what weir has none of.
func TestClientPsqlDescribesWeir(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec(follow(topic) + "; COMMENT ON SOURCE events IS 'From the shop'; CREATE INDEX ON seen (id); CREATE VIEW plain AS SELECT id FROM seen;" +
		"CREATE FUNCTION one() RETURNS int RETURN 1")
	for command, want := range map[string]string{
		`\l`: "dev|root|UTF8|C|C", `\l+`: "pg_default", `\dn`: "weir|root", `\du`: "root|Superuser",
		`\d+`: "public|events|foreign table|root|permanent", `\dE`: "events", `\det+`: topic.Name, `\des`: "kafka|root|kafka",
		`\d+ events`: "Server: kafka", `\d+ seen`: "SELECT id FROM events;", `\di+`: "btree", `\sv plain`: "SELECT id FROM seen",
		`\dv weir.*`: "weir|sources|view", `\d pg_class`: "relkind|\"char\"", `\dconfig+ time*`: "TimeZone|UTC",
		`\df+`: "public|one|integer", `\sf one`: "RETURN 1", `\dfS lower`: "lower|text|text", `\daS sum`: "sum|bigint|integer",
		`\dTS+ int*`: "integer", `\dOS`: "POSIX", `\db`: "pg_default", `\dA`: "btree",
		`\ds`: "Did not find", `\dx`: "(0 rows)", `\dD`: "(0 rows)", `\dy`: "(0 rows)", `\dRp`: "(0 rows)", `\dP`: "(0 rows)", `\dX`: "(0 rows)",
	} {
		if status, got := weirtest.Run(t, command, "psql", append(psqlFlags, db.URL())...); status != 0 || !strings.Contains(got, want) {
			t.Errorf("%s gave status %d, and should print %q:\n%s", command, status, want, got)
		}
	}
}

func TestClientPsycopg(t *testing.T) {
	likePostgres(t, "('value', 'numeric', 'YES', None, 8, 2)", func(database *url.URL) string {
		return succeed(t, filepath.Join(installed(t, "python"), "python"), "clients/psycopg_client.py", database.String())
	})
}

func TestClientSQLAlchemy(t *testing.T) {
	likePostgres(t, "amount NUMERIC(10, 2)", func(database *url.URL) string {
		return succeed(t, filepath.Join(installed(t, "python"), "python"), "clients/sqlalchemy_client.py", database.String())
	})
}

func TestClientJDBC(t *testing.T) {
	likePostgres(t, "fares|MATERIALIZED VIEW", func(database *url.URL) string {
		return succeed(t, "java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Europe/Oslo", "-cp", filepath.Join(installed(t, "jdbc"), "*"),
			"clients/jdbc/src/main/java/weir/clients/JdbcClient.java",
			"jdbc:postgresql://"+database.Host+database.Path+"?user="+database.User.Username())
	})
}

func TestClientDbt(t *testing.T) {
	t.Parallel()
	db, project := weirtest.Start(t), t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("clients/dbt")))
	_, port, err := net.SplitHostPort(db.Addr)
	must(t, err)
	program := filepath.Join(installed(t, "python"), "dbt")
	dbt := func(wantStatus int, want string, args ...string) {
		t.Helper()
		// It computes for seconds before it connects, so only the test's own timeout bounds it.
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = project, append(os.Environ(), "WEIR_PORT="+port, "DBT_PROFILES_DIR=.", "DO_NOT_TRACK=1")
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantStatus || !strings.Contains(string(output), want) {
			t.Fatalf("dbt %v ended with %v, want status %d and %q:\n%s", args, err, wantStatus, want, output)
		}
	}
	db.Exec("CREATE TABLE orders (id int PRIMARY KEY, city text, amount numeric); INSERT INTO orders VALUES (1, 'Oslo', 5), (2, 'Lima', 7)")
	dbt(0, "PASS=2 ", "build", "--resource-type", "seed", "--resource-type", "snapshot")
	dbt(0, "PASS=5 ", "run")
	db.Expect("SELECT * FROM analytics.best_city", "Lima|7")

	// A materialized view follows its sources between runs, and a table waits for the next.
	db.Exec("INSERT INTO orders VALUES (2, 'Lima', 8), (3, 'Bergen', 10)")
	db.Expect("SELECT * FROM analytics.country_sales", "Norway|15", "Peru|8")
	db.Expect("SELECT * FROM analytics.order_log", "1|5", "2|7")
	dbt(0, "PASS=5 ", "run")
	db.Expect("SELECT * FROM analytics.best_city", "Bergen|10")
	db.Expect("SELECT * FROM analytics.order_log", "1|5", "2|8", "3|10")
	db.Expect("SELECT obj_description('analytics.city_sales'::regclass), count(*) FROM pg_indexes WHERE tablename = 'city_sales'", "Revenue by city|1")
	dbt(0, "PASS=6 ", "test")

	// A city that the seed lacks fails two tests, with no run between.
	db.Exec("INSERT INTO orders VALUES (1, 'Pune', 6)")
	dbt(1, "PASS=5 WARN=0 ERROR=2 ", "build", "--resource-type", "test", "--resource-type", "snapshot")
	db.Expect("SELECT amount, dbt_valid_to IS NULL FROM analytics.order_history WHERE id = 1", "5|f", "6|t")

	dbt(0, "Catalog written", "docs", "generate")
	described, err := os.ReadFile(filepath.Join(project, "target", "catalog.json"))
	if must(t, err); !strings.Contains(string(described), "Given by the shop") {
		t.Errorf("dbt's catalog lacks the comment on a column:\n%s", described)
	}
	db.Await("SELECT count(*) FROM pg_class WHERE relpersistence = 't' OR relname LIKE '%dbt%'", "0")
}
