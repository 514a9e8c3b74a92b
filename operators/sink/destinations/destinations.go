// Package destinations lists the kinds of place that a sink can write to.
// It is not part of weir's public API.
package destinations

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/filesink"
	"github.com/weirdb/weir/operators/sink/kafkasink"
	"github.com/weirdb/weir/operators/sink/pgsink"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

var byConnector = map[string]sink.Opener{
	"fs":       filesink.OpenDirectory,
	"jdbc":     pgsink.OpenJDBC,
	"kafka":    kafkasink.Open,
	"postgres": pgsink.Open,
	"s3":       filesink.OpenBucket,
}

// Open is the sink.Opener of every connector.
func Open(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	open := byConnector[r.Delivery.Connector]
	if open == nil {
		return nil, sqlerr.Unsupported("connector %.63q for a sink", r.Delivery.Connector).
			WithHint("The connectors are blackhole, %s.", strings.Join(slices.Sorted(maps.Keys(byConnector)), ", "))
	}
	return open(r, account)
}

// With lends use a sink's destination.
func With(b *budget.Budget, r *catalog.Relation, use func(sink.Destination) error) error {
	account := b.Open(budget.Flight, r.Name)
	defer account.Close()
	to, err := Open(r, account)
	if err != nil {
		return err
	}
	defer to.Close()
	return use(to)
}
