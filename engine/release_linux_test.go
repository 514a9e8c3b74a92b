package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/engine"
)

// holdings is what the process and the disk have of a data directory.
type holdings struct {
	// deleted counts descriptors of files that are gone, and scratch those of scratch files.
	deleted, scratch, mappings int
	tableBytes                 int64
}

func (s *server) holdings() (h holdings) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range descriptors {
		switch target, _ := os.Readlink(fd); {
		case !strings.HasPrefix(target, s.dir):
		case strings.HasSuffix(target, "(deleted)"):
			h.deleted++
		case strings.Contains(target, "/runs-"):
			h.scratch++
		}
	}
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		s.t.Fatal(err)
	}
	h.mappings = strings.Count(string(maps), s.dir)
	_ = filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && strings.HasSuffix(path, ".sst") {
			h.tableBytes += info.Size()
		}
		return nil
	})
	return h
}

// wideView has a hundred times the bytes of table t.
const wideView = `CREATE MATERIALIZED VIEW v AS
	SELECT a.id, b.id AS other, max(md5(a.body || b.body)) FROM t a JOIN t b ON a.id % 2 = b.id % 2 GROUP BY 1, 2`

// The collector belongs to the process, so this test runs alone.
func TestDropReturnsEverythingWithoutTheCollector(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s := serve(t, engine.Options{Parallelism: 2, SpillThreshold: 256 << 10})
	s.exec("CREATE TABLE t (id int, body text);" + bulk("t", 200) + ";" + wideView)
	const accounts = "SELECT count(*) > 0 FROM weir.memory WHERE owner LIKE 'v%'"
	s.expect(accounts, "t")
	before := s.holdings()
	if before.tableBytes < 1<<20 || s.db.Inner().Store.SpilledBytes() == 0 {
		t.Fatalf("the view is too small to tell: %+v", before)
	}
	s.exec("DROP MATERIALIZED VIEW v")
	s.expect(accounts, "f")
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		h := s.holdings()
		if h.deleted+h.scratch+h.mappings == 0 && h.tableBytes < before.tableBytes/10 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%+v is left of %+v", h, before)
		}
	}
}

func TestEpochsCommitWhileNoFileCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2, SpillThreshold: 256 << 10})
	var slow, stalled atomic.Bool
	deleted := make(chan struct{})
	s.files = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if op != errorfs.OpRemove && op != errorfs.OpRemoveAll || !slow.Load() {
			return nil
		}
		if _, err := os.Stat(path); err == nil {
			stalled.Store(true)
			<-deleted
		}
		return nil
	}))
	s.restart()
	defer close(deleted)
	s.exec("CREATE TABLE t (id int, body text); CREATE TABLE log (id int, body text);" + bulk("t", 200) + ";" + wideView)
	slow.Store(true)
	s.exec("DROP MATERIALIZED VIEW v")
	for deadline := time.Now().Add(patience); !stalled.Load(); s.exec(bulk("log", 2)) {
		if time.Now().After(deadline) {
			t.Fatal("no file was deleted")
		}
	}
	s.exec(wideView + "; DELETE FROM t WHERE id >= 100")
	s.expect("SELECT count(*) FROM v", "5000")
}

func TestQueryOutlivesTheDropOfItsView(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.exec("CREATE TABLE t (id int, body text);" + bulk("t", 200) + ";" + wideView)
	var rows int64
	for record, err := range s.db.Query(t.Context(), "SELECT * FROM v") {
		if err != nil {
			t.Fatal(err)
		}
		if rows == 0 {
			s.exec("DROP TABLE t CASCADE; CREATE TABLE next (id int, body text);" + bulk("next", 20_000))
		}
		rows += record.NumRows()
	}
	if rows != 20_000 {
		t.Errorf("the query gave %d rows", rows)
	}
}
