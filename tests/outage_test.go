package tests

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// This test runs alone, since the real broker is everyone's.
func TestABrokerThatIsDownHoldsUpNothingElse(t *testing.T) {
	addr, stop, start := interruptibleBroker(t)
	topic, healthy := kafkatest.NewTopic(t, addr, 2), kafkatest.NewTopic(t, kafkatest.DevBroker(t).Addr(), 1)
	topic.Produce(0, events(0, 5)...)
	db := weirtest.Start(t)
	db.Exec(follow(topic) + "; CREATE TABLE doomed (id bigint)" + from(topic) + "; CREATE TABLE healthy (id bigint)" + from(healthy))

	stop()
	const state = "SELECT state, offsets, last_error IS NOT NULL FROM weir.sources WHERE name = 'events'"
	db.Await(state, "retrying|0 = 5, 1 = 0|t")
	db.Stop(syscall.SIGTERM)
	db.Start()
	db.Await(state, "retrying|0 = 5, 1 = 0|t")
	db.Expect("SELECT last_error LIKE '%"+addr+"%' FROM weir.sources WHERE name = 'events'", "t")
	db.Refuse("FLUSH SOURCES", "08006", addr)
	db.Refuse("CREATE SOURCE another (id bigint)"+from(topic), "08006", addr)

	healthy.Produce(0, events(100, 103)...)
	db.Exec("DROP TABLE doomed; INSERT INTO healthy VALUES (103)")
	db.Exec("CREATE MATERIALIZED VIEW together AS SELECT id FROM seen UNION ALL SELECT id FROM healthy")
	db.Await("SELECT id FROM together", ids(0, 5, 100, 104)...)
	db.Expect("SELECT state, lag, last_error FROM weir.sources WHERE name = 'healthy'", "running|0|NULL")
	if status, body := db.Get("/readyz"); status != http.StatusOK {
		t.Errorf("/readyz: %d %q", status, body)
	}

	start()
	topic.NewProducer().Produce(1, events(5, 10)...)
	db.Await("SELECT id FROM together", ids(0, 10, 100, 104)...)
	db.Await(state, "running|0 = 5, 1 = 5|t")
}

// The real broker is one node, so this test always uses the development one.
func TestLeadersThatMoveLoseNothing(t *testing.T) {
	t.Parallel()
	const nodes, partitions, each = 3, 4, 100
	broker := kafkatest.DevBroker(t, kfake.NumBrokers(nodes))
	topic, db := kafkatest.NewTopic(t, broker.Addr(), partitions), weirtest.Start(t)
	db.Exec(follow(topic))
	sent := 0
	for round := range int32(4) {
		for p := range int32(partitions) {
			topic.Produce(p, events(sent, sent+each)...)
			sent += each
			if err := broker.Cluster().MoveTopicPartition(topic.Name, p, (p+round)%nodes); err != nil {
				t.Fatal(err)
			}
		}
		if round == 2 {
			db.Crash()
		}
		db.Await("SELECT id FROM seen", ids(0, sent)...)
	}
	db.Await("SELECT state, lag FROM weir.sources", "running|0")
	db.Expect(gaps)
}
