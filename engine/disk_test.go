package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/engine"
)

func (s *server) readiness() int {
	s.t.Helper()
	routes, err := s.db.Routes()
	if err != nil {
		s.t.Fatal(err)
	}
	page := httptest.NewRecorder()
	routes.ServeHTTP(page, httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, "/readyz", nil))
	return page.Code
}

// bulk inserts rows that do not compress into a table of (int, text).
func bulk(table string, rows int) string {
	return fmt.Sprintf("INSERT INTO %s SELECT i, md5(i::text) || md5(i || 'a') || md5(i || 'b') || md5(i || 'c') FROM %s", table, series(rows))
}

// outlastFullDisk checks all that is promised of a disk that fills and is then freed.
func (s *server) outlastFullDisk(fill, free func()) {
	topic := s.createEvents()
	topic.Produce(0, `{"n": 1}`)
	s.exec(`CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM events;
		CREATE TABLE t (id int, body text); CREATE TABLE spare (n int); CREATE TABLE other (n int);` + bulk("t", 1000))
	const state = "SELECT * FROM total, (SELECT count(*) FROM t) t"
	fill()
	topic.Produce(0, `{"n": 10}`)
	expectError(s.t, s.try(bulk("t", 1000)).err, "53100", s.dir, "is full")
	s.expect(state, "1|1000")
	s.expectMetrics("weir_halted 1")
	if status := s.readiness(); status != http.StatusServiceUnavailable {
		s.t.Errorf("/readyz gave %d", status)
	}
	s.exec("DROP TABLE spare")
	s.stop()
	fill()
	s.start()
	s.expect("DROP TABLE other; SELECT count(*) FROM t", "1000")
	free()
	s.await(state, "11|1000")
	s.exec(bulk("t", 1000))
	if status := s.readiness(); status != http.StatusOK {
		s.t.Errorf("/readyz gave %d", status)
	}
	s.restart()
	s.expect(state, "11|2000")
	s.expect("SHOW TABLES", "t")
	s.expect(states, "total|running")
}

// fillable is a file system that can claim to have no space left.
type fillable struct {
	vfs.FS
	full atomic.Bool
}

func (f *fillable) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	usage, err := f.FS.GetDiskUsage(path)
	if f.full.Load() {
		usage.AvailBytes = 0
	}
	return usage, err
}

func TestFullDiskStopsCommitsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s, files := serve(t, engine.Options{Parallelism: 2}), &fillable{FS: vfs.Default}
	s.files = files
	s.restart()
	s.outlastFullDisk(func() { files.full.Store(true) }, func() { files.full.Store(false) })
}

// serveFailing has a table t with one row and a view v. Writes to files with the given
// suffix fail while the result is set.
func serveFailing(t *testing.T, suffix string) (*server, *atomic.Bool) {
	t.Parallel()
	s, failing := serve(t, engine.Options{Parallelism: 2}), &atomic.Bool{}
	s.files = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if failing.Load() && op.OpKind() == errorfs.OpKindWrite && strings.HasSuffix(path, suffix) {
			return syscall.EIO
		}
		return nil
	}))
	s.restart()
	s.exec("CREATE TABLE t (id int, body text); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t;" + bulk("t", 2))
	failing.Store(true)
	return s, failing
}

func TestFailedLogWriteHoldsItsCommitAndRefusesOthers(t *testing.T) {
	s, failing := serveFailing(t, ".log")
	held := s.connect().background(bulk("t", 10))
	s.await("SELECT kind FROM weir.waits WHERE waiter = 'committer' AND holder LIKE '%input/output error%'", "write")
	expectError(t, s.try(bulk("t", 100)).err, "58030", "input/output error")
	s.expect("SELECT * FROM v", "2")
	s.expectMetrics("weir_halted 1")
	failing.Store(false)
	succeed(t, held)
	s.restart()
	s.expect("SELECT * FROM v", "12")
}

func TestCloseEndsWhatWaitsForAFailingDisk(t *testing.T) {
	s, failing := serveFailing(t, ".log")
	held := s.connect().background(bulk("t", 10))
	s.await("SELECT kind FROM weir.waits WHERE waiter = 'committer' AND holder LIKE '%input/output error%'", "write")
	s.stop()
	if (<-held).err == nil {
		t.Error("a write that the disk never got succeeded")
	}
	failing.Store(false)
	s.start()
	s.expect("SELECT * FROM v", "2")
}

func TestFailedFileWriteAbandonsItsEpochAndSuspendsNothing(t *testing.T) {
	s, failing := serveFailing(t, ".sst")
	for range 4 {
		expectError(t, s.try(bulk("t", 20_000)).err, "40001", "input/output error")
	}
	s.expect("SELECT * FROM v", "2")
	failing.Store(false)
	s.exec(bulk("t", 20_000))
	s.restart()
	s.expect("SELECT * FROM v, (SELECT count(*) FROM t) t", "20002|20002")
}
