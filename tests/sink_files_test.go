package tests

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/weirdb/weir/operators/format/parquet/parquettest"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// shelf is where a sink puts files.
type shelf struct {
	t       *testing.T
	options string
	bucket  *blob.Bucket
}

func newShelf(t *testing.T) (shelf, string) {
	dir := t.TempDir()
	bucket, err := fileblob.OpenBucket(dir, nil)
	must(t, err)
	return shelf{t, "connector = 'fs', fs.path = '" + dir + "'", bucket}, dir
}

func (s shelf) to(options ...string) string {
	return " WITH (" + strings.Join(append(options, s.options), ", ") + ") FORMAT PLAIN ENCODE PARQUET"
}

// files returns those of a suffix, at any depth.
func (s shelf) files(suffix string) (contents [][]byte) {
	s.t.Helper()
	var objects []*blob.ListObject
	kafkatest.Eventually(s.t, func() (err error) { // listing a directory fails if a sink renames a file meanwhile
		objects, _, err = s.bucket.ListPage(s.t.Context(), blob.FirstPageToken, 1000, nil)
		return err
	})
	for _, o := range objects {
		if strings.HasSuffix(o.Key, suffix) {
			content, err := s.bucket.ReadAll(s.t.Context(), o.Key)
			must(s.t, err)
			contents = append(contents, content)
		}
	}
	return contents
}

// expectEachOnce checks that the files' first column has ids(bounds...).
func (s shelf) expectEachOnce(bounds ...int) {
	s.t.Helper()
	var got []string
	for _, content := range s.files(".parquet") {
		columns, _ := parquettest.Read(s.t, content)
		for _, e := range columns[0].Entries {
			got = append(got, fmt.Sprint(e.Value))
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(ids(bounds...)))) {
		s.t.Fatalf("the files have %d rows with %d ids, and should have those of %v", len(got), len(slices.Compact(got)), bounds)
	}
}

// killWhileSending kills a server some times, each soon after a sink has delivered something.
func killWhileSending(db *weirtest.Server, sink string) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *sinkKills {
		sent := "SELECT sent_changes FROM weir.sinks WHERE name = '" + sink + "'"
		db.Await(fmt.Sprintf("SELECT (%s) > %s", sent, db.Exec(sent)[0]), "t")
		time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
		db.Kill()
		db.Start("--parallelism", fmt.Sprint(1+random.IntN(4)), "--spill-threshold", []string{"0", "4KiB"}[random.IntN(2)])
	}
}

func (s shelf) fillThroughKills() {
	topic, db := setUp(s.t, 2)
	bank := openBank(s.t, topic, 2, 20)
	db.Exec("CREATE SOURCE transfers" + transferColumns + from(topic) + "; CREATE SINK s FROM transfers" + s.to("rollover_seconds = 0"))
	killWhileSending(db, "s")
	bank.stop()
	db.Exec("FLUSH SOURCES; FLUSH SINKS")
	if s.expectEachOnce(0, bank.sent); len(s.files(".staged")) > 0 {
		s.t.Error("a staged file was left behind")
	}
}

func TestKillsLeaveEachRowInOneFile(t *testing.T) {
	s, _ := newShelf(t)
	s.fillThroughKills()
}

func (s shelf) fenceALivingWriter() {
	s.t.Parallel()
	old, fresh := weirtest.Start(s.t), weirtest.NewServer(s.t)
	old.Tolerated = append(old.Tolerated, cannotDeliver)
	old.Exec(counter + `CREATE SINK "../s" FROM t` + s.to("rollover_seconds = 0"))
	old.Stop(syscall.SIGTERM)
	must(s.t, os.CopyFS(fresh.Dir, os.DirFS(old.Dir)))
	earlier := s.files("/progress")
	old.Start()
	kafkatest.Eventually(s.t, func() error {
		writer := regexp.MustCompile(`"Writer":"[^"]+"`).Find(bytes.Join(s.files("/progress"), nil))
		if writer == nil || bytes.Contains(bytes.Join(earlier, nil), writer) {
			return errors.New("the old server has not written yet")
		}
		return nil
	})

	unseat(old, fresh, 0)
	s.expectEachOnce(0, 20)
}

func TestAWriterThatIsStillAliveAddsNoFile(t *testing.T) {
	s, _ := newShelf(t)
	s.fenceALivingWriter()
}

func TestAFileEndsAtItsAgeOrItsSize(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	aged, _ := newShelf(t)
	db.Exec(counter + "CREATE SINK aged FROM t" + aged.to("rollover_seconds = 1"))
	insertIDs(db, 0, 10)
	db.Exec("FLUSH SINKS; DROP SINK aged")
	aged.expectEachOnce(0, 10)

	sized, _ := newShelf(t)
	counted, _ := newShelf(t)
	insertIDs(db, 10, 20_000)
	db.Exec("CREATE SINK sized AS SELECT id, md5(id::text) FROM t" + sized.to("rollover_seconds = 3600", "max_file_size = '100KiB'"))
	db.Exec("CREATE SINK counted FROM t" + counted.to("rollover_seconds = 3600", "max_row_count = 8000"))
	db.Await("SELECT sent_changes > 15000 FROM weir.sinks", "t", "t")
	db.Exec("DROP SINK sized; DROP SINK counted")
	db.Stop(syscall.SIGTERM)
	for _, content := range sized.files(".parquet") {
		if len(content) < 100<<10 || len(content) > 300<<10 {
			t.Errorf("a file has %d bytes", len(content))
		}
	}
	if len(counted.files(".parquet")) != 2 || len(counted.files(".staged")) > 0 {
		t.Errorf("there are %d files, and %d staged", len(counted.files(".parquet")), len(counted.files(".staged")))
	}
}

func TestFilesMayBeTakenAwayButNotTheirDirectory(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	s, dir := newShelf(t)
	db.Exec(counter + "CREATE SINK s FROM t" + s.to("rollover_seconds = 0"))
	insertIDs(db, 0, 10)
	db.Await("SELECT sent_changes, backlog_bytes FROM weir.sinks", "10|0")
	taken, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	must(t, os.Remove(taken[0]))
	db.Crash()
	insertIDs(db, 10, 20)
	db.Await("SELECT sent_changes, backlog_bytes FROM weir.sinks", "20|0")
	s.expectEachOnce(10, 20)

	must(t, os.RemoveAll(dir))
	insertIDs(db, 20, 30)
	db.Await("SELECT state, last_error LIKE '%no such file%' FROM weir.sinks", "retrying|t")
	must(t, os.Mkdir(dir, 0o700))
	db.Refuse("FLUSH SINKS", "55000", "no record of the changes")
	db.Exec("ALTER SINK s TAKE OVER; FLUSH SINKS")
	s.expectEachOnce(20, 30)
}

func TestASinkToFilesThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	s, dir := newShelf(t)
	must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	const create = "CREATE SINK s FROM t"
	db.Exec(counter)
	db.Refuse(create+strings.Replace(s.to("primary_key = id"), "PLAIN", "UPSERT", 1), "0A000", "FORMAT UPSERT")
	db.Refuse(create+strings.Replace(s.to(), "PARQUET", "JSON", 1), "0A000", "ENCODE JSON")
	db.Refuse(create+s.to("max_file_size = '5GiB'"), "22023", "at most 4GiB")
	db.Refuse(create+s.to("rollover_second = 1"), "22023", `"rollover_seconds"`)
	db.Refuse(create+s.to("path_partition_prefix = 'day'"), "0A000", "path_partition_prefix")
	db.Refuse(create+strings.Replace(s.to(), dir, "out", 1), "22023", "absolute")
	db.Refuse(create+strings.Replace(s.to(), dir, dir+"/file/out", 1), "58030", "not a directory")
	db.Refuse(create+" WITH (connector = 's3', type = 'append-only', s3.bucket_name = 'b1', s3.region_name = 'r', s3.endpoint_url = 'http://"+db.HTTP+"')",
		"22023", "s3.credentials.access", "no keys from the environment")
	db.Expect("SELECT name FROM weir.sinks")
}
