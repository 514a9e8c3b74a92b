package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/devbroker"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/option"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func connect(t *testing.T, seeds ...string) *client.Client {
	c := client.New(client.Options{Seeds: seeds, ClientID: "test"})
	t.Cleanup(c.Close)
	return c
}

func describe(t *testing.T, topic *kafkatest.Topic) (*client.Client, *client.Topic) {
	t.Helper()
	c := connect(t, topic.Broker)
	described, err := c.Topic(t.Context(), topic.Name)
	if err != nil {
		t.Fatal(err)
	}
	return c, described
}

func fetch(t *testing.T, c *client.Client, topic *client.Topic, maxBytes int, from ...client.Position) []client.Fetched {
	t.Helper()
	parts, _, err := c.Fetch(t.Context(), client.Fetch{Topic: topic, From: from, MaxBytes: maxBytes, PartitionBytes: maxBytes})
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

// readAll reads partition 0 to its end in small fetches, as "offset=value".
func readAll(t *testing.T, topic *kafkatest.Topic, from int64) (records []string, end int64) {
	t.Helper()
	c, described := describe(t, topic)
	var r client.Records
	for {
		part := &fetch(t, c, described, 300, client.Position{Offset: from})[0]
		for r.Reset(part, 1<<20); r.Next(); {
			records = append(records, fmt.Sprintf("%d=%s", r.Offset, r.Value))
		}
		if err := errors.Join(part.Err, r.Err()); err != nil {
			t.Fatal(err)
		}
		if next, _, _ := part.Span(); next != r.Position() {
			t.Fatalf("the headers end at %d and the records at %d", next, r.Position())
		}
		if r.Position() == part.End {
			return records, part.End
		}
		if r.Position() == from {
			t.Fatalf("stuck at offset %d of %d", from, part.End)
		}
		from = r.Position()
	}
}

func expect[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func TestEveryCodecFromWithinABatch(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 1)
	var want []string
	for name, codec := range kafkatest.Codecs {
		values := make([]string, 50)
		for i := range values {
			values[i] = strings.Repeat(name, 20*i)
			want = append(want, fmt.Sprintf("%d=%s", len(want), values[i]))
		}
		topic.NewProducer(kgo.ProducerBatchCompression(codec)).Produce(0, values...)
	}
	got, _ := readAll(t, topic, 7)
	expect(t, got, want[7:]...)
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 1)
	a, b := topic.Begin(), topic.Begin()
	a.Produce(0, "aborted")
	b.Produce(0, "committed")
	topic.Produce(0, "plain")
	a.Produce(0, "aborted")
	a.Abort()
	b.Commit()
	topic.AwaitEnd(0, 6)
	a.Produce(0, "again")
	a.Commit()
	topic.AwaitEnd(0, 8)
	b.Produce(0, "aborted")
	b.Abort()
	topic.AwaitEnd(0, 10)
	a.Produce(0, "open")

	got, end := readAll(t, topic, 0)
	expect(t, got, "1=committed", "2=plain", "6=again")
	if end != 10 {
		t.Errorf("read to %d, want 10", end)
	}
	got, _ = readAll(t, topic, 3) // within the first aborted transaction
	expect(t, got, "6=again")
}

func TestOffsetsOfPoints(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 3)
	base := time.Now().Add(-time.Hour)
	producer := topic.NewProducer()
	for i := range 5 {
		producer.Send(&kgo.Record{Timestamp: base.Add(time.Duration(i) * time.Minute)})
	}
	producer.Send(&kgo.Record{Partition: 1, Timestamp: base})
	topic.Trim(0, 1)
	topic.Begin().Produce(0, "open")

	c, described := describe(t, topic)
	for point, want := range map[client.Point][]int64{
		client.Earliest:                        {1, 0, 0},
		client.Latest:                          {5, 1, 0},
		client.At(base.Add(150 * time.Second)): {3, 1, 0},
		client.At(time.Unix(-5, 0)):            {1, 0, 0},
	} {
		got, err := c.Offsets(t.Context(), described, point)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, got, want...)
	}
}

func TestPartitionsAreRefusedOneByOne(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 3)
	for p := range int32(3) {
		topic.Produce(p, "a", "b")
	}
	topic.Trim(1, 1)
	c, described := describe(t, topic)
	parts := fetch(t, c, described, 1<<20, client.Position{Partition: 2, Offset: 3}, client.Position{Partition: 1}, client.Position{})
	for _, part := range parts[:2] {
		if !errors.Is(part.Err, kerr.OffsetOutOfRange) {
			t.Errorf("partition %d: %v", part.Partition, part.Err)
		}
	}
	if next, _, _ := parts[2].Span(); parts[2].Err != nil || next != 2 {
		t.Errorf("partition 0 read to %d: %v", next, parts[2].Err)
	}
	end, err := c.EpochEnd(t.Context(), described, 0, described.Partitions[0].Epoch)
	if end != 2 || err != nil {
		t.Errorf("the present epoch ends at %d: %v", end, err)
	}
}

func TestANamesakeIsNotRead(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 1)
	c, old := describe(t, topic)
	topic.Delete()
	for range 2 { // the first question must not have created it
		if _, err := c.Topic(t.Context(), topic.Name); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			t.Fatalf("a deleted topic: %v", err)
		}
	}
	topic.Create(1)
	topic.Produce(0, "new")
	if _, fresh := describe(t, topic); fresh.ID == old.ID {
		t.Error("the id did not change")
	}
	if part := fetch(t, c, old, 1<<20, client.Position{})[0]; !errors.Is(part.Err, kerr.UnknownTopicID) {
		t.Errorf("fetching by the old id: %v", part.Err)
	}
}

func TestOldBrokers(t *testing.T) {
	for _, versions := range []*kversion.Versions{kversion.V1_0_0(), kversion.V2_3_0(), kversion.V2_7_0()} {
		topic := kafkatest.NewTopic(t, kafkatest.DevBroker(t, kfake.MaxVersions(versions)).Addr(), 1)
		topic.Produce(0, "a", "b")
		got, _ := readAll(t, topic, 0)
		expect(t, got, "0=a", "1=b")
		if _, described := describe(t, topic); described.ID != [16]byte{} {
			t.Errorf("%s has topic ids", versions.VersionGuess())
		}
	}
	ancient := kafkatest.DevBroker(t, kfake.MaxVersions(kversion.V0_10_2()))
	if _, err := connect(t, ancient.Addr()).Topic(t.Context(), "t"); !errors.Is(err, client.ErrUnsupported) {
		t.Errorf("Kafka 0.10: %v", err)
	}
}

func TestALongPollEndsWithItsContextOrItsClient(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	c, described := describe(t, kafkatest.NewTopic(t, broker.Addr(), 1))
	ctx, cancel := context.WithCancel(t.Context())
	for _, step := range []struct {
		ctx  context.Context
		end  func()
		want error
	}{{ctx, cancel, context.Canceled}, {t.Context(), c.Close, client.ErrClosed}} {
		broker.Cluster().ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
			broker.Cluster().DropControl()
			go step.end()
			return nil, nil, false
		})
		_, _, err := c.Fetch(step.ctx, client.Fetch{Topic: described, From: []client.Position{{}}, MaxBytes: 1, PartitionBytes: 1, Wait: time.Hour})
		if !errors.Is(err, step.want) {
			t.Errorf("got %v, want %v", err, step.want)
		}
	}
}

func TestASilentSeedIsPassedOver(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 2)
	described, err := connect(t, silent.Addr().String(), topic.Broker).Topic(t.Context(), topic.Name)
	if err != nil || len(described.Partitions) != 2 {
		t.Fatal(described, err)
	}
}

func TestAServerOfAnotherProtocolIsNamed(t *testing.T) {
	web, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer web.Close()
	go func() {
		for conn, err := web.Accept(); err == nil; conn, err = web.Accept() {
			_, _ = conn.Read(make([]byte, 1024))
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			conn.Close()
		}
	}()
	_, err = connect(t, web.Addr().String()).Topic(t.Context(), "t")
	if err == nil || !strings.Contains(err.Error(), web.Addr().String()+": its answer is not in Kafka") {
		t.Errorf("got %v", err)
	}
}

func TestABrokerThatRestartedIsDialledAgain(t *testing.T) {
	first := kafkatest.DevBroker(t, kfake.SeedTopics(1, "t"))
	c, described := describe(t, &kafkatest.Topic{Name: "t", Broker: first.Addr()})
	// Each fetch keeps its connection until all have one.
	const pooled = 8
	var arrived atomic.Int32
	all := make(chan struct{})
	buffer := func(ctx context.Context, size int) ([]byte, error) {
		if arrived.Add(1) == pooled {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
		return make([]byte, size), ctx.Err()
	}
	var fetches errgroup.Group
	for range pooled {
		fetches.Go(func() error {
			_, _, err := c.Fetch(t.Context(), client.Fetch{Topic: described, From: []client.Position{{}}, MaxBytes: 1, PartitionBytes: 1, Buffer: buffer})
			return err
		})
	}
	if err := fetches.Wait(); err != nil {
		t.Fatal(err)
	}
	addr := first.Addr()
	first.Close()
	second, err := devbroker.Start(addr, kfake.SeedTopics(2, "t"))
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if described, err := c.Topic(t.Context(), "t"); err != nil || len(described.Partitions) != 2 {
		t.Fatal(described, err)
	}
}

func TestALoginThatIsNeverAnsweredIsGivenUp(t *testing.T) {
	t.Parallel()
	broker := kafkatest.DevBroker(t, kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", "secret"))
	var swallowed atomic.Bool
	broker.Cluster().ControlKey(int16(kmsg.SASLHandshake), func(kmsg.Request) (kmsg.Response, error, bool) {
		return nil, nil, !swallowed.Swap(true)
	})
	with := option.Read("a test", map[string]string{
		"topic": "t", client.OptionBrokers: broker.Addr(), client.OptionProtocol: "SASL_PLAINTEXT",
		"properties.sasl.mechanism": "PLAIN", "properties.sasl.username": "ann", "properties.sasl.password": "secret",
	})
	options, topic := client.ReadOptions(with)
	if err := with.Err(); err != nil {
		t.Fatal(err)
	}
	c := client.New(options)
	defer c.Close()
	if _, err := c.Topic(t.Context(), topic); err != nil || !swallowed.Load() {
		t.Errorf("got %v; a login was swallowed: %v", err, swallowed.Load())
	}
}
