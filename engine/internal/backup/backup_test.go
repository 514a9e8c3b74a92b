package backup

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Fatalf("got %v, want an error with %q", err, parts)
	}
}

// fixture is a store and a directory to back it up to.
type fixture struct {
	*Repository
	t       *testing.T
	store   *storage.Store
	epoch   barrier.Epoch
	lineage string
	hashes  Hashes
	// read counts the files that the last backup opened.
	read int
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	l, err := ParseLocation(t.TempDir())
	must(t, err)
	f := &fixture{t: t, lineage: NewLineage(), hashes: Hashes{}}
	f.Repository, err = l.Create(t.Context())
	must(t, err)
	t.Cleanup(f.Close)
	f.store, err = storage.Open(t.TempDir(), storage.Options{Budget: budget.New(64 << 20)})
	must(t, err)
	t.Cleanup(func() { must(t, f.store.Close()) })
	f.grow()
	return f
}

// grow commits a new table of a megabyte that does not compress.
func (f *fixture) grow() {
	f.epoch++
	shard := f.store.NewShard("test", storage.AllVnodes)
	defer shard.Close()
	table, random, value := shard.Table(plan.TableID(f.epoch)), rand.NewChaCha8([32]byte{byte(f.epoch)}), make([]byte, 1<<10)
	for i := range uint32(1 << 10) {
		_, _ = random.Read(value)
		must(f.t, table.Put(binary.BigEndian.AppendUint32(storage.Key{}.Start(0), i), value))
	}
	shard.Seal(f.epoch)
	_, err := f.store.Commit(f.epoch, nil)
	must(f.t, err)
}

func (f *fixture) unhindered(holder string) func() {
	f.t.Errorf("had to wait for %s", holder)
	return func() {}
}

func (f *fixture) begin() *Writer {
	w, err := f.Begin(f.t.Context(), f.lineage, f.unhindered)
	must(f.t, err)
	return w
}

// write calls afterFile as each is done.
func (f *fixture) write(w *Writer, afterFile func()) (*Manifest, error) {
	defer w.Close()
	c, err := f.store.Checkpoint(f.t.Context())
	must(f.t, err)
	defer c.Release()
	f.read = 0
	part, err := w.Copy(w.Context(), Source{
		Checkpoint: c, Vnodes: storage.AllVnodes, Hashes: f.hashes, Progress: func(int64, int64) { afterFile() },
		Step: func(_ context.Context, step func() error) error { f.read++; return step() },
	})
	if err != nil {
		return nil, err
	}
	return w.Finish(uint64(f.epoch), time.Now(), part)
}

func (f *fixture) backUp() *Manifest {
	f.t.Helper()
	m, err := f.write(f.begin(), func() {})
	must(f.t, err)
	return m
}

func (f *fixture) verify(id string) error {
	m, err := f.Manifest(f.t.Context(), id)
	if err != nil {
		return err
	}
	return f.NewVerifier().Verify(f.t.Context(), m, func(int64, int64) {})
}

// expect checks that these are all the backups, and that they are whole.
func (f *fixture) expect(want ...*Manifest) {
	f.t.Helper()
	ids, err := f.IDs(f.t.Context())
	must(f.t, err)
	if !slices.EqualFunc(ids, want, func(id string, m *Manifest) bool { return id == m.ID }) {
		f.t.Fatalf("the backups are %q, want %d others", ids, len(want))
	}
	for _, id := range ids {
		must(f.t, f.verify(id))
	}
}

func (f *fixture) path(key string) string { return filepath.Join(f.dir, key) }

func TestABackupReadsAndCopiesOnlyWhatIsNew(t *testing.T) {
	f := newFixture(t)
	first, second := f.backUp(), f.backUp()
	tables := len(slices.DeleteFunc(second.Files(), func(f File) bool { return !strings.HasSuffix(f.Name, ".sst") }))
	if total, copied := second.Size(); copied*100 > total || tables == 0 || f.read != len(second.Files())-tables {
		t.Errorf("with no change, %d of %d bytes were copied and %d files read: %v", copied, total, f.read, second.Files())
	}
	f.grow()
	clear(f.hashes) // as after a restart
	third := f.backUp()
	if total, copied := third.Size(); copied < total*4/10 || copied > total*6/10 {
		t.Errorf("with half of it new, %d of %d bytes were copied", copied, total)
	}
	f.expect(first, second, third)
}

func TestDamageIsNamedAndNotInherited(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) }
	}
	halve := func(b []byte) []byte { return b[:len(b)/2] }
	for _, c := range []struct {
		manifest bool
		spoil    func([]byte) []byte
		want     string
	}{
		{false, func([]byte) []byte { return nil }, "is missing"},
		{false, halve, "is truncated"},
		{false, func(b []byte) []byte { return append(b, 0) }, "bytes instead of"},
		{false, func(b []byte) []byte { b[1000] ^= 1; return b }, "its checksum is wrong"},
		{true, halve, "is truncated, or is not a manifest"},
		{true, replace(`"epoch":1`, `"epoch":2`), "has been altered"},
		{true, replace(`"weir_backup":1`, `"weir_backup":2`), "backup format version 2"},
	} {
		t.Run(c.want, func(t *testing.T) {
			f := newFixture(t)
			m := f.backUp()
			key := m.Files()[0].key()
			if c.manifest {
				key = keyOf(m.ID)
			}
			content, err := os.ReadFile(f.path(key))
			must(t, errors.Join(err, os.Remove(f.path(key))))
			if content = c.spoil(content); content != nil {
				must(t, os.WriteFile(f.path(key), content, 0o600))
			}
			if strings.Contains(c.want, "version") {
				wantError(t, f.verify(m.ID), c.want, m.ID)
				return
			}
			wantError(t, f.verify(m.ID), c.want, key)
			if c.want == "its checksum is wrong" { // only reading shows it, so the runbook says to delete it
				must(t, os.Remove(f.path(key)))
			}
			next := f.backUp()
			_, err = f.Prune(t.Context(), Retention{Keep: 2}, f.unhindered)
			wantError(t, err, "nothing was pruned", key)
			_, err = f.Prune(t.Context(), Retention{Keep: 1}, f.unhindered)
			must(t, err)
			f.expect(next)
		})
	}
}

func TestManifestsThatCannotBeRestoredAreRefused(t *testing.T) {
	f := newFixture(t)
	for want, spoil := range map[string]func(*Manifest){
		"data format version 2":    func(m *Manifest) { m.Format++ },
		"does not cover 64 vnodes": func(m *Manifest) { m.Parts[0].Vnodes-- },
		"a vnode in two parts":     func(m *Manifest) { m.Parts = append(m.Parts, m.Parts[0]) },
		`entry for file "../x"`:    func(m *Manifest) { m.Parts[0].Files[0].Name = "../x" },
	} {
		f.lineage = NewLineage()
		m := f.backUp()
		spoil(m)
		must(t, f.writeManifest(t.Context(), m))
		wantError(t, f.verify(m.ID), want)
	}
}

func TestPruneCountsEachLineageAndLeavesStrangersAlone(t *testing.T) {
	f := newFixture(t)
	must(t, os.WriteFile(f.path(filesDir+"notes.txt"), nil, 0o600))
	f.backUp()
	original := f.backUp()
	f.lineage = NewLineage()
	f.backUp()
	f.grow()
	drill := f.backUp()
	_, err := f.Prune(t.Context(), Retention{}, f.unhindered)
	wantError(t, err, "at least 1")
	_, err = f.Prune(t.Context(), Retention{Keep: 1}, f.unhindered)
	must(t, err)
	f.expect(original, drill)
	_, err = f.Prune(t.Context(), Retention{Lineage: f.lineage}, f.unhindered)
	must(t, err)
	f.expect(original)

	want := map[string]bool{filesDir + "notes.txt": true}
	for _, file := range original.Files() {
		want[file.key()] = true
	}
	left, err := f.list(t.Context(), filesDir)
	must(t, err)
	if got := slices.Sorted(maps.Keys(left)); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Errorf("left are %q, want %v", got, want)
	}
}

func TestBackupAndPruneExcludeEachOtherUntilALeaseLapses(t *testing.T) {
	f := newFixture(t)
	for _, kinds := range [][2]string{{backingUp, pruning}, {pruning, backingUp}, {pruning, pruning}} {
		held, err := f.acquire(t.Context(), kinds[0], f.unhindered)
		must(t, err)
		ctx, giveUp := context.WithCancelCause(t.Context())
		_, err = f.acquire(ctx, kinds[1], func(holder string) func() { giveUp(errors.New(holder)); return func() {} })
		wantError(t, err, held.key)

		past := time.Now().Add(-f.lease - 2*clockGrain)
		must(t, os.Chtimes(f.path(held.key), past, past))
		next, err := f.acquire(t.Context(), kinds[1], f.unhindered)
		must(t, err)
		next.release()
		if leases, _ := f.list(t.Context(), leasesDir); len(leases) != 0 {
			t.Errorf("leases are left: %v", leases)
		}
		held.release()
	}
}

func TestABackupThatOutlivesItsLeaseFails(t *testing.T) {
	f := newFixture(t)
	first, w := f.backUp(), f.begin()
	_, err := f.write(w, func() {
		w.lease.mu.Lock()
		defer w.lease.mu.Unlock()
		w.lease.renewed = time.Now().Add(-f.lease)
	})
	wantError(t, err, "lost the lease")
	f.expect(first)
}

func TestAPruneThatStallsCannotHarmALaterBackup(t *testing.T) {
	f := newFixture(t)
	first := f.backUp()
	f.grow()
	// The next backup copies the new table and gets no further, so that is garbage.
	interrupted, files := f.begin(), 0
	_, err := f.write(interrupted, func() {
		if files++; files == 2 {
			interrupted.lease.cancel(nil)
		}
	})
	wantError(t, err, "canceled")
	garbage, err := f.condemn(t.Context(), Retention{Keep: 1}, f.unhindered, &Pruned{})
	if must(t, err); len(garbage) == 0 {
		t.Fatal("the interrupted backup left nothing")
	}
	later := f.backUp()
	for key := range garbage {
		must(t, f.Remove(t.Context(), key))
	}
	f.expect(first, later)
}
