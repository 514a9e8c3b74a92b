package tests

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/weirtest"
)

// place is a location for backups, as weir is given it and as a test looks into it.
type place struct {
	t      *testing.T
	url    string
	bucket *blob.Bucket
}

// shortLease keeps the wait for a killed holder short.
const shortLease = "lease=3s"

func (p place) keys(dir string) (keys []string) {
	for objects := p.bucket.List(&blob.ListOptions{Prefix: dir}); ; {
		switch o, err := objects.Next(p.t.Context()); {
		case errors.Is(err, io.EOF):
			return keys
		case errors.Is(err, os.ErrNotExist): // a file has gone while it was listed
			return p.keys(dir)
		case err != nil:
			p.t.Fatal(err)
		case !strings.HasSuffix(o.Key, ".tmp"):
			keys = append(keys, o.Key)
		}
	}
}

// interrupt starts weir, and calls kill as soon as begun holds, or once weir has ended.
func interrupt(t *testing.T, args []string, begun func() bool, kill func(*os.Process)) {
	t.Helper()
	command, ended := exec.CommandContext(t.Context(), weirtest.Binary(t), args...), make(chan struct{})
	must(t, command.Start())
	go func() {
		_ = command.Wait() // what it has left tells the outcome
		close(ended)
	}()
	for running := true; running && !begun(); {
		select {
		case <-ended:
			running = false
		default:
		}
	}
	kill(command.Process)
	<-ended
}

func killProcess(p *os.Process) { _ = p.Kill() } // it may have ended

// untilCaught repeats a kill until one has come in the middle of the work.
func untilCaught(t *testing.T, attempt func() (caught bool)) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if !attempt() {
			return errors.New("every kill came too late")
		}
		return nil
	})
}

func TestADirectoryRestoresEverythingThroughKills(t *testing.T) {
	dir := t.TempDir()
	bucket, err := fileblob.OpenBucket(dir, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	must(t, err)
	restoreThroughKills(place{t, "file://" + dir + "?" + shortLease, bucket})
}

// restoreThroughKills backs up one of every kind of object while records arrive, kills a
// backup, a prune and a restore, and compares the outcome with a run that saw none of it.
func restoreThroughKills(p place) {
	t := p.t
	t.Parallel()
	db, twin, round := newShop(t), newShop(t), 0
	twin.orders, twin.changes = db.orders, db.changes
	db.create(t, storage.FormatVersion, "--parallelism", "2")
	twin.create(t, storage.FormatVersion)
	advance := func() {
		db.produceRound(round)
		writeRound(db.Server, round)
		writeRound(twin.Server, round)
		round++
	}
	backup := func() []string { return []string{"backup", "--addr", db.Addr, "--to", p.url} }
	advance()
	weir(t, 0, backup()...)

	untilCaught(t, func() bool {
		advance()
		backups, files := len(p.keys("backups/")), len(p.keys("files/"))
		interrupt(t, backup(), func() bool { return len(p.keys("files/")) > files }, func(*os.Process) { db.Crash() })
		weir(t, 0, "backup", "verify", "--from", p.url)
		return len(p.keys("backups/")) == backups && len(p.keys("files/")) > files
	})

	prune := []string{"backup", "prune", "--from", p.url, "--keep", "1"}
	untilCaught(t, func() bool {
		advance()
		command := exec.CommandContext(t.Context(), weirtest.Binary(t), backup()...)
		must(t, command.Start())
		for more := range 10 {
			db.produceRound(1000*round + more)
		}
		must(t, command.Wait())
		// As many files as a long backup leaves when it is killed.
		orphan := func(n int) string { return fmt.Sprintf("files/%064x-20260101T000000.000Z-000000000000", n) }
		for n := range 200 {
			must(t, p.bucket.WriteAll(t.Context(), orphan(n), []byte("x"), nil))
		}
		interrupt(t, prune, func() bool { there, err := p.bucket.Exists(t.Context(), orphan(0)); return err == nil && !there }, killProcess)
		weir(t, 0, "backup", "verify", "--from", p.url)
		left := p.keys("files/")
		return !slices.Contains(left, orphan(0)) && slices.Contains(left, orphan(199))
	})
	weir(t, 0, prune...)
	if backups, leases := p.keys("backups/"), p.keys("leases/"); len(backups) != 1 || len(leases) != 0 {
		t.Fatalf("the prune has left %q and %q", backups, leases)
	}
	expectParts(t, weir(t, 0, "backup", "list", "--from", p.url), db.Exec("SELECT last_backup FROM weir.database")[0])
	db.Stop(syscall.SIGTERM)
	must(t, os.RemoveAll(db.Dir))

	restore := []string{"restore", "--from", p.url, "--data", db.Dir}
	untilCaught(t, func() bool {
		must(t, os.RemoveAll(db.Dir))
		begun := func() bool {
			fetched, _ := filepath.Glob(filepath.Join(db.Dir, "restoring", "store", "*"))
			return len(fetched) > 0
		}
		interrupt(t, restore, begun, killProcess)
		return begun()
	})
	expectParts(t, weir(t, 1, db.Args()...), "did not finish")
	weir(t, 0, restore...)
	expectParts(t, weir(t, 1, restore...), "is not empty")

	db.start("--parallelism", "3")
	db.Refuse("INSERT INTO shops VALUES (1, 'too soon')", "55000", "paused")
	db.Exec("RESUME")
	advance()
	expectSame(db.Server, twin.Server)
}
