//go:build integration

package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

const clusterKills = 50

// The subtests share the cluster, and each leaves all its brokers running.
func TestThreeBrokers(t *testing.T) {
	c := weirtest.StartCluster(t, "weir", otherPassword)
	ca := "properties.ssl.ca.pem = " + literal(c.Authority.Certificate)
	scram := strings.Join(append(login("SASL_SSL", "SCRAM-SHA-512", "weir", otherPassword), ca), ", ")
	spread := [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}
	start := func(t *testing.T) *weirtest.Server {
		db := weirtest.Start(t)
		db.Tolerated = append(db.Tolerated, cannotDeliver, "consumer group")
		return db
	}

	t.Run("mutual TLS, and a wrong password", func(t *testing.T) {
		topic, db, client := kafkatest.NewTopic(t, c.Plain, 1), start(t), c.Authority.Issue("weir")
		db.Refuse(follow(topic.Via(c.SCRAM), append(login("SASL_SSL", "SCRAM-SHA-512", "weir", "wrong"), ca)...), "28P01", "password")
		db.Refuse(follow(topic.Via(c.SCRAM), append(login("SASL_SSL", "PLAIN", "weir", "wrong"), ca)...), "08006", "does not offer")
		db.Refuse(follow(topic.Via(c.Mutual), "properties.security.protocol = SSL", ca), "08006", "cannot read topic")
		db.Exec(loop(topic.Via(c.Mutual), "properties.security.protocol = SSL", ca,
			"properties.ssl.certificate.pem = "+literal(client.Certificate), "properties.ssl.key.pem = "+literal(client.Key(""))))
		expectLoop(db, 0)
	})

	t.Run("kills, broker restarts and leader changes under load", func(t *testing.T) {
		input := kafkatest.NewTopicOn(t, c.Plain, spread)
		killsBetweenASourceAndASink(t, start(t), input, clusterKills, kafkaRoute{
			newTopic: func(partitions int) *kafkatest.Topic {
				return kafkatest.NewTopicOn(t, c.Plain, spread[len(spread)-partitions:])
			},
			clauses: func(topic *kafkatest.Topic, format string, options ...string) string {
				return to(topic.Via(c.SCRAM), format, append(options, scram)...)
			},
			// Each broker leaves and comes back while weir runs, and is away for some of the kills.
			disturb: func(kill int) {
				switch broker := int32(2 + kill*2/clusterKills); kill % (clusterKills / 2) {
				case 5:
					c.Stop(int(broker))
					input.AwaitLeader(broker-1, spread[broker-1][1], 2)
				case 12:
					c.Start(int(broker))
					input.AwaitLeader(broker-1, broker, 3)
				}
			},
		})
	})

	t.Run("an epoch that outlasts the transaction timeout", func(t *testing.T) {
		const rows, timeout = 600_000, time.Second
		topic, db := kafkatest.NewTopicOn(t, c.Plain, spread), start(t)
		consumer := topic.Consume()
		db.Exec("CREATE TABLE t (id int) APPEND ONLY; CREATE SINK s FROM t" +
			to(topic.Via(c.SCRAM), "PLAIN", scram, fmt.Sprint("properties.transaction.timeout.ms = ", timeout.Milliseconds())))
		db.Exec(fmt.Sprintf("INSERT INTO t SELECT generate_series(0, %d)", rows-1))
		// The server is frozen in the middle of the epoch, until the brokers have aborted its transaction.
		topic.AwaitOpenTransaction(0)
		db.Signal(syscall.SIGSTOP)
		if delivered := len(consumer.Drain(3)); delivered >= rows {
			t.Errorf("all %d rows were delivered before the server was frozen", delivered)
		}
		db.Signal(syscall.SIGCONT)
		db.Exec("FLUSH SINKS")
		expectEachOnce(t, consumer.Drain(3), 0, rows)
	})

	t.Run("a log that is truncated below what was read", func(t *testing.T) {
		topic := kafkatest.NewTopicOn(t, c.Plain, [][]int32{{2, 3}}, "unclean.leader.election.enable", "true", "min.insync.replicas", "1")
		db := start(t)
		topic.AwaitLeader(0, 2, 2)
		topic.Produce(0, events(0, 10)...)
		db.Exec(follow(topic.Via(c.SCRAM), scram))
		c.Stop(3)
		topic.AwaitLeader(0, 2, 1)
		topic.Produce(0, events(10, 20)...)
		db.Expect("FLUSH SOURCES; PAUSE; TABLE seen", ids(0, 20)...)
		c.Stop(2)
		c.Start(3)
		topic.AwaitLeader(0, 3, 1)
		// The log grows past the stored offset again, so only the leader's epochs can tell.
		topic.NewProducer().Produce(0, events(100, 115)...)
		db.Await("RESUME; SELECT state FROM weir.sources", "stopped")
		db.Refuse("FLUSH SOURCES", "55000", "was truncated, and has lost offsets 10 to 19", "AT OFFSETS (0 = 10)")
		db.Expect("ALTER SOURCE events RESUME AT OFFSETS (0 = 10); FLUSH SOURCES; TABLE seen", ids(0, 20, 100, 115)...)
		c.Start(2)
	})
}
