package kafka

import (
	"context"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/internal/layout"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

// Derive fetches the schemas that a new connector names, and returns the columns of its values.
func Derive(ctx context.Context, c *catalog.Connector) ([]types.Field, error) {
	o, err := parseOptions(c.Options)
	if err != nil {
		return nil, err
	}
	return format.Derive(ctx, c, o.topic)
}

// LoadSchemas fetches the schemas that a new relation names, unless it has them, and checks its
// columns against them. It comes before Prepare.
func LoadSchemas(ctx context.Context, rel *catalog.Relation) ([]sqlerr.Notice, error) {
	o, err := parseOptions(rel.Connector.Options)
	if err != nil {
		return nil, err
	}
	if err := format.Load(ctx, rel.Connector, o.topic); err != nil {
		return nil, err
	}
	f, err := format.Open(rel.Connector, budget.New(0), rel.Name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l, err := layout.New(rel, f, nil)
	if err != nil {
		return nil, err
	}
	return f.Check(l.ValueColumns())
}

// await leaves the open chunk at a record whose schema must be fetched. The cursor gets a new
// feed from that record on, which asks the registry before it fetches. So a registry that is
// down holds no memory and no turn that another source needs.
func (s *Source) await(f *feed, pending *format.Pending) {
	records := &s.queue.records
	f.cursor.feed = &feed{partition: f.partition, cursor: f.cursor, next: records.Offset, epoch: records.Epoch(), checked: f.checked, pending: pending}
}

// resolve asks for the schema that a feed awaits.
func (s *Source) resolve(f *feed) {
	var err error
	f.resolving = true
	s.requests.start(func(ctx context.Context) { err = f.pending.Resolve(ctx) }, func() {
		switch f.resolving = false; {
		case !f.live():
		case err != nil:
			s.failed(&f.partition.retry, err)
		default:
			f.pending, f.partition.retry = nil, backoff{}
		}
	})
}
