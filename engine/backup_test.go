package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

func listBackups(t *testing.T, location string) []engine.Backup {
	t.Helper()
	backups, err := engine.OpenBackups(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	defer backups.Close()
	list, err := backups.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// restoreOver replaces the server's database with a backup.
func (s *server) restoreOver(location, id string) engine.Restored {
	s.t.Helper()
	s.stop()
	s.dir = s.t.TempDir()
	restored, err := engine.Restore(s.t.Context(), location, s.dir, engine.RestoreOptions{ID: id})
	if err != nil {
		s.t.Fatal(err)
	}
	s.start()
	return restored
}

func TestEachBackupRestoresItsOwnEpoch(t *testing.T) {
	t.Parallel()
	s, location := serve(t, engine.Options{}), t.TempDir()
	empty, err := s.db.Backup(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	s.exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	var first, destination string
	var epoch, files, bytes, copied int64
	if err := s.conn.QueryRow(t.Context(), "BACKUP TO '"+location+"'").Scan(&first, &destination, &epoch, &files, &bytes, &copied); err != nil {
		t.Fatal(err)
	}
	s.exec("INSERT INTO t VALUES (2); BACKUP TO 'file://" + location + "'")
	s.expect("SELECT destination, state, epoch, files, bytes, done_bytes, copied_bytes FROM weir.backups WHERE id = '"+first+"'",
		fmt.Sprintf("%s|done|%d|%d|%d|%[4]d|%d", destination, epoch, files, bytes, copied))
	s.restart()
	s.expect("SELECT lineage, restored_from, last_backup FROM weir.database", empty.Lineage+"|NULL|"+listBackups(t, location)[2].ID)

	s.restoreOver(location, "")
	s.expect("SELECT sum(n) FROM t", "3")
	restored := s.restoreOver(location, first)
	s.expect("SELECT sum(n) FROM t", "1")
	s.expect("SELECT lineage <> '"+empty.Lineage+"', * FROM weir.database", "t|"+restored.Lineage+"|"+first+"|paused|off|NULL|NULL")
	s.restoreOver(location, empty.ID)
	s.expect("SHOW TABLES")
	s.expect("SELECT now() > '2020-01-01'", "t")
}

func TestADrillLeavesTheOriginalsBackupsAlone(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	s := serve(t, engine.Options{Backups: engine.BackupSchedule{To: location, Keep: 1}})
	s.await("SELECT backup_schedule, last_backup IS NOT NULL FROM weir.database", "on|t")
	s.restart()
	s.exec("FLUSH")
	s.expect("SELECT count(*) FROM weir.backups", "0") // the next is due in an hour
	s.exec("BACKUP TO '" + location + "'")

	s.options.Backups.Interval = time.Second
	drill := s.restoreOver(location, "")
	s.exec("RESUME; FLUSH")
	s.expect("SELECT count(*) FROM weir.backups", "0")
	s.exec("RESUME BACKUPS")
	s.await("SELECT count(*) >= 3 FROM weir.backups", "t") // so the second has pruned the first
	first := s.rows("SELECT min(id) FROM weir.backups")[0]
	s.stop()
	lineages := map[string]int{}
	for _, b := range listBackups(t, location) {
		if lineages[b.Lineage]++; b.ID == first {
			t.Errorf("the drill has kept its backup %s", first)
		}
	}
	if lineages[drill.From.Lineage] != 2 || lineages[drill.Lineage] == 0 {
		t.Errorf("backups by lineage: %v, and the original's is %s", lineages, drill.From.Lineage)
	}
}

func TestABackupThatWaitsSaysForWhomAndHoldsNoPermit(t *testing.T) {
	t.Parallel()
	s, location := serve(t, engine.Options{MaintenancePermits: 1}), t.TempDir()
	s.exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	const lease = "leases/prune-3600s-SOMEONE"
	if err := errors.Join(os.Mkdir(filepath.Join(location, "leases"), 0o700), os.WriteFile(filepath.Join(location, lease), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	waiter := s.connect()
	backup := waiter.background("BACKUP TO '" + location + "'")
	s.await("SELECT holder FROM weir.waits WHERE kind = 'lease'", "a prune ("+lease+")")
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
	if o := s.try("SET lock_timeout = '10ms'; BACKUP TO '" + location + "'"); code(o.err) != "55P03" {
		t.Errorf("a second backup: %v", o.err)
	}
	if err := waiter.conn.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	if o := <-backup; code(o.err) != "57014" {
		t.Errorf("the canceled backup: %v", o.err)
	}
	s.expect("SELECT state, last_backup FROM (SELECT state FROM weir.backups) b, (SELECT last_backup FROM weir.database) d", "failed|NULL")
	if list := listBackups(t, location); len(list) != 0 {
		t.Errorf("it has left %v", list)
	}
}

func TestAFailedBackupShowsNoCredentials(t *testing.T) {
	t.Parallel()
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
	}))
	defer refuser.Close()
	s, location := serve(t, engine.Options{}), "'s3://hushkey:hushsecret@bucket/weir?endpoint="+refuser.URL+"'"
	shown := fmt.Sprint(s.try("BACKUP TO "+location).err, s.try("BACKUP "+location).err, s.rows("SELECT * FROM weir.backups"))
	if strings.Contains(shown, "hush") || strings.Count(shown, "s3://bucket/weir: AccessDenied") != 2 || !strings.Contains(shown, "42601") {
		t.Error(shown)
	}
}

func TestAFailedRestoreLeavesNothing(t *testing.T) {
	t.Parallel()
	s, location, dir := serve(t, engine.Options{}), t.TempDir(), filepath.Join(t.TempDir(), "new")
	refuse := func(ctx context.Context, dir, id, want string) {
		t.Helper()
		if _, err := engine.Restore(ctx, location, dir, engine.RestoreOptions{ID: id}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	refuse(t.Context(), dir, "", "holds no backup")
	s.exec("CREATE TABLE t (n int); BACKUP TO '" + location + "'")
	refuse(t.Context(), dir, "yesterday", `holds no backup "yesterday"`)
	refuse(t.Context(), s.dir, "", "is not empty")
	files, _ := filepath.Glob(filepath.Join(location, "files", "*"))
	if err := os.Remove(files[0]); err != nil {
		t.Fatal(err)
	}
	refuse(t.Context(), dir, "", filepath.Base(files[0]))
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory is there: %v", err)
	}
	s.expect("SELECT count(*) FROM t", "0")
}
