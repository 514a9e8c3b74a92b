package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// eventsTopic is on a broker of its own, which refuses fetches while withheld is set.
type eventsTopic struct {
	*kafkatest.Topic
	withheld atomic.Bool
}

// createEvents declares source events, of one column n.
func (s *server) createEvents() *eventsTopic {
	broker := kafkatest.DevBroker(s.t)
	topic := &eventsTopic{Topic: kafkatest.NewTopic(s.t, broker.Addr(), 2)}
	broker.Cluster().ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		if topic.withheld.Load() {
			return nil, errors.New("withheld"), true
		}
		return nil, nil, false
	})
	s.execf(`CREATE SOURCE events (n int) WITH (connector = 'kafka', topic = '%s', properties.bootstrap.server = '%s') FORMAT PLAIN ENCODE JSON`, topic.Name, topic.Broker)
	return topic
}

func expectError(t testing.TB, err error, wantCode string, parts ...string) {
	t.Helper()
	expectCode(t, "the statement", err, wantCode)
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%v\ndoes not say %s", err, part)
		}
	}
}

func TestRebuildRefusesToLoseHistoryUnlessForced(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	topic := s.createEvents()
	topic.Produce(0, `{"n": 1}`, `{"n": 2}`, `{"n": 4}`)
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM events; CREATE MATERIALIZED VIEW twice AS SELECT sum * 2 AS n FROM v")
	s.exec("REFRESH MATERIALIZED VIEW v; ALTER SOURCE events RENAME TO clicks")
	topic.Trim(0, 2)
	for _, sql := range []string{"REFRESH MATERIALIZED VIEW v", "ALTER MATERIALIZED VIEW v AS SELECT sum(n), count(*) FROM clicks"} {
		expectError(t, s.try(sql).err, "55000", `materialized view "v" would lose rows`, `source "clicks"`, "partition 0 no longer has offsets 0 to 1")
	}
	s.exec("REFRESH MATERIALIZED VIEW twice")
	s.expect("SELECT * FROM v, twice", "7|14")

	if o := s.exec("SET allow_history_loss = on; REFRESH MATERIALIZED VIEW v"); len(o.notices) != 1 || !strings.Contains(o.notices[0], "offsets 0 to 1") {
		t.Errorf("a forced rebuild gave the notices %q", o.notices)
	}
	topic.Produce(1, `{"n": 8}`)
	s.exec("FLUSH SOURCES")
	s.expect("SELECT * FROM v, twice", "12|24")
}

func TestMaxStalenessFailsAReadThatIsADayBehind(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	topic := s.createEvents()
	producer, stopped := topic.NewProducer(), time.Now().Truncate(time.Second)
	produce := func(at time.Time) {
		for p := range int32(2) {
			producer.Send(&kgo.Record{Partition: p, Value: []byte(`{"n": 1}`), Timestamp: at})
		}
	}
	produce(stopped)
	s.exec(`CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM events; CREATE MATERIALIZED VIEW above AS TABLE v;
		CREATE TABLE t (n bigint); CREATE MATERIALIZED VIEW unfed AS TABLE t`)

	s.stop()
	produce(stopped.Add(23 * time.Hour))
	topic.withheld.Store(true)
	s.options.Clock = func() time.Time { return time.Now().Add(24 * time.Hour) }
	s.start()
	behind := fmt.Sprint("|2|", stopped.Unix())
	s.await("SELECT name, lag, extract(epoch FROM read_through)::bigint FROM weir.views ORDER BY name", "above"+behind, "unfed|NULL|NULL", "v"+behind)
	s.expect("SELECT * FROM above", "2")
	s.expect("SET max_staleness = '25h'; SELECT * FROM above", "2")
	s.exec("SET max_staleness = '1h'; SELECT * FROM unfed")
	expectError(t, s.try("SELECT * FROM unfed, above").err, "55000", `materialized view "above" is staler than max_staleness`, `source "events" has been read only up to 24h`, "(lag 2)")
	expectError(t, s.try("INSERT INTO t TABLE v").err, "55000", `materialized view "v"`)

	topic.withheld.Store(false)
	s.exec("FLUSH SOURCES")
	s.expect("SELECT * FROM above", "4")
	s.expect("SELECT lag, now() - read_through < '1 hour' FROM weir.views WHERE name = 'above'", "0|t")
	// A topic that is merely quiet is not stale, even while nothing reads it.
	s.exec("PAUSE; SET max_staleness = '1ms'")
	s.await("SELECT * FROM above", "4")
	produce(time.Now())
	time.Sleep(2 * time.Millisecond)
	expectError(t, s.try("SELECT * FROM above").err, "55000", "(lag 2)")
}
