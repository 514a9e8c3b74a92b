package aggregate

import (
	"cmp"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// groupTable is a table whose keys begin with the key of a group.
type groupTable struct {
	*storage.Table
	ids         *keymap.Map
	interrupted func() error
	steps       int
}

func (s *site) open(id plan.TableID) groupTable {
	return groupTable{Table: s.env.State.Table(id), ids: s.ids, interrupted: s.env.Err}
}

// start reuses a key for the prefix of a group.
func (t *groupTable) start(reuse storage.Key, group int32) storage.Key {
	return append(reuse[:0], t.ids.Key(group)...).EndGroup()
}

// advance moves a cursor to a key that must be there.
func (t *groupTable) advance(c *storage.Cursor) error {
	if !c.Next() {
		return fatal{cmp.Or(c.Err(), error(codec.ErrCorrupt))}
	}
	if t.steps++; t.steps%batch.MaxRows == 0 {
		if err := t.interrupted(); err != nil {
			return fatal{err}
		}
	}
	return nil
}

// fatal is an error that ends the epoch, where any other from result only fails a value.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }
