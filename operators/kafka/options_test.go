package kafka

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

func TestBadOptionsAreNamed(t *testing.T) {
	for _, c := range []struct{ name, value, code, want string }{
		{"topci", "t", "22023", `Perhaps you meant "topic"`},
		{"bootstrap.servers", "b", "22023", `Perhaps you meant "properties.bootstrap.server"`},
		{"colour", "red", "22023", "The options are connector, "},
		{"kafka.topic", "t", "22023", "the same option"},
		{"connector", "pulsar", "0A000", `connector "pulsar"`},
		{"properties.sasl.username", "u", "22023", "need properties.security.protocol"},
		{"properties.sasl.mechanism", "gssapi", "0A000", "GSSAPI"},
		{"properties.security.protocol", "SASL_SSL", "22023", "properties.sasl.password"},
		{"topic", "a,b", "22023", "one topic"},
		{client.OptionBrokers, " , ", "22023", "names no broker"},
		{client.OptionBrokers, "127.0.0.1:port", "22023", "not a host:port"},
		{client.OptionBrokers, "SSL://127.0.0.1:1", "22023", "is PLAINTEXT"},
		{optionMode, "newest", "22023", "earliest, latest, timestamp"},
		{optionMode, "timestamp", "22023", optionTimestamp},
		{optionTimestamp, "2026-01-01", "22023", "milliseconds"},
		{optionMaxFailures, "-1", "22023", "from 0"},
		{optionMaxLetters, "0", "22023", "from 1"},
	} {
		_, err := parseOptions(declare("127.0.0.1:1", "t", c.name, c.value).Connector.Options)
		expectError(t, err, c.code, c.want)
	}
	_, err := parseOptions(map[string]string{"connector": "kafka", "topic": "t"})
	expectError(t, err, `"properties.bootstrap.server" is required`)
}

func TestOptionsAsPeopleWriteThem(t *testing.T) {
	o, err := parseOptions(map[string]string{
		"connector": "Kafka", "kafka.topic": "t", "kafka.scan.startup.mode": "LATEST",
		"properties.bootstrap.servers": "PLAINTEXT://a:1, b ,[::1]:2,", "properties.security.protocol": "PLAINTEXT",
	})
	if err != nil || o.topic != "t" || o.start != client.Latest || !slices.Equal(o.cluster.Seeds, []string{"a:1", "b:9092", "[::1]:2"}) {
		t.Errorf("%+v, %v", o, err)
	}
}

func TestPrepareNamesWhatIsMissing(t *testing.T) {
	absent := declare(kafkatest.Broker(t), "a-topic-that-nobody-made")
	for range 2 { // the first attempt must not have created it
		_, err := Prepare(t.Context(), absent)
		expectError(t, err, "42704", `topic "a-topic-that-nobody-made" does not exist`)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prepare(cancelled, absent); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	absent.Connector.Encoding = "PARQUET"
	_, err := Prepare(t.Context(), absent)
	expectError(t, err, "0A000")

	gone := kafkatest.DevBroker(t)
	addr := gone.Addr()
	gone.Close()
	_, err = Prepare(t.Context(), declare(addr, "t"))
	expectError(t, err, "08006", addr, "connection refused")
}
