package operators

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// EmitDifference emits, within a shard's vnodes, the changes that turn one stored
// relation into another with the same keys:
//
//	out = after - before
//
// Rows have the columns of after. Columns gives the place there of each column of
// before; the others are not compared, and are NULL in a retraction.
func EmitDifference(env Env, before, after *catalog.Relation, columns []int, out Output) error {
	oldFields, newFields := make([]codec.Field, len(after.Columns)), make([]codec.Field, len(after.Columns))
	var unused uint32
	for _, c := range before.Columns {
		unused = max(unused, c.ID+1)
	}
	for i, c := range after.Columns {
		newFields[i] = codec.Field{ID: c.ID, Column: i, Type: c.Type}
		oldFields[i] = codec.Field{ID: unused + uint32(i), Column: i, Type: c.Type}
		if from := slices.Index(columns, i); from >= 0 {
			oldFields[i].ID = before.Columns[from].ID
		}
	}
	d := difference{env: env, columns: columns, oldRows: codec.NewRows(oldFields), newRows: codec.NewRows(newFields), changes: batch.New(after.Types())}
	older, newer := env.State.Table(before.Rows), env.State.Table(after.Rows)
	for v := range env.State.Vnodes().All() {
		if err := d.merge(older.Scan(storage.Key{byte(v)}), newer.Scan(storage.Key{byte(v)}), out); err != nil {
			return err
		}
	}
	return Drain(d.changes, out)
}

type difference struct {
	env              Env
	columns          []int
	oldRows, newRows codec.Rows
	changes          *batch.Batch
}

func (d *difference) merge(older, newer *storage.Cursor, out Output) (err error) {
	hasOld, hasNew := older.Next(), newer.Next()
	for rows := 0; err == nil; rows++ {
		// A cursor that has failed must not pass for one that has ended.
		if err = cmp.Or(older.Err(), newer.Err()); err != nil || !hasOld && !hasNew {
			break
		}
		order := 1
		if !hasNew {
			order = -1
		} else if hasOld {
			order = bytes.Compare(older.Key(), newer.Key())
		}
		switch {
		case order < 0:
			err = d.oldRows.DecodeRow(batch.Delete, older.Value(), d.changes)
			hasOld = older.Next()
		case order > 0:
			err = d.newRows.DecodeRow(batch.Insert, newer.Value(), d.changes)
			hasNew = newer.Next()
		default:
			err = d.update(older.Value(), newer.Value())
			hasOld, hasNew = older.Next(), newer.Next()
		}
		if err == nil && rows%batch.MaxRows == 0 && d.env.Interrupted != nil {
			err = d.env.Interrupted()
		}
		if err == nil {
			err = DrainFull(d.changes, out)
		}
	}
	return err
}

func (d *difference) update(before, after []byte) error {
	b, row := d.changes, d.changes.Len()
	if err := cmp.Or(d.oldRows.DecodeRow(batch.UpdateDelete, before, b), d.newRows.DecodeRow(batch.UpdateInsert, after, b)); err != nil {
		return err
	}
	changed := slices.ContainsFunc(d.columns, func(i int) bool {
		c := b.Columns[i]
		return c.IsNull(row) != c.IsNull(row+1) || !c.IsNull(row) && !bytes.Equal(c.Raw(row), c.Raw(row+1))
	})
	if !changed {
		b.Truncate(row)
	}
	return nil
}
