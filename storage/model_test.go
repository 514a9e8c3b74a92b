package storage

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"
	"pgregory.net/rapid"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
)

const modelTable plan.TableID = 7

// model drives a store and keeps, as plain maps, what it should hold.
type model struct {
	fs      *vfs.MemFS
	faults  faults
	options Options
	store   *Store
	// Two actors share the table, by the parity of the vnode.
	shards [2]*Shard
	tables [2]*Table

	epoch     barrier.Epoch // the one being written
	current   map[string]string
	sealed    []map[string]string // the table at the end of each uncommitted epoch
	committed map[string]string
}

// The -rapid.seed flag tries other histories.
var _ = flag.Set("rapid.seed", "1")

var quiet = slog.New(slog.DiscardHandler)

func (m *model) open(t *rapid.T) {
	m.faults.arm(0, 0, nil)
	var err error
	if m.store, err = Open("/data", m.options); err != nil {
		t.Fatal(err)
	}
	m.start()
}

// start goes on from the last commit.
func (m *model) start() {
	for i, vnodes := range [2]Vnodes{0x5555555555555555, 0xaaaaaaaaaaaaaaaa} {
		m.shards[i] = m.store.NewShard("model", vnodes)
		m.tables[i] = m.shards[i].Table(modelTable)
	}
	m.current, m.sealed = maps.Clone(m.committed), nil
}

func (m *model) stop() {
	for _, s := range m.shards {
		s.Close()
	}
}

// drawGroup draws from few groups, some longer than an entry's abbreviation and
// than the group length can say.
func drawGroup(t *rapid.T) Key {
	name := rapid.SampledFrom([]string{"a.", "b.", strings.Repeat("x", 20) + "1.", strings.Repeat("y", 300) + "1.", strings.Repeat("y", 300) + "2."}).Draw(t, "group")
	return append(Key{}.Start(Vnode(rapid.IntRange(0, 2).Draw(t, "vnode"))), name...).EndGroup()
}

func drawKey(t *rapid.T) Key {
	return append(drawGroup(t), byte(rapid.IntRange(0, 7).Draw(t, "rest")))
}

func (m *model) table(key Key) *Table { return m.tables[key.Vnode()%2] }

func (m *model) write(t *rapid.T, key Key) {
	var err error
	if rapid.IntRange(0, 2).Draw(t, "delete") == 0 {
		delete(m.current, string(key))
		err = m.table(key).Delete(key)
	} else {
		value := strings.Repeat(fmt.Sprint(rapid.IntRange(0, 99).Draw(t, "value")), rapid.IntRange(0, 40).Draw(t, "length"))
		m.current[string(key)] = value
		err = m.table(key).Put(key, []byte(value))
	}
	succeed(t, err)
}

func (m *model) Write(t *rapid.T) {
	for range rapid.IntRange(1, 12).Draw(t, "writes") {
		m.write(t, drawKey(t))
	}
}

// Bulk makes the epoch large enough to spill and commit as files.
func (m *model) Bulk(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "rarely") != 0 {
		return
	}
	key, value := drawKey(t), strings.Repeat("z", batchBytes+1)
	m.current[string(key)] = value
	succeed(t, m.table(key).Put(key, []byte(value)))
}

func (m *model) Get(t *rapid.T) {
	key := drawKey(t)
	want, present := m.current[string(key)]
	got, found, err := m.table(key).Get(key)
	if succeed(t, err); found != present || string(got) != want {
		t.Fatalf("Get(%q) = %.20q, %v, %v; want %.20q, %v", key, got, found, err, want, present)
	}
}

// expect reads c to its end. Behind, if set, is called at each key.
func expect(t *rapid.T, c *Cursor, table map[string]string, prefix, from Key, behind func(Key)) {
	table = maps.Clone(table)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if !strings.HasPrefix(key, string(prefix)) || key < string(from) {
			continue
		}
		more := c.Next()
		if succeed(t, c.Err()); !more || string(c.Key()) != key || string(c.Value()) != table[key] {
			t.Fatalf("cursor is at %q = %.20q (%v); want %q = %.20q", c.Key(), c.Value(), c.Err(), key, table[key])
		}
		if behind != nil {
			behind(bytes.Clone(c.Key()))
		}
	}
	more := c.Next()
	if succeed(t, c.Err()); more {
		t.Fatalf("cursor went on to %q (%v)", c.Key(), c.Err())
	}
}

func (m *model) ScanGroup(t *rapid.T) {
	group := drawGroup(t)
	from := append(slices.Clone(group), byte(rapid.IntRange(0, 4).Draw(t, "from")))
	expect(t, m.table(group).ScanFrom(group, from), m.current, group, from, nil)
}

// ScanAndRewrite writes, and so spills, under an open cursor.
func (m *model) ScanAndRewrite(t *rapid.T) {
	vnode := drawKey(t)[:1]
	expect(t, m.table(vnode).Scan(vnode), m.current, vnode, nil, func(key Key) { m.write(t, key) })
}

func (m *model) Seal(*rapid.T) {
	for _, s := range m.shards {
		s.Seal(m.epoch)
	}
	m.epoch++
	m.sealed = append(m.sealed, maps.Clone(m.current))
}

func (m *model) oldestSealed() barrier.Epoch { return m.epoch - barrier.Epoch(len(m.sealed)) }

func (m *model) ScanSealed(t *rapid.T) {
	if len(m.sealed) == 0 {
		return
	}
	i := rapid.IntRange(0, len(m.sealed)-1).Draw(t, "epoch")
	c, err := m.store.NewShard("backfill", AllVnodes).ScanSealed(modelTable, m.oldestSealed()+barrier.Epoch(i))
	succeed(t, err)
	defer c.Close()
	expect(t, c.Seek(nil, nil), m.sealed[i], nil, nil, nil)
}

func (m *model) Commit(t *rapid.T) {
	if len(m.sealed) == 0 {
		return
	}
	_, err := m.store.Commit(m.oldestSealed(), nil)
	succeed(t, err)
	m.committed, m.sealed = m.sealed[0], m.sealed[1:]
}

func (m *model) Abandon(*rapid.T) {
	m.stop()
	m.store.Abandon()
	m.start()
}

// PowerCut loses every write that was not synced.
func (m *model) PowerCut(t *rapid.T) {
	m.fs.SetIgnoreSyncs(true)
	m.close(t)
	m.fs.ResetToSyncedState()
	m.fs.SetIgnoreSyncs(false)
	m.open(t)
}

// PowerCutInCommit stops the disk at one step of a commit. The epoch is then there
// whole or not at all, and it is there if the commit ended first.
func (m *model) PowerCutInCommit(t *rapid.T) {
	if len(m.sealed) == 0 {
		return
	}
	var cut atomic.Bool
	m.faults.arm(rapid.IntRange(0, 12).Draw(t, "step"), 1, func() error { cut.Store(true); m.fs.SetIgnoreSyncs(true); return nil })
	before := m.committed
	m.Commit(t)
	acknowledged := !cut.Load()
	m.PowerCut(t)
	if found := m.stored(t); !acknowledged && maps.Equal(found, before) {
		m.committed, m.current = before, maps.Clone(before)
	}
}

func (m *model) stored(t *rapid.T) map[string]string {
	snapshot, found := m.store.Snapshot(), map[string]string{}
	defer snapshot.Release()
	succeed(t, snapshot.Each(modelTable, func(key Key, value []byte) error { found[string(key)] = string(value); return nil }))
	return found
}

// ShunFilters has some of the coming seeks go without the Bloom filters.
func (m *model) ShunFilters(t *rapid.T) {
	m.store.durable.filters.shunned.Store(rapid.Int64Range(1, 200).Draw(t, "seeks"))
}

// Glitch makes a few of the coming reads and writes fail, whoever makes them.
func (m *model) Glitch(t *rapid.T) {
	failure := rapid.SampledFrom([]error{errInjected, fmt.Errorf("%w: %w", errInjected, syscall.ENOSPC)}).Draw(t, "failure")
	m.faults.arm(rapid.IntRange(0, 20).Draw(t, "step"), rapid.IntRange(1, 3).Draw(t, "failures"), func() error { return failure })
}

// succeed ends the test on an error, or only the step if the error was injected.
func succeed(t *rapid.T, err error) {
	if err != nil && strings.Contains(err.Error(), errInjected.Error()) {
		panic(errInjected)
	} else if err != nil {
		t.Fatal(err)
	}
}

// recovering abandons the epoch of a step that fails, as the engine does.
func (m *model) recovering(step func(*rapid.T)) func(*rapid.T) {
	return func(t *rapid.T) {
		defer func() {
			if cause := recover(); cause == any(errInjected) {
				m.Abandon(t)
			} else if cause != nil {
				panic(cause)
			}
		}()
		step(t)
	}
}

func (m *model) close(t *rapid.T) {
	m.faults.arm(0, 0, nil)
	m.stop()
	if err := m.store.Close(); err != nil {
		t.Fatal(err)
	}
	if usage := m.options.Budget.Usage(); len(usage) > 0 {
		t.Fatalf("a closed store holds %v", usage)
	}
}

// Check runs after every step: queries see the last commit and nothing else.
func (m *model) Check(t *rapid.T) {
	snapshot := m.store.Snapshot()
	defer snapshot.Release()
	c, err := snapshot.Scan(modelTable, nil)
	succeed(t, err)
	defer c.Close()
	expect(t, c, m.committed, nil, nil, nil)
}

func TestStoreBehavesAsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{fs: vfs.NewStrictMem(), epoch: 1, committed: map[string]string{}}
		m.options = Options{
			Budget: budget.New(64 << 20), FS: errorfs.Wrap(m.fs, &m.faults), Logger: quiet,
			SpillThreshold: rapid.SampledFrom([]int{0, 1, 500}).Draw(t, "spill threshold"),
		}
		m.open(t)
		steps := rapid.StateMachineActions(m)
		for name, step := range steps {
			steps[name] = m.recovering(step)
		}
		t.Repeat(steps)
		m.close(t)
	})
}
