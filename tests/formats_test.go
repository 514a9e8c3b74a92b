package tests

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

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

func createShop(t *testing.T, db *weirtest.Server, version int, topic *kafkatest.Topic) {
	t.Helper()
	schema, err := os.ReadFile(filepath.Join(formatDir(version), "schema.sql"))
	must(t, err)
	db.Exec(strings.ReplaceAll(string(schema), "{topic}", strings.TrimSuffix(from(topic), "FORMAT PLAIN ENCODE JSON")))
}

func produceRound(topic *kafkatest.Topic, round int) {
	for p := range shopPartitions {
		records := []string{"not JSON"}
		for i := range roundRecords - 1 {
			id := (round*shopPartitions+p)*roundRecords + i
			records = append(records, fmt.Sprintf(`{"id": %d, "shop": %d, "price": %d.25, "at": "%d-01-01T00:00:00Z", "tags": ["t%d"]}`,
				id, id%7, id*37%100, 2000+id%2*900, id%11))
		}
		topic.Produce(int32(p), records...)
	}
}

func writeRound(db *weirtest.Server, round int) {
	db.Exec(fmt.Sprintf(`
		INSERT INTO shops VALUES (%[1]d %% 7, 'shop %[1]d'), ((%[1]d + 3) %% 7, 'branch'), (6, 'stall %[1]d');
		DELETE FROM shops WHERE id = (%[1]d + 2) %% 7;
		INSERT INTO notes VALUES ('note %[1]d', true, date '2026-01-01' + %[1]d, '1 mon %[1]d s', '\x00ff', %[1]d.1);
		INSERT INTO profiles VALUES (1, %[1]d, NULL, 1, '{r%[1]d}'), (2, -%[1]d, %[1]d = 0, 1, NULL);
		INSERT INTO ticks (at) VALUES (date '2026-01-01' + %[1]d), (date '2026-01-02' + %[1]d + interval '2 hours');
		FLUSH SOURCES`, round))
}

// expectSame compares all that two databases hold.
func expectSame(got, want *weirtest.Server) {
	queries := []string{
		"SELECT name, row_count, checksum FROM weir.sinks", "SELECT name, state, error_count > 0 FROM weir.views",
		"SELECT name, offsets, dead_letters FROM weir.sources", `SELECT source, partition, "offset", raw FROM weir.dead_letters`,
		"SELECT id FROM shops WHERE name = 'branch'", "SELECT name, changes FROM weir.subscriptions",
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

func writeFormat(t *testing.T, dir string) {
	topic, db := newTopic(t, shopPartitions), weirtest.Start(t)
	createShop(t, db, storage.FormatVersion, topic)
	produceRound(topic, 0)
	writeRound(db, 0)
	data, backup := filepath.Join(dir, "data"), filepath.Join(dir, "backup")
	must(t, errors.Join(os.RemoveAll(data), os.RemoveAll(backup)))
	db.Exec("PAUSE") // so that nothing asks for this broker later
	weir(t, 0, "backup", "--addr", db.Addr, "--to", backup)
	db.Stop(syscall.SIGTERM)
	for _, transient := range []string{"BALLAST", "LOCK", "scratch", "store/LOCK"} {
		must(t, os.RemoveAll(filepath.Join(db.Dir, transient)))
	}
	must(t, os.CopyFS(data, os.DirFS(db.Dir)))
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
		topic, twin := newTopic(t, shopPartitions), weirtest.Start(t)
		createShop(t, twin, version, topic)
		for round := range 2 {
			produceRound(topic, round)
			writeRound(twin, round)
		}
		copied, restored, backup := weirtest.NewServer(t), weirtest.NewServer(t), t.TempDir()
		must(t, os.CopyFS(copied.Dir, os.DirFS(filepath.Join(formatDir(version), "data"))))
		must(t, os.CopyFS(backup, os.DirFS(filepath.Join(formatDir(version), "backup"))))
		weir(t, 0, "restore", "--from", backup, "--data", restored.Dir)
		for _, db := range []*weirtest.Server{copied, restored} {
			db.Start("--paused", "--parallelism", "3")
			for _, source := range []string{"orders", "latest"} {
				pointAt(db, source, topic)
				db.Exec(fmt.Sprintf("ALTER SOURCE %s RESUME AT OFFSETS (0 = %d, 1 = %[2]d)", source, roundRecords))
			}
			db.Exec("RESUME")
			writeRound(db, 1)
			expectSame(db, twin)
		}
	}
}
