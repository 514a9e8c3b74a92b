// Package tests checks the weir binary from outside. The tests that read Kafka
// use the development broker or, under the integration tag, the real one.
package tests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

func TestMain(m *testing.M) { weirtest.Main(m) }

// setUp gives a test a topic and a server, and lets it run beside the others.
func setUp(t *testing.T, partitions int, flags ...string) (*kafkatest.Topic, *weirtest.Server) {
	t.Helper()
	t.Parallel()
	return newTopic(t, partitions), weirtest.Start(t, flags...)
}

func newTopic(t *testing.T, partitions int) *kafkatest.Topic {
	t.Helper()
	return kafkatest.NewTopic(t, kafkatest.Broker(t), partitions)
}

// from returns the clauses that make a source or a table read a topic.
func from(topic *kafkatest.Topic, options ...string) string {
	options = append(options, "connector = 'kafka'", "topic = '"+topic.Name+"'", "properties.bootstrap.server = '"+topic.Broker+"'")
	return " WITH (" + strings.Join(options, ", ") + ") FORMAT PLAIN ENCODE JSON"
}

// follow declares a topic as the source events, and copies it into the view seen.
func follow(topic *kafkatest.Topic, options ...string) string {
	return "CREATE SOURCE events (id bigint)" + from(topic, options...) + "; CREATE MATERIALIZED VIEW seen AS SELECT id FROM events"
}

// events returns the records with ids from first up to, but without, end.
func events(first, end int) (records []string) {
	for id := first; id < end; id++ {
		records = append(records, fmt.Sprintf(`{"id": %d}`, id))
	}
	return records
}

// ids returns the rows of some calls of events, whose arguments it takes in pairs.
func ids(bounds ...int) (rows []string) {
	for ; len(bounds) > 0; bounds = bounds[2:] {
		for id := bounds[0]; id < bounds[1]; id++ {
			rows = append(rows, strconv.Itoa(id))
		}
	}
	return rows
}
