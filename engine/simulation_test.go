//go:build simulation

package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/engine"
)

var (
	simulations     = flag.Uint64("simulations", 40, "how many seeds to simulate")
	firstSimulation = flag.Uint64("first-simulation", 1, "the first of those seeds")
)

const simRounds = 16

// TestSimulation runs the whole engine on a clock, a disk and a broker that the test controls.
//
// It goes in rounds. In each, a statement that defines or pauses, some writes, a backup, records and jumps
// of the clock run at once, while the disk fails or loses its power. Before the disk takes a commit,
// the commit before it is compared with a recomputation.
//
// A seed fixes the statements, the records and the faults. The order in which goroutines
// meet them is Go's, so a failure may take a few runs of its seed to come back.
//
// The tag simulation turns on weir's invariants without Pebble's. A compaction that fails to
// open a file keeps a few cached blocks, for which those would end the process.
func TestSimulation(t *testing.T) {
	t.Parallel()
	for seed := *firstSimulation; seed < *firstSimulation+*simulations; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			for round := range simRounds {
				s.play(round)
			}
			s.finish()
		})
	}
}

type simulation struct {
	t     *testing.T
	seed  uint64
	r     *rand.Rand
	clock *engine.ManualClock
	dir   string
	// running is the open database, if there is one.
	running *engine.DB
	auditor

	location string
	backups  []engine.Backup
	// backedUp has the commit of each backup, by its id.
	backedUp map[string]commitSeen
	restored bool
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{t: t, seed: seed, r: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), location: t.TempDir(), backedUp: map[string]commitSeen{}}
	s.clock = engine.NewManualClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	s.broker, s.seen, s.latestTime = newSimBroker(t), map[int64]commitSeen{}, s.now()
	s.tables.sure = contents{keyedTables[0]: nil, keyedTables[1]: nil, journalTable: nil}
	for _, name := range slices.Concat(keyedTables, []string{journalTable}, simSources) {
		s.schema.sure = append(s.schema.sure, simView{id: name, name: name})
	}
	s.newDisk()
	t.Cleanup(func() { s.stop(); s.running, s.disk = nil, nil }) // the test keeps this function until all seeds have run
	s.must(s.open())
	s.exec(fmt.Sprintf(`
		CREATE TABLE stock (k bigint PRIMARY KEY, v bigint, t timestamptz, padding text);
		CREATE TABLE prices (k bigint PRIMARY KEY, v bigint, t timestamptz, padding text);
		CREATE TABLE journal (k bigint, v bigint, t timestamptz, padding text) APPEND ONLY;
		CREATE SOURCE clicks (k bigint, v bigint, t timestamptz) %s;
		CREATE SOURCE ticks (k bigint, v bigint, t timestamptz, WATERMARK FOR t AS t - interval '%d seconds') %s;
		CREATE TABLE latest (k bigint PRIMARY KEY, v bigint, t timestamptz) %[3]s;
		CREATE MATERIALIZED VIEW clock AS SELECT 0::bigint AS k, 0::bigint AS v, now() AS t;
		CREATE MATERIALIZED VIEW clicked AS SELECT k, v, t FROM clicks;
		CREATE MATERIALIZED VIEW closed AS SELECT k, count(*) AS v, window_end AS t
			FROM TUMBLE(ticks, t, interval '%d seconds') GROUP BY k, window_end EMIT ON WINDOW CLOSE;
		CREATE SINK outlet AS SELECT k, v, date_part('epoch', t)::bigint AS t FROM clicks %s`,
		kafkaOptions(s.broker.clicks), tickDelay, kafkaOptions(s.broker.ticks), tickWindow, kafkaOptions(s.broker.outlet)))
	s.stop()
	s.start()
	return s
}

func (s *simulation) now() int64 { return s.clock.Now().Unix() }

func (s *simulation) must(err error) {
	s.t.Helper()
	s.Lock()
	err = errors.Join(s.failure, err)
	if s.Unlock(); err != nil {
		s.t.Fatalf("%v\nto run it again: make simulation ARGS='-first-simulation %d -simulations 1'", err, s.seed)
	}
}

func (s *simulation) try(sql string) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	err := s.running.Exec(ctx, sql)
	s.t.Logf("%.400s: %v", sql, err)
	return err
}

// exec runs a statement while the disk works. What the disk's last failure has set off may still fail it.
func (s *simulation) exec(sql string) {
	s.t.Helper()
	err := s.try(sql)
	for deadline := time.Now().Add(patience); hadNoEffect(err) && time.Now().Before(deadline); err = s.try(sql) {
		time.Sleep(5 * time.Millisecond)
	}
	s.must(err)
}

// hadNoEffect reports an error that a failing disk may cause, and by which the statement has not committed.
func hadNoEffect(err error) bool {
	return slices.Contains([]string{"40001", "53100", "58030"}, engine.SQLState(err))
}

// newDisk makes a disk that has a copy of the real directory.
func (s *simulation) newDisk() {
	s.disk = newSimDisk(s.audit)
	s.must(s.disk.MkdirAll(s.dir, 0o750))
	_, err := vfs.Clone(vfs.Default, s.disk.MemFS, s.dir, s.dir)
	s.must(errors.Join(err, s.disk.restorePower(s.r, 1)))
}

// open takes other options each time.
func (s *simulation) open() (err error) {
	o := engine.Options{
		Clock: s.clock.Now, Parallelism: 1 + s.r.IntN(3), BarrierInterval: time.Millisecond << s.r.IntN(6),
		Logger: slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if s.r.IntN(3) == 0 {
		o.SpillThreshold = 64 << s.r.IntN(4)
	}
	s.running, err = engine.OpenOn(s.disk, s.dir, o)
	s.t.Logf("open with parallelism %d, interval %v, spill threshold %d: %v", o.Parallelism, o.BarrierInterval, o.SpillThreshold, err)
	return err
}

// start opens the database, and audits it before its first commit. The power may be cut during the recovery too.
func (s *simulation) start() {
	for again := true; again; {
		if again = s.r.IntN(5) == 0; again {
			s.disk.arm(randomDiskFault(s.r, true))
		}
		s.Lock()
		err := s.open()
		s.db, s.last.epoch = s.running, -1
		if s.Unlock(); again {
			s.crash()
		} else {
			s.must(err)
		}
	}
	s.audit()
	s.must(nil)
}

// stop closes the database, which may fail only for want of power.
func (s *simulation) stop() {
	if s.running == nil {
		return
	}
	err := s.running.Close()
	if _, off := s.disk.state(); err != nil && !off {
		s.t.Error(err)
	}
	s.Lock()
	defer s.Unlock()
	s.db = nil
}

// crash loses all that was not synced, or some, or nothing, as after kill -9.
func (s *simulation) crash() {
	s.disk.cutPower()
	s.stop()
	odds := float64(s.r.IntN(3)) / 2
	s.t.Logf("the power is cut, and what is not synced stays with odds %v", odds)
	s.must(s.disk.restorePower(rand.New(rand.NewPCG(s.r.Uint64(), 0)), odds))
}

// attempt runs a statement that should make next of a belief, and reports whether its outcome is known.
// The statement may be refused with one code, and may fail in a round that has trouble.
func attempt[T any](s *simulation, b *belief[T], next func(T) T, sql, refusal string, trouble bool) (known bool) {
	s.Lock()
	b.next = new(next(b.sure))
	s.Unlock()
	err := s.try(sql)
	s.Lock()
	defer s.Unlock()
	switch _, off := s.disk.state(); {
	case err == nil && b.next != nil:
		b.sure = *b.next
		s.last.epoch = -1 // the last commit must have it, even if it has had its audit
	case err == nil:
	case engine.SQLState(err) == refusal || trouble && hadNoEffect(err):
		if b.next == nil {
			s.failure = errors.Join(s.failure, fmt.Errorf("%s has committed, and failed: %w", sql, err))
		}
	case off:
		return false
	default:
		s.failure = errors.Join(s.failure, fmt.Errorf("%s: %w", sql, err))
	}
	b.next = nil
	return true
}

// play runs one round.
func (s *simulation) play(round int) {
	s.r = rand.New(rand.NewPCG(s.seed, uint64(round)+1)) // so that how one round went does not shift the next
	ending := s.r.IntN(12)
	cut, failing, restart, restore := ending < 3, ending >= 3 && ending < 6, ending == 6, ending == 7
	s.t.Logf("round %d", round)
	if cut || failing {
		fault := randomDiskFault(s.r, cut)
		s.t.Logf("fault %+v", fault)
		s.disk.arm(fault)
	}
	if s.r.IntN(6) == 0 {
		s.broker.toDrop.Store(1 + s.r.Int64N(3))
	}
	var clients, watcher sync.WaitGroup
	for _, client := range s.clients(round, cut || failing) {
		clients.Go(client)
	}
	over := make(chan struct{})
	watcher.Go(func() {
		select {
		case <-s.disk.off:
			s.stop() // for the statements that wait for the disk
		case <-over:
		}
	})
	s.stir()
	clients.Wait()
	close(over)
	watcher.Wait()

	if cut {
		s.crash()
	} else if s.disk.arm(diskFault{}); restart {
		s.stop()
	}
	if cut || restart {
		s.jump()
		s.start()
	}
	s.resolve(failing || s.r.IntN(2) == 0)
	if restore && len(s.backups) > 0 {
		s.restore(s.backups[s.r.IntN(len(s.backups))])
	}
}

// clients returns what each client does in a round.
func (s *simulation) clients(round int, trouble bool) (clients []func()) {
	s.Lock()
	paused, schema := s.paused.sure, s.schema.sure
	s.Unlock()
	refusal := ""
	ddl, after := schema.randomDDL(rand.New(rand.NewPCG(s.r.Uint64(), 0)), fmt.Sprintf("r%d_", round))
	switch choice := s.r.IntN(10); {
	case paused && choice < 6, !paused && choice == 0:
		refusal = "55000"
		sql := map[bool]string{false: "PAUSE", true: "RESUME"}[paused]
		clients = append(clients, func() { attempt(s, &s.paused, func(bool) bool { return !paused }, sql, "", trouble) })
	case paused:
		refusal = "55000"
	default: // a view that has dependants cannot take every query
		clients = append(clients, func() { attempt(s, &s.schema, func(simSchema) simSchema { return after }, ddl, "42P16", trouble) })
		if strings.HasPrefix(ddl, "ALTER TABLE") {
			refusal = "40001"
		}
	}

	writes := make([]simWrite, s.r.IntN(4))
	for i := range writes {
		writes[i] = randomWrite(s.r, s.now())
	}
	clients = append(clients, func() {
		for _, w := range writes {
			if !attempt(s, &s.tables, w.apply, w.sql, refusal, trouble) {
				return
			}
		}
	})
	if s.r.IntN(5) == 0 {
		clients = append(clients, func() { s.backUp(trouble) })
	}
	return clients
}

// stir produces records, and moves the clock both ways.
func (s *simulation) stir() {
	for range s.r.IntN(5) {
		if s.r.IntN(3) > 0 {
			s.broker.produce(s.r, s.now())
		} else {
			s.jump()
		}
	}
}

func (s *simulation) jump() {
	s.Lock()
	defer s.Unlock()
	s.clock.Advance(time.Duration(s.r.IntN(100)-30) * time.Minute)
	s.latestTime = max(s.latestTime, s.now())
}

func (s *simulation) backUp(trouble bool) {
	backup, err := s.running.Backup(s.t.Context(), s.location)
	s.t.Logf("backup of epoch %d: %v", backup.Epoch, err)
	s.audit()
	s.Lock()
	defer s.Unlock()
	if commit, audited := s.seen[backup.Epoch]; err == nil && audited {
		s.backups, s.backedUp[backup.ID] = append(s.backups, backup), commit
	} else if !trouble {
		s.failure = errors.Join(s.failure, err, fmt.Errorf("there is no backup of a known commit, but one of epoch %d", backup.Epoch))
	}
}

// resolve learns what has come of the statements that a crash cut short, and may wait for the sources.
func (s *simulation) resolve(flush bool) {
	s.must(s.awaitRepeatedWrite())
	s.audit()
	s.Lock()
	s.tables.next, s.paused.next = nil, nil
	paused := s.paused.sure
	if s.Unlock(); paused {
		s.must(nil)
		return
	}
	if s.exec("WAIT"); flush {
		s.exec("FLUSH SOURCES")
	}
	s.audit()
	s.Lock()
	s.schema.next = nil
	if s.Unlock(); flush {
		s.must(s.checkFlushed(s.now()))
	}
	s.must(s.checkNoneMissed(s.t.Context()))
}

// awaitRepeatedWrite waits out the pause after which the store finds that the disk works again.
func (s *simulation) awaitRepeatedWrite() error {
	store := s.running.Inner().Store
	for deadline := time.Now().Add(patience); store.Trouble() != nil && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	return store.Trouble()
}

// restore goes back to a backup, which must hold its commit, and be paused.
func (s *simulation) restore(b engine.Backup) {
	s.stop()
	s.dir, s.restored = s.t.TempDir(), true
	s.t.Logf("restore of epoch %d", b.Epoch)
	_, err := engine.Restore(s.t.Context(), s.location, s.dir, engine.RestoreOptions{ID: b.ID, Clock: s.clock.Now})
	s.must(err)
	s.newDisk()
	s.last, s.seen = s.backedUp[b.ID], map[int64]commitSeen{}
	s.tables, s.schema, s.paused, s.last.paused = belief[contents]{sure: s.last.tables}, s.last.schema, belief[bool]{sure: true}, true
	s.start()
}

// finish checks what the sink has sent, and that nothing is left over.
func (s *simulation) finish() {
	attempt(s, &s.paused, func(bool) bool { return false }, "RESUME", "", false)
	if s.resolve(true); s.restored {
		s.exec("ALTER SINK outlet TAKE OVER")
	}
	s.exec("FLUSH SINKS")
	s.broker.toDrop.Store(0)
	var sent []fact
	for _, record := range s.broker.outlet.Consume().Drain(1) {
		var row struct{ K, V, T int64 }
		s.must(json.Unmarshal(record.Value, &row))
		sent = append(sent, fact{row.K, row.V, row.T})
	}
	(&server{client: &client{t: s.t}, db: s.running}).expectNoStrayTables()
	s.stop()
	clicks := s.last.rows["clicked"]
	if s.restored { // what was read again has been sent again
		sent, clicks = distinctFacts(sent), distinctFacts(clicks)
	}
	s.must(compareFacts("the sink's topic", sent, clicks))
}
