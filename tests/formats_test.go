package tests

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/weirtest"
)

var rewriteFormat = flag.Bool("rewrite-format", false, "write the current version's directory under testdata/formats anew")

func formatDir(version int) string {
	return filepath.Join("..", "testdata", "formats", strconv.Itoa(version))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The input of a format's schema comes in rounds, each with so many records in each partition.
const shopPartitions, roundRecords = 2, 21

// upstreamRounds has Debezium's events, each round's in a partition of its own. The second needs what the
// first has stored: each row's place in the log, since the TRUNCATE lies between the two, and the body.
var upstreamRounds = [][]string{
	{changeEvent(10, "c", "null", `{"id":1}`), changeEvent(30, "c", "null", `{"id":2,"n":1,"body":"long"}`)},
	{changeEvent(20, "t", "null", "null"), changeEvent(40, "u", "null", `{"id":2,"n":2,"body":"__debezium_unavailable_value"}`)},
}

// shop is a server for a format's schema, with all that it reads and writes.
type shop struct {
	*weirtest.Server
	orders, changes, outlet *kafkatest.Topic
	registry                *registrytest.Server
	files                   shelf
	filesDir                string
	// keyFile has the key under which the stored secret is sealed.
	keyFile string
}

func newShop(t *testing.T) *shop {
	s := &shop{orders: newTopic(t, shopPartitions), changes: newTopic(t, len(upstreamRounds)), outlet: newTopic(t, 1), registry: registrytest.StartGuarded(t, "ann", "sesame")}
	s.files, s.filesDir = newShelf(t)
	s.Server, s.keyFile = weirtest.NewServer(t), tempFile(t, strings.Repeat("0a", 32))
	return s
}

func withTopic(topic *kafkatest.Topic) string {
	return strings.TrimSuffix(from(topic), "FORMAT PLAIN ENCODE JSON")
}

func (s *shop) registryOptions() string {
	return fmt.Sprintf("schema.registry = '%s', schema.registry.ca_pem_path = '%s'", s.registry.URL, s.registry.Authority)
}

func (s *shop) start(flags ...string) { s.Start(append(flags, "--secret-key-file", s.keyFile)...) }

// create starts the server, and runs a format's schema.
func (s *shop) create(t *testing.T, version int, flags ...string) {
	t.Helper()
	schema, err := os.ReadFile(filepath.Join(formatDir(version), "schema.sql"))
	must(t, err)
	s.start(flags...)
	s.Exec(strings.NewReplacer("{topic}", withTopic(s.orders), "{changes}", withTopic(s.changes), "{outlet}", withTopic(s.outlet),
		"{registry}", s.registryOptions(), "{files}", s.files.options).Replace(string(schema)))
}

// afterFirstRound returns a shop as a format has stored it. Half of its receipts are undelivered.
func afterFirstRound(t *testing.T, version int) *shop {
	s := newShop(t)
	s.create(t, version)
	s.produceRound(0)
	writeRound(s.Server, 0)
	s.Exec("FLUSH SINKS; ALTER SINK filed CONNECTOR WITH (rollover_seconds = 3600)")
	s.Exec("INSERT INTO receipts SELECT generate_series(5, 9)")
	return s
}

func (s *shop) produceRound(round int) {
	if round < len(upstreamRounds) {
		s.changes.Produce(int32(round), upstreamRounds[round]...)
	}
	for p := range shopPartitions {
		records := []string{"not JSON"}
		for i := range roundRecords - 1 {
			id := (round*shopPartitions+p)*roundRecords + i
			records = append(records, fmt.Sprintf(`{"id": %d, "shop": %d, "price": %d.25, "at": "%d-01-01T00:00:00Z", "tags": ["t%d"]}`,
				id, id%7, id*37%100, 2000+id%2*900, id%11))
		}
		s.orders.Produce(int32(p), records...)
	}
}

func writeRound(db *weirtest.Server, round int) {
	db.Exec(fmt.Sprintf(`
		INSERT INTO shops VALUES (%[1]d %% 7, 'shop %[1]d'), ((%[1]d + 3) %% 7, 'branch'), (6, 'stall %[1]d');
		DELETE FROM shops WHERE id = (%[1]d + 2) %% 7;
		INSERT INTO notes VALUES ('note %[1]d', true, date '2026-01-01' + %[1]d, '1 mon %[1]d s', '\x00ff', %[1]d.1);
		INSERT INTO profiles VALUES (1, %[1]d, NULL, 1, '{r%[1]d}'), (2, -%[1]d, %[1]d = 0, 1, NULL);
		INSERT INTO ticks (at) VALUES (date '2026-01-01' + %[1]d), (date '2026-01-02' + %[1]d + interval '2 hours');
		INSERT INTO trips VALUES (%[1]d, date '2026-01-01' + 2 * %[1]d);
		INSERT INTO receipts SELECT generate_series(10 * %[1]d, 10 * %[1]d + 4);
		FLUSH SOURCES`, round))
}

// expectSame compares all that two databases hold.
func expectSame(got, want *weirtest.Server) {
	queries := []string{
		"SELECT name, row_count, checksum FROM weir.sinks", "SELECT name, state, error_count > 0 FROM weir.views",
		"SELECT name, offsets, dead_letters FROM weir.sources", `SELECT source, partition, "offset", raw FROM weir.dead_letters`,
		"SELECT id FROM shops WHERE name = 'branch'", "SELECT name, changes FROM weir.subscriptions",
		"SELECT kind, schema, name, owner, grants FROM weir.definitions", "SELECT * FROM weir.comments",
		"SELECT rolname, rolcanlogin, has_table_privilege(rolname, 'shops', 'INSERT') FROM pg_roles",
	}
	for _, name := range append(want.Exec("SHOW TABLES"), want.Exec("SHOW MATERIALIZED VIEWS")...) {
		queries = append(queries, "SELECT * FROM "+name)
	}
	for _, query := range queries {
		got.Expect(query, want.Exec(query)...)
	}
}

// pointAt moves a paused source to another topic.
func pointAt(db *weirtest.Server, source string, topic *kafkatest.Topic) {
	db.Exec(fmt.Sprintf("ALTER SOURCE %s CONNECTOR WITH (kafka.brokers = '%s', topic = '%s')", source, topic.Broker, topic.Name))
}

// reconnect points a paused database at the shop's topics, registry and files, after the first round.
func (s *shop) reconnect() {
	for _, source := range []string{"orders", "latest"} {
		pointAt(s.Server, source, s.orders)
		s.Exec(fmt.Sprintf("ALTER SOURCE %s RESUME AT OFFSETS (0 = %d, 1 = %[2]d)", source, roundRecords))
	}
	pointAt(s.Server, "mirrored", s.changes)
	s.Exec(fmt.Sprintf("ALTER SOURCE mirrored RESUME AT OFFSETS (0 = %d, 1 = 0)", len(upstreamRounds[0])))
	s.Exec(fmt.Sprintf("ALTER SINK tally CONNECTOR WITH (properties.bootstrap.server = '%s', topic = '%s', %s)", s.outlet.Broker, s.outlet.Name, s.registryOptions()))
	s.Exec("ALTER SINK tally TAKE OVER") // since the new topic has no record of it
	s.Exec("ALTER SINK filed CONNECTOR WITH (rollover_seconds = 0, fs.path = '" + s.filesDir + "')")
}

func writeFormat(t *testing.T, dir string) {
	s := afterFirstRound(t, storage.FormatVersion)
	data, backup, files := filepath.Join(dir, "data"), filepath.Join(dir, "backup"), filepath.Join(dir, "files")
	must(t, errors.Join(os.RemoveAll(data), os.RemoveAll(backup), os.RemoveAll(files)))
	s.Exec("PAUSE") // so that nothing asks for this broker later
	weir(t, 0, "backup", "--addr", s.Addr, "--to", backup)
	s.Stop(syscall.SIGTERM)
	for _, transient := range []string{"BALLAST", "LOCK", "scratch", "store/LOCK"} {
		must(t, os.RemoveAll(filepath.Join(s.Dir, transient)))
	}
	must(t, errors.Join(os.CopyFS(data, os.DirFS(s.Dir)), os.CopyFS(files, os.DirFS(s.filesDir))))
}

// declared returns what a pattern's group matches in the source of a package.
func declared(t *testing.T, dir, pattern string) (names []string) {
	files, err := filepath.Glob(filepath.Join("..", dir, "*.go"))
	must(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) == 0 {
		t.Fatalf("nothing in %s matches %s", dir, pattern)
	}
	return names
}

func TestTheCurrentFormatHasEveryKindOfRelationAndOperator(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create(t, storage.FormatVersion)
	neverStored := []string{"database", "system view", "SystemScan", "Sort", "Limit", "Recursion", "LastRound"}
	present := slices.Concat(neverStored, s.Exec("SELECT kind FROM weir.definitions UNION SELECT operator FROM weir.operators"))
	for _, view := range s.Exec("SHOW MATERIALIZED VIEWS") { // for the nodes that no operator runs
		present = append(present, strings.Fields(strings.Join(s.Exec("EXPLAIN MATERIALIZED VIEW "+view), " "))...)
	}
	kinds, operators := declared(t, "sql/catalog", ` Kind = "([a-z ]+)"`), declared(t, "sql/plan", `name\(\) string +\{ return "(\w+)"`)
	for _, name := range slices.Concat(kinds, operators) {
		if !slices.Contains(present, name) {
			t.Errorf("%s/schema.sql has no %s", formatDir(storage.FormatVersion), name)
		}
	}
}

func TestEveryStoredFormatOpensAndGoesOn(t *testing.T) {
	t.Parallel()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("if the format has changed on purpose, see testdata/formats/README.md")
		}
	})
	if *rewriteFormat {
		writeFormat(t, formatDir(storage.FormatVersion))
	}
	for version := 1; version <= storage.FormatVersion; version++ {
		twin, copied, restored, backup := afterFirstRound(t, version), newShop(t), newShop(t), t.TempDir()
		twin.produceRound(1)
		writeRound(twin.Server, 1)
		stored := func(name string) fs.FS { return os.DirFS(filepath.Join(formatDir(version), name)) }
		must(t, errors.Join(os.CopyFS(copied.Dir, stored("data")), os.CopyFS(backup, stored("backup"))))
		weir(t, 0, "restore", "--from", backup, "--data", restored.Dir)
		for _, s := range []*shop{copied, restored} {
			must(t, os.CopyFS(s.filesDir, stored("files")))
			s.files.expectEachOnce(0, 5)
			s.produceRound(0)
			s.produceRound(1)
			s.start("--paused", "--parallelism", "3")
			if s.reconnect(); s == restored {
				s.Exec("ALTER SINK filed TAKE OVER")
			}
			s.Exec("RESUME")
			writeRound(s.Server, 1)
			expectSame(s.Server, twin.Server)
			s.Expect("SELECT * FROM mirrored", "2|2|long")
			s.Expect("SELECT name FROM visited WHERE id = 1 AND visits = 2", "shop 0", "shop 1")
			s.Expect("SELECT at::date, later::date FROM followed", "2026-01-01|2026-01-02", "2026-01-02|2026-01-03", "2026-01-03|NULL")
			s.Exec("FLUSH SINKS")
			s.files.expectEachOnce(0, 15)
			expectAvro(t, s.registry, s.outlet.Consume().Drain(1), "2:map[ok:true] 1:map[n:2 ok:true].")
		}
	}
}
