package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"go.uber.org/goleak"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// harness plays the engine for the source events(n bigint, note text). It runs
// every actor on the test's goroutine, so a test decides when each step happens.
type harness struct {
	t        testing.TB
	topic    *kafkatest.Topic
	relation *catalog.Relation
	budget   *budget.Budget
	store    *storage.Store
	epoch    barrier.Epoch
	snapshot *storage.Snapshot

	connector *Connector
	shards    []*storage.Shard
	sources   []*Source
	views     map[plan.TableID]*view
	nextView  plan.TableID
}

type row struct {
	n  int64
	id types.ID
}

// view is a reader. A crash takes it back to its committed rows.
type view struct {
	id        plan.TableID
	rows      []row
	committed int
}

func (v *view) Emit(b *batch.Batch) error {
	ids := batch.Values[types.ID](b.Columns[1])
	for i, n := range batch.Values[int64](b.Columns[0]) {
		v.rows = append(v.rows, row{n, ids[i]})
	}
	return nil
}

// declare returns the relation. options alternates names and values.
func declare(broker, topic string, options ...string) *catalog.Relation {
	with := map[string]string{optionConnector: "kafka", "topic": topic, client.OptionBrokers: broker}
	for i := 0; i < len(options); i += 2 {
		with[options[i]] = options[i+1]
	}
	return &catalog.Relation{
		Name: "events", Kind: catalog.Source,
		Columns: []catalog.Column{
			{Name: "n", Type: types.Int64}, {ID: 1, Name: "note", Type: types.Text}, {ID: 2, Type: types.RowID, Hidden: true},
		},
		Connector: &catalog.Connector{Options: with, Format: "PLAIN", Encoding: "JSON", Progress: 1, DeadLetters: 2},
	}
}

func newTopic(t testing.TB, partitions int) *kafkatest.Topic {
	return kafkatest.NewTopic(t, kafkatest.Broker(t), partitions)
}

// create is CREATE SOURCE, on two actors and the least memory that weir accepts.
func create(t testing.TB, topic *kafkatest.Topic, options ...string) *harness {
	t.Helper()
	return createAs(t, topic, declare(topic.Broker, topic.Name, options...), budget.New(256<<20))
}

func createAs(t testing.TB, topic *kafkatest.Topic, relation *catalog.Relation, memory *budget.Budget) *harness {
	t.Helper()
	h := &harness{
		t: t, topic: topic, relation: relation,
		budget: memory, views: map[plan.TableID]*view{}, nextView: 10,
	}
	var err error
	h.relation.Connector.Start, err = Prepare(t.Context(), h.relation)
	h.must(err)
	h.store, err = storage.Open("data", storage.Options{Budget: h.budget, FS: vfs.NewMem(), Logger: slog.New(slog.DiscardHandler)})
	h.must(err)
	h.snapshot = h.store.Snapshot()
	h.start(2)
	t.Cleanup(func() {
		h.crash()
		h.snapshot.Release()
		h.must(h.store.Close())
		if used := h.budget.Used(budget.Flight); used != 0 {
			t.Errorf("%d bytes are still charged", used)
		}
	})
	return h
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) start(actors int) {
	var err error
	h.connector, err = Open(h.relation, h.budget, slog.New(slog.DiscardHandler))
	h.must(err)
	for i := range actors {
		var vnodes storage.Vnodes
		for v := i; v < storage.VnodeCount; v += actors {
			vnodes |= 1 << v
		}
		shard := h.store.NewShard("events", vnodes)
		source, err := h.connector.NewSource(operators.Env{State: shard, Now: func() int64 { return 1_000_000 }})
		h.must(err)
		h.shards, h.sources = append(h.shards, shard), append(h.sources, source)
	}
	for _, v := range h.views {
		h.connect(v.id, []int{0, 2}, false, v)
	}
}

func (h *harness) crash() {
	for i, s := range h.sources {
		s.Close()
		h.shards[i].Close()
	}
	h.connector.Close()
	h.store.Abandon()
	h.sources, h.shards = nil, nil
	for _, v := range h.views {
		v.rows = v.rows[:v.committed]
	}
}

func (h *harness) restart(actors int) {
	h.crash()
	h.start(actors)
}

func (h *harness) connect(id plan.TableID, columns []int, fresh bool, out operators.Output) {
	for _, s := range h.sources {
		h.must(s.Attach(id, columns, fresh, out))
	}
}

func (h *harness) attach() *view {
	h.nextView++
	v := &view{id: h.nextView}
	h.views[v.id] = v
	h.connect(v.id, []int{0, 2}, true, v)
	h.commit()
	return v
}

func (h *harness) detach(v *view) {
	delete(h.views, v.id)
	for _, s := range h.sources {
		h.must(s.Detach(v.id))
	}
	h.commit()
}

// poll gives each actor that is ready one Poll, or pauses if none is.
func (h *harness) poll() {
	h.t.Helper()
	busy := false
	for _, s := range h.sources {
		select {
		case <-s.Ready():
			h.must(s.Poll())
			busy = true
		default:
		}
	}
	if !busy {
		time.Sleep(time.Millisecond)
	}
}

// commit ends an epoch, and returns the number of keys that it wrote.
func (h *harness) commit() int {
	h.t.Helper()
	h.epoch++
	for i, s := range h.sources {
		h.must(s.Flush(h.epoch))
		h.shards[i].Seal(h.epoch)
	}
	written, err := h.store.Commit(h.epoch, nil)
	h.must(err)
	h.snapshot.Release()
	h.snapshot = h.store.Snapshot()
	for _, v := range h.views {
		v.committed = len(v.rows)
	}
	return written.Keys
}

// until runs epochs of one Poll each until done.
func (h *harness) until(what string, done func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); {
		if time.Now().After(deadline) {
			h.t.Fatalf("gave up waiting for %s: %+v", what, h.status())
		}
		h.poll()
		h.commit()
	}
}

// flush is FLUSH SOURCES.
func (h *harness) flush() error {
	h.t.Helper()
	targets, err := h.connector.Targets(h.t.Context())
	if err != nil {
		return err
	}
	h.until("the targets", func() (reached bool) {
		reached, err = h.connector.Reached(h.snapshot, targets, slices.Collect(maps.Keys(h.views))...)
		return reached || err != nil
	})
	return err
}

// expect flushes, and checks a view's values of n, in any order.
func (h *harness) expect(v *view, want ...[]int64) {
	h.t.Helper()
	h.must(h.flush())
	v.expect(h.t, want...)
}

func (v *view) expect(t testing.TB, want ...[]int64) {
	t.Helper()
	got, ids := make([]int64, len(v.rows)), map[types.ID]bool{}
	for i, r := range v.rows {
		got[i], ids[r.id] = r.n, true
	}
	slices.Sort(got)
	if all := slices.Sorted(slices.Values(slices.Concat(want...))); !slices.Equal(got, all) {
		t.Fatalf("view %d has %d rows, want %d:\ngot  %v\nwant %v", v.id, len(got), len(all), got[:min(len(got), 60)], all[:min(len(all), 60)])
	}
	if len(ids) != len(got) {
		t.Fatalf("view %d has %d rows under %d ids", v.id, len(got), len(ids))
	}
}

// expectAlike checks that two views have the same rows and ids, and had each
// partition's in the same order.
func expectAlike(t testing.TB, a, b *view) {
	t.Helper()
	byPartition := func(v *view) []row {
		return slices.SortedStableFunc(slices.Values(v.rows), func(a, b row) int { return cmp.Compare(uint32(a.id.Stream), uint32(b.id.Stream)) })
	}
	if !slices.Equal(byPartition(a), byPartition(b)) {
		t.Fatalf("view %d has %d rows, and view %d has %d others", a.id, len(a.rows), b.id, len(b.rows))
	}
}

func (h *harness) status() Status {
	h.t.Helper()
	status, err := h.connector.Status(h.snapshot)
	h.must(err)
	return status
}

func (h *harness) expectStop(parts ...string) {
	h.t.Helper()
	h.until("a stop", func() bool { return h.status().State == Stopped })
	expectError(h.t, h.connector.Stopped(h.snapshot), parts...)
}

// expectError looks for each part in "SQLSTATE message hint".
func expectError(t testing.TB, err error, parts ...string) {
	t.Helper()
	var failure *sqlerr.Error
	if !errors.As(err, &failure) {
		t.Fatalf("got %v, want an error with %q", err, parts)
	}
	text := fmt.Sprintf("%s %s %s", failure.Code, failure.Message, failure.Hint)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in: %s", part, text)
		}
	}
}

// resume is ALTER SOURCE RESUME.
func (h *harness) resume(request ResumeRequest) error {
	change, err := h.connector.PlanResume(h.t.Context(), h.snapshot, request)
	if err != nil {
		return err
	}
	for _, s := range h.sources {
		h.must(s.Apply(change))
	}
	h.commit()
	return nil
}

func at(partition int32, offset int64) ResumeRequest {
	return ResumeRequest{Mode: AtOffsets, Offsets: map[int32]int64{partition: offset}}
}

func (h *harness) expectGaps(want ...string) {
	h.t.Helper()
	var got []string
	for _, g := range h.status().Gaps {
		got = append(got, fmt.Sprintf("%d %s %d>%d", g.Partition, g.Kind, g.From, g.To))
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("gaps %q, want %q", got, want)
	}
}

func (h *harness) expectOffsets(want string) {
	h.t.Helper()
	if got := h.status().Offsets(); got != want {
		h.t.Fatalf("offsets (%s), want (%s)", got, want)
	}
}

func (h *harness) deadLetters() (all []DeadLetter) {
	for l, err := range h.connector.DeadLetters(h.snapshot) {
		h.must(err)
		all = append(all, l)
	}
	return all
}

// span returns the numbers from from up to to.
func span(from, to int64) (numbers []int64) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// events returns a good record for each number from from up to to.
func events(from, to int64) (records []string) {
	for n := from; n < to; n++ {
		records = append(records, fmt.Sprintf(`{"n":%d,"note":"event %d"}`, n, n))
	}
	return records
}

func garbage(count int) []string { return slices.Repeat([]string{"<xml/>"}, count) }
