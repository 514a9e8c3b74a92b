package kafka

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/internal/intake"
	"github.com/weirdb/weir/operators/kafka/internal/layout"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage/budget"
)

// Connector is what the actors of one source share. It is safe for concurrent use.
type Connector struct {
	relation *catalog.Relation
	// latest is the relation with its present name and columns.
	latest  atomic.Pointer[catalog.Relation]
	options options
	client  *client.Client
	format  *format.Format
	intake  *intake.Intake
	leave   func() // the intake
	logger  *slog.Logger

	// stopped counts the Sources that hold a stop. While any does, all stand still.
	stopped atomic.Int32
	rows    atomic.Int64
	pace    pace
	group   group

	mu      sync.Mutex
	sources map[*Source]activity
	// sightings holds the last stable offsets that each partition has shown.
	sightings map[int32]sightings
	lastError error
	board     board
	// spread is set if other nodes have Sources too.
	spread *spread
}

// activity is what a Source says of itself that no commit records.
type activity struct {
	reading, retrying bool
	// unsure is set while it withholds its watermark until the brokers have described the topic.
	unsure bool
}

// Prepare checks a new relation's connector against the broker, and returns the
// value for its Start.
func Prepare(ctx context.Context, rel *catalog.Relation) (catalog.Start, error) {
	c, err := Open(rel, budget.New(0), slog.Default()) // it fetches no records
	if err != nil {
		return catalog.Start{}, err
	}
	defer c.Close()
	topic, offsets, err := c.survey(ctx, c.options.start)
	if err != nil {
		return catalog.Start{}, err
	}
	return catalog.Start{TopicID: topic.ID, Offsets: offsets[0]}, nil
}

// Open returns the connector of a source or a table. It does no I/O.
func Open(rel *catalog.Relation, memory *budget.Budget, logger *slog.Logger) (*Connector, error) {
	o, err := parseOptions(rel.Connector.Options)
	if err != nil {
		return nil, err
	}
	if err := o.checkEventTime(rel); err != nil {
		return nil, err
	}
	f, err := format.Open(rel.Connector, memory, rel.Name)
	if err != nil {
		return nil, err
	}
	if _, err := layout.New(rel, f, nil); err != nil {
		f.Close()
		return nil, err
	}
	in, leave := intake.Join(memory)
	c := &Connector{
		relation:  rel,
		options:   o,
		client:    client.New(o.cluster),
		format:    f,
		intake:    in,
		leave:     leave,
		logger:    logger,
		sources:   map[*Source]activity{},
		sightings: map[int32]sightings{},
	}
	c.Redeclare(rel)
	return c, nil
}

// Redeclare changes what messages call the source, and the columns of the Sources to come.
func (c *Connector) Redeclare(rel *catalog.Relation) { c.latest.Store(rel) }

func (c *Connector) name() string { return c.latest.Load().FullName().String() }

// Close drops the connections to the brokers. The Sources are closed first.
func (c *Connector) Close() {
	c.client.Close()
	c.format.Close()
	c.leave()
}

func (c *Connector) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// eachSource calls f, which must not block, on every open Source.
func (c *Connector) eachSource(f func(*Source)) {
	c.locked(func() {
		for s := range c.sources {
			f(s)
		}
	})
}

// sawEnd notes that a partition held no more than end at some time.
func (c *Connector) sawEnd(partition int32, end int64, at time.Time) {
	c.locked(func() {
		if c.sightings[partition] = c.sightings[partition].add(sighting{end: end, at: at}); c.spread != nil {
			c.spread.sighted[partition] = sighting{end: end, at: at}
		}
	})
}

// nudge makes this node's Sources look at the topic now, and retry now.
func (c *Connector) nudge() {
	c.eachSource(func(s *Source) {
		s.nudged.Store(true)
		s.requests.signal()
	})
}

// Rows counts the rows that the Sources have decoded. Readers that are level share one decoding.
func (c *Connector) Rows() int64 { return c.rows.Load() }
