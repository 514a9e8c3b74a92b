package storage

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, Options{Budget: budget.New(32 << 20), Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scattered(i int) Key {
	n := uint64(i) * 0x9e3779b97f4a7c15
	return binary.BigEndian.AppendUint64(Key{}.Start(VnodeOf(n>>32)), n)
}

func count(t *testing.T, s *Store, id plan.TableID) (n int) {
	t.Helper()
	snapshot := s.Snapshot()
	defer snapshot.Release()
	must(t, snapshot.Each(id, func(Key, []byte) error { n++; return nil }))
	return n
}

func TestEpochLargerThanTheBudgetSpillsAndCommits(t *testing.T) {
	const keys = 200_000
	s := open(t, t.TempDir())
	shard := s.NewShard("big", AllVnodes)
	defer shard.Close()
	table, value := shard.Table(1), make([]byte, 100)
	for i := range keys {
		must(t, table.Put(scattered(i), value))
		if used, limit := s.budget.Used(budget.Segments), s.budget.Limit(budget.Segments); used > limit+limit/4 {
			t.Fatalf("segments hold %d bytes of %d", used, limit)
		}
	}
	shard.Seal(1)
	if s.SpilledBytes() == 0 || count(t, s, 1) != 0 {
		t.Fatalf("before the commit %d bytes are spilled and %d keys visible", s.SpilledBytes(), count(t, s, 1))
	}
	_, err := s.Commit(1, nil)
	must(t, err)
	if got, held := count(t, s, 1), s.budget.Used(budget.Segments); got != keys || held != 0 {
		t.Fatalf("after the commit %d keys are visible and %d bytes held", got, held)
	}
}

func TestDropErasesOneTableWithItsLastEpoch(t *testing.T) {
	for _, keys := range []int{10, 2 * batchKeys} {
		s := open(t, t.TempDir())
		shard := s.NewShard("drop", AllVnodes)
		tables := []*Table{shard.Table(0xfe), shard.Table(0xff), shard.Table(0x100)}
		fill := func(from int) {
			for _, table := range tables {
				for i := range keys {
					must(t, table.Put(scattered(from+i), nil))
				}
			}
		}
		fill(0)
		shard.Seal(1)
		fill(keys)
		shard.Seal(2)
		shard.Close()
		_, err := s.Commit(1, nil)
		must(t, err)
		_, err = s.Commit(2, []plan.TableID{0xff})
		must(t, err)
		if a, b, c := count(t, s, 0xfe), count(t, s, 0xff), count(t, s, 0x100); a != 2*keys || b != 0 || c != 2*keys {
			t.Errorf("the tables hold %d, %d and %d keys; want %d, 0 and %[4]d", a, b, c, 2*keys)
		}
	}
}

func TestUnusableDirectoriesAreNamed(t *testing.T) {
	locked := t.TempDir()
	open(t, locked)
	with := func(name, content string) string {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return dir
	}
	for want, dir := range map[string]string{
		"is locked":            locked,
		"format version 99":    with(formatFile, `{"weir_format": 99}`),
		"has 256 vnodes":       with(formatFile, `{"weir_format": 1, "vnodes": 256}`),
		"is damaged":           with(formatFile, "\x00"),
		"not a data directory": with(scratchDir, "somebody else's"),
		"cannot create":        filepath.Join(with("file", ""), "file"),
	} {
		_, err := Open(dir, Options{Budget: budget.New(32 << 20)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v; want an error that says %q of %s", err, want, dir)
		}
	}
}

func TestWritesAndReadsAllocateNothingPerKey(t *testing.T) {
	shard := open(t, t.TempDir()).NewShard("steady", AllVnodes)
	defer shard.Close()
	table, key, i := shard.Table(1), scattered(0), 0
	allocations := testing.AllocsPerRun(10_000, func() {
		i++
		binary.BigEndian.PutUint64(key.Parts(), uint64(i))
		_, _, err := table.Get(key)
		must(t, err)
		must(t, table.Put(key, key))
		table.Scan(key).Next()
	})
	if allocations > 0 {
		t.Errorf("%v allocations per key", allocations)
	}
}

func TestSlowReadersPinFewMemtables(t *testing.T) {
	const keys = 4000 // which commit as a batch, and fill a memtable in four epochs
	s := open(t, t.TempDir())
	for e := range barrier.Epoch(60) {
		must(t, commitKeys(s, e+1, keys, false))
		snapshot := s.Snapshot()
		defer snapshot.Release()
		reader, err := snapshot.Scan(1, nil)
		must(t, err)
		defer reader.Close()
		if !reader.Next() {
			t.Fatal(reader.Err())
		}
	}
	// Up to three go unnoticed, and three more may be in use or waiting for their flush by then.
	if pinned := s.durable.db.Metrics().MemTable.ZombieSize; pinned > 6*s.durable.options.MemTableSize {
		t.Errorf("the readers pin %d MiB of memtables", pinned>>20)
	}
}

func TestReadersPinNoArenaThatHasSpilled(t *testing.T) {
	shard := open(t, t.TempDir()).NewShard("spiller", AllVnodes)
	defer shard.Close()
	table := shard.Table(1)
	for i := range 3 {
		must(t, table.Put(Key{0, 0, byte(i)}, []byte{byte(i)}))
	}
	_, _, err := table.Get(Key{0, 0, 1})
	must(t, err)
	cursor := table.Scan(Key{0})
	cursor.Next()
	spilled, entries := weak.Make(table.mutable.arena), weak.Make(&table.mutable.arena.entries[0])
	must(t, table.spill())
	if runtime.GC(); spilled.Value() != nil || entries.Value() != nil {
		t.Error("the arena is still in memory, and no longer in the budget")
	}
	var seen []byte
	for ok := true; ok; ok = cursor.Next() {
		seen = append(seen, cursor.Value()...)
	}
	if must(t, cursor.Err()); string(seen) != "\x00\x01\x02" {
		t.Errorf("the scan has read %v", seen)
	}
}
