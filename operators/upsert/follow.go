package upsert

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// follower is what a table needs to follow another database, whose requests come with a
// catalog.Change.
//
// A TRUNCATE reaches every actor. It deletes all rows but those that have overtaken it
// through other partitions, and then holds off the rows that it has overtaken itself.
//
//	truncations   vnode | nothing     the place of the latest TRUNCATE
type follower struct {
	// change is the column of the Change, and key one that is NULL in a TRUNCATE.
	change, key int
	columns     []catalog.Column
	truncations *storage.Table
	truncated   catalog.Change

	places codec.Rows
	place  []*batch.Column
	at     storage.Key
}

func newFollower(state *storage.Shard, r *catalog.Relation) (*follower, error) {
	f := &follower{key: r.Key[0], columns: r.Columns, truncations: state.Table(r.Upsert.Truncations)}
	f.change = slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Origin == catalog.FromChange })
	c := r.Columns[f.change]
	f.places, f.place = codec.NewRows([]codec.Field{{ID: c.ID, Type: c.Type}}), []*batch.Column{batch.NewColumn(c.Type)}
	stored, _, err := f.truncations.Get(f.at.Start(state.Vnodes().First()))
	f.truncated = slices.Clone(stored)
	return f, err
}

// changeOf returns nil for a row that a statement wrote. f may be nil.
func (f *follower) changeOf(b *batch.Batch, row int) catalog.Change {
	if f == nil || b.Columns[f.change].IsNull(row) {
		return nil
	}
	return b.Columns[f.change].Raw(row)
}

// nextTruncate returns the row of the first TRUNCATE from a row on, or the length of b. f may be nil.
func (f *follower) nextTruncate(b *batch.Batch, from int) int {
	if f != nil && b.Columns[f.key].MayHaveNulls() {
		for row := from; row < b.Len(); row++ {
			if b.Columns[f.key].IsNull(row) {
				return row
			}
		}
	}
	return b.Len()
}

// truncate carries out a TRUNCATE.
func (u *Upsert) truncate(place catalog.Change, out operators.Output) error {
	f := u.follower
	if !f.truncated.Later(place) {
		f.truncated = append(f.truncated[:0], place...)
	}
	for v := range u.env.State.Vnodes().All() {
		if err := f.truncations.Put(f.at.Start(v), f.truncated); err != nil {
			return err
		}
		rows := u.rows.Scan(f.at.Start(v))
		for rows.Next() {
			if err := u.truncateRow(rows.Key(), rows.Value(), place); err != nil {
				return err
			}
			if err := operators.DrainFull(u.changes, out); err != nil {
				return err
			}
		}
		if err := rows.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (u *Upsert) truncateRow(key storage.Key, stored []byte, place catalog.Change) (err error) {
	f, old := u.follower, entry{live: true, row: stored}
	f.place[0].Reset()
	if err = f.places.Decode(stored, f.place); err != nil || catalog.Change(f.place[0].Raw(0)).Overtakes(place) {
		return err
	}
	if u.expiry != nil {
		if old.written, err = u.expiry.readStamp(stored); err != nil {
			return err
		}
	}
	return u.remove(key, old)
}

// unfilled reports a row that lacks values and has no stored row to take them from. It is
// kept with NULLs, if its columns allow.
func (u *Upsert) unfilled(change catalog.Change) (kept bool, _ error) {
	name, outcome := "", "it is NULL"
	kept = true
	for i, c := range u.follower.columns {
		if change.Lacks(i) && kept {
			if name, kept = c.Name, !c.NotNull; !kept {
				outcome = "the row was dropped"
			}
		}
	}
	return kept, u.env.Fail(batch.Insert, sqlerr.New(sqlerr.DataException,
		"column %q was sent as unchanged for a key that has no row, so %s; REPLICA IDENTITY FULL upstream sends every value", name, outcome))
}
