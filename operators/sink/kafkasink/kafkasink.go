// Package kafkasink delivers changes to a Kafka topic, exactly once for a consumer that
// reads committed records. It is not part of weir's public API.
package kafkasink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// largestBatch fits the 1 MiB that brokers accept unless they are told otherwise, and
	// sendBytes is how much of all partitions goes in one round of requests.
	largestBatch = 960 << 10
	sendBytes    = 2 << 20
	// gatherTime is how long a transaction takes in further epochs of a backlog.
	gatherTime = time.Second
	// topicAge is how soon new partitions are used.
	topicAge       = time.Minute
	prepareTimeout = 10 * time.Second
	abortTimeout   = time.Second
)

// unbuilt lists how the options begin that other systems have and weir lacks.
var unbuilt = slices.Concat(client.Unbuilt, []string{
	"properties.batch.", "properties.max.in.flight.", "properties.message.", "properties.queue.", "properties.request.", "properties.retry.",
})

// Destination is a topic.
type Destination struct {
	client   *client.Client
	producer *client.Producer
	account  *budget.Account
	brokers  string
	name     string
	create   bool
	timeout  time.Duration
	envelope *envelope

	topic     *client.Topic
	described time.Time
	// drafts has one for each partition, of buffered bytes in all.
	drafts   []client.Draft
	buffered int
	// batchBytes shrinks to what the topic proves to accept.
	batchBytes int
	// turn is the partition of the records that have no key.
	turn int
}

// Open checks a sink's declaration. It does no I/O.
func Open(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	with := sink.Options(r.Delivery)
	cluster, topic := client.ReadOptions(with)
	d := &Destination{account: account, brokers: strings.Join(cluster.Seeds, ","), name: topic, batchBytes: largestBatch}
	d.create = with.Bool(true, "properties.allow.auto.create.topics")
	d.timeout = time.Duration(with.Count(1000, 60_000, "properties.transaction.timeout.ms")) * time.Millisecond
	codec := slices.Index(client.Codecs, with.Choice(client.Codecs, "properties.compression.codec", "properties.compression.type"))
	prefix, given := with.Lookup("transactional.id.prefix")
	if !given {
		prefix = "weir"
	}
	err := with.Err(unbuilt...)
	if err == nil {
		d.envelope, err = newEnvelope(r, topic)
	}
	if err != nil {
		return nil, err
	}
	d.client = client.New(cluster)
	d.producer = d.client.NewProducer(prefix+"-"+r.Delivery.Identity, topic, d.timeout, max(codec, 0))
	return d, nil
}

// Prepare implements sink.Destination. Only here may the topic be created, so one that
// has been deleted is never quietly made again.
func (d *Destination) Prepare(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	switch err := d.client.AwaitTopic(limited, d.name, d.create); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return d.envelope.prepare(ctx)
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return sqlerr.New(sqlerr.UndefinedObject, "topic %q does not exist at %s", d.name, d.brokers).WithHint("Create the topic first.")
	default:
		return sqlerr.New(sqlerr.ConnectionFailure, "%v", d.failed(err))
	}
}

func (d *Destination) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to topic %q at %s: %w", d.name, d.brokers, err)
}

// Progress implements sink.Destination.
func (d *Destination) Progress(ctx context.Context) (*sink.Progress, error) {
	return d.progress(ctx, false)
}

// SettledProgress implements sink.Belated. A coordinator acknowledges a commit once it has
// decided on it, and only then tells the broker that keeps the group's offsets.
func (d *Destination) SettledProgress(ctx context.Context) (*sink.Progress, error) {
	return d.progress(ctx, true)
}

func (d *Destination) progress(ctx context.Context, stable bool) (*sink.Progress, error) {
	note, err := "", d.describe(ctx)
	if err == nil {
		note, err = d.producer.Note(ctx, stable)
	}
	if err != nil {
		return nil, d.failed(err)
	}
	return sink.ParseProgress(note)
}

// describe learns the partitions and their leaders, and discards the drafts.
func (d *Destination) describe(ctx context.Context) error {
	topic, err := d.client.Topic(ctx, d.name)
	if err == nil {
		d.topic, d.described = topic, time.Now()
		d.release()
	}
	return err
}

func (d *Destination) release() {
	d.drafts, d.buffered = make([]client.Draft, len(d.topic.Partitions)), 0
	d.envelope.release()
	d.account.Set(0)
}

// Fence implements sink.Destination.
func (d *Destination) Fence(ctx context.Context) (*sink.Progress, error) {
	if err := d.envelope.prepare(ctx); err != nil {
		return nil, d.failed(err)
	}
	if err := d.producer.Begin(ctx); err != nil {
		return nil, d.failed(err)
	}
	return d.SettledProgress(ctx)
}

// Write implements sink.Destination.
func (d *Destination) Write(ctx context.Context, changes outbox.Chunk) error {
	d.turn++
	err := d.envelope.each(changes, func(key, value []byte) error {
		partition := d.turn % len(d.drafts)
		if key != nil {
			partition = client.PartitionOf(key, len(d.drafts))
		}
		draft := &d.drafts[partition]
		if size := len(key) + len(value); draft.Len() > 0 && draft.Size()+size > d.batchBytes || d.buffered > sendBytes {
			if err := d.send(ctx); err != nil {
				return err
			}
		}
		draft.Add(key, value)
		d.buffered += len(key) + len(value)
		return nil
	})
	if err == nil && !d.account.Keep(d.capacity()) {
		err = d.send(ctx)
		d.release()
	}
	return d.failed(err)
}

func (d *Destination) capacity() int64 {
	size := d.envelope.capacity()
	for i := range d.drafts {
		size += d.drafts[i].Capacity()
	}
	return int64(size)
}

func (d *Destination) send(ctx context.Context) error {
	err := d.producer.Send(ctx, d.topic, d.drafts)
	if refused, ok := errors.AsType[*client.Rejection](err); ok && uint(refused.Partition) < uint(len(d.drafts)) {
		err = d.rejected(&d.drafts[refused.Partition], err)
	}
	for i := range d.drafts {
		d.drafts[i].Reset()
	}
	d.buffered = 0
	return err
}

// rejected blames a row where sending the draft again cannot help, and makes later drafts
// smaller where that can.
func (d *Destination) rejected(draft *client.Draft, err error) error {
	var limit string
	switch {
	case errors.Is(err, kerr.InvalidRecord): // as one without a key is, in a compacted topic
		return sqlerr.New(sqlerr.DataException, "the topic does not take a record: %v", err)
	case errors.Is(err, kerr.MessageTooLarge):
		limit = "max.message.bytes"
	case errors.Is(err, kerr.RecordListTooLarge):
		limit = "segment.bytes"
	default:
		return err
	}
	if draft.Len() == 1 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a record of %d bytes is more than the topic's %s: %v", draft.Size(), limit, err)
	}
	d.batchBytes = draft.Size() / 2
	return err
}

// Due implements sink.Destination. A transaction holds whole epochs, unless one would
// take it near its timeout.
func (d *Destination) Due(m sink.Moment) bool {
	return m.Drained || m.Whole && m.Age >= gatherTime || m.Age >= d.timeout/3
}

// Commit implements sink.Destination.
func (d *Destination) Commit(ctx context.Context, p sink.Progress) error {
	err := d.send(ctx)
	if err == nil {
		err = d.producer.Commit(ctx, p.String())
	}
	if err == nil && time.Since(d.described) > topicAge {
		err = d.describe(ctx)
	}
	return d.failed(err)
}

// Close implements sink.Destination.
func (d *Destination) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
	defer cancel()
	_ = d.producer.Abort(ctx) // or else the next writer does, or the timeout
	d.client.Close()
}
