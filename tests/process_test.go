package tests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

func TestASignalStopsTheServerCleanly(t *testing.T) {
	topic, db := setUp(t, 2)
	db.Exec(follow(topic) + "; CREATE TABLE notes (id int)")
	for i, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		db.Exec(fmt.Sprintf("INSERT INTO notes VALUES (%d)", i))
		topic.Produce(int32(i), events(1000*i, 1000*i+1000)...)
		db.Stop(signal)
		db.Start()
		db.Expect("SELECT id FROM notes", ids(0, i+1)...)
		db.Expect("FLUSH SOURCES; SELECT id FROM seen", ids(0, 1000*i+1000)...)
	}
}

func TestHealthAndReadinessAreServed(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	for path, want := range map[string]int{
		"/healthz": http.StatusOK, "/readyz": http.StatusOK, "/absent": http.StatusNotFound,
		"/debug/pprof/heap": http.StatusOK, "/debug/pprof/profile?seconds=0": http.StatusBadRequest, "/debug/pprof/absent": http.StatusNotFound,
	} {
		if status, body := db.Get(path); status != want {
			t.Errorf("%s: got %d %q, want %d", path, status, body, want)
		}
	}
}

// expectNoStart runs weir, and expects one line with all the parts, and status 1.
func expectNoStart(t *testing.T, args []string, parts ...string) {
	t.Helper()
	status, output := weirtest.Run(t, "", weirtest.Binary(t), args...)
	for _, part := range parts {
		if status != 1 || strings.Count(output, "\n") != 1 || !strings.Contains(output, part) {
			t.Errorf("%v: status %d and output %q, want %q in it", args, status, output, part)
		}
	}
}

func TestASecondServerIsToldWhatTheFirstHolds(t *testing.T) {
	t.Parallel()
	first, second := weirtest.Start(t), weirtest.NewServer(t)
	first.Exec("CREATE TABLE notes (id int); INSERT INTO notes VALUES (1)")
	expectNoStart(t, second.Args("--listen", first.Addr), first.Addr+" is already in use", "--listen")
	expectNoStart(t, second.Args("--http", first.HTTP), first.HTTP+" is already in use", "--http")
	expectNoStart(t, first.Args(), first.Dir+" is locked", "another weir")

	first.Exec("INSERT INTO notes VALUES (2)")
	first.Crash()
	first.Expect("SELECT id FROM notes", "1", "2")
}

func TestADirectoryOfANewerFormatIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Exec("CREATE TABLE notes (id int); INSERT INTO notes VALUES (1)")
	db.Stop(syscall.SIGTERM)

	path := filepath.Join(db.Dir, "FORMAT")
	current, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(`{"weir_format": 999, "unheard_of": true}`), 0o600); err != nil {
		t.Fatal(err)
	}
	expectNoStart(t, db.Args(), db.Dir, "format version 999", "use a newer weir")

	if err := os.WriteFile(path, current, 0o600); err != nil {
		t.Fatal(err)
	}
	db.Start()
	db.Expect("SELECT id FROM notes", "1")
}
