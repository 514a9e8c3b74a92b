package database

import (
	"context"
	"maps"
	"strings"

	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/destinations"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Reconnect changes the options of a connector or a sink, such as its brokers. It leaves
// the progress alone: if the topic there is another, the source stops until it is resumed
// at some offsets, as it does when a topic is made again, and so does the sink.
func (db *DB) Reconnect(ctx context.Context, by Caller, s *stmt.Reconnect) error {
	r := s.Relation
	altered, err := reconnected(r, s)
	if err != nil {
		return err
	}
	notices, err := db.tryOptions(ctx, r, altered)
	if err != nil {
		return err
	}
	err = db.rewire(ctx, by, []*catalog.Relation{r}, func(c *catalog.Catalog) (*catalog.Catalog, error) {
		current := c.Relation(r.ID)
		if current.Suspended != "" && r.Connector != nil {
			return nil, current.ErrSuspended()
		} else if !current.ConnectsLike(r) || by.inputsChanged(c, altered) {
			return nil, ErrOutdated
		}
		altered, err := reconnected(current, s)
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

func reconnected(r *catalog.Relation, s *stmt.Reconnect) (altered *catalog.Relation, err error) {
	same := kafka.SameOption
	if r.Delivery != nil {
		same = strings.EqualFold
		err = sink.CheckChange(s.Options)
	} else {
		err = kafka.CheckChange(s.Options)
	}
	if err != nil {
		return nil, err
	}
	altered = r.Clone()
	with, encoding := altered.Options()
	for name, value := range s.Options {
		maps.DeleteFunc(altered.Credentials, func(old string, _ catalog.Credential) bool { return same(name, old) })
		if _, there := encoding[name]; !there {
			maps.DeleteFunc(with, func(old, _ string) bool { return same(name, old) })
			with[name] = value
		} else if strings.HasPrefix(name, registry.OptionURL) {
			encoding[name] = value
		} else {
			return nil, option.Invalid("option %q cannot be changed", name).WithHint("Of those after ENCODE, only the registry's can.")
		}
	}
	if altered.Credentials == nil {
		altered.Credentials = map[string]catalog.Credential{}
	}
	if maps.Copy(altered.Credentials, s.Credentials); s.MaxBacklog > 0 {
		altered.Delivery.MaxBacklog = s.MaxBacklog
	}
	altered.SQL, err = ddl.WithOptions(r.SQL, s.Written, same)
	return altered, err
}

// tryOptions checks the new options, against the other system if they change how it is reached.
func (db *DB) tryOptions(ctx context.Context, old, r *catalog.Relation) ([]sqlerr.Notice, error) {
	if r.Delivery != nil {
		return nil, destinations.With(db.Budget, db.reveal(r), func(to sink.Destination) error {
			if r.Delivery.Held {
				return nil
			}
			return to.Prepare(ctx)
		})
	}
	c, err := kafka.Open(db.reveal(r), db.Budget, db.options.Logger)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if !kafka.Redials(db.reveal(old), db.reveal(r)) {
		return nil, nil
	}
	v := db.Pin().Within(ctx)
	defer v.Release()
	notices, err := c.Compare(ctx, v.Snapshot)
	if len(notices) > 0 && !v.Paused && !r.Connector.Paused {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot change the connector of %s while it runs", Names(r)).
			WithDetail("%s.", notices[0].Message).WithHint("PAUSE it first, and RESUME it at its new offsets.")
	}
	return notices, err
}
