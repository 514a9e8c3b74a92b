package database

import (
	"context"
	"maps"

	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Reconnect changes the options of a connector, such as its brokers. It leaves the
// offsets alone: if the topic there is another, the source stops until it is resumed
// at some, as it does when a topic is made again.
func (db *DB) Reconnect(ctx context.Context, by Caller, r *catalog.Relation, changes map[string]string) error {
	altered, err := reconnected(r, changes)
	if err != nil {
		return err
	}
	notices, err := db.tryConnector(ctx, altered)
	if err != nil {
		return err
	}
	err = db.rewire(ctx, by, []*catalog.Relation{r}, func(c *catalog.Catalog) (*catalog.Catalog, error) {
		current := c.Relation(r.ID)
		if current.Suspended != "" {
			return nil, current.ErrSuspended()
		} else if !maps.Equal(current.Connector.Options, r.Connector.Options) {
			return nil, sqlerr.New(sqlerr.SerializationFailure, "the connector of %s has been changed meanwhile", Names(current))
		}
		altered, err := reconnected(current, changes)
		if err != nil {
			return nil, err
		}
		return c.With(altered), nil
	})
	if err != nil {
		return err
	}
	for _, n := range notices {
		by.Notice(n)
	}
	return nil
}

func reconnected(r *catalog.Relation, changes map[string]string) (altered *catalog.Relation, err error) {
	altered = r.Clone()
	if altered.Connector.Options, err = kafka.Amend(r.Connector.Options, changes); err != nil {
		return nil, err
	}
	altered.SQL, err = parser.WithOptions(r.SQL, r.Connector.Options, altered.Connector.Options)
	return altered, err
}

func (db *DB) tryConnector(ctx context.Context, r *catalog.Relation) ([]sqlerr.Notice, error) {
	v := db.Pin()
	defer v.Release()
	if !v.Paused {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot change the connector of %s while the database runs", Names(r)).
			WithHint("Run PAUSE first, and RESUME once the source has its new offsets.")
	}
	c, err := kafka.Open(r, db.Budget, db.options.Logger)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Compare(ctx, v.Snapshot)
}
