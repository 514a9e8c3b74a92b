package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/plan"
)

// WrittenID is the id under which a stored row of a table with a time to live
// holds the time of its last write. No column has it.
const WrittenID = 4095

// Upsert is what a table with a primary key does with a written row. The zero
// Upsert lets it replace the row that has its key.
type Upsert struct {
	OnConflict Conflict `json:",omitempty"`
	// Version lists the columns by which a row loses to a stored one that is higher.
	Version []int `json:",omitempty"`
	// Deleted, if set, is the boolean column that asks for a row's deletion.
	Deleted *int `json:",omitempty"`
	// TTL is how long a key lives after its last write, in µs, or 0 for ever.
	TTL int64 `json:",omitempty"`

	// Tombstones holds the versions of deleted keys, if KeepsTombstones.
	Tombstones plan.TableID `json:",omitempty"`
	// Expiries orders the keys by their last write, if there is a TTL, or by their time, if the table Forgets.
	Expiries plan.TableID `json:",omitempty"`
	// Follows is set if the rows come with a Change. Truncations then holds the last upstream TRUNCATE.
	Follows     bool         `json:",omitempty"`
	Truncations plan.TableID `json:",omitempty"`
}

// Conflict is the action of ON CONFLICT.
type Conflict string

// The actions.
const (
	Overwrite       Conflict = ""
	Ignore          Conflict = "ignore"
	UpdateIfNotNull Conflict = "update if not null"
)

// Merge is how a column combines its stored value with a written one.
type Merge string

// The merges. A column without one follows the table's Conflict.
const (
	Increment Merge = "increment"
	Min       Merge = "min"
	Max       Merge = "max"
	Append    Merge = "append"
	Union     Merge = "union"
)

// KeepsTombstones reports whether a deleted key has a version to remember.
func (u *Upsert) KeepsTombstones() bool { return u.Deleted != nil && len(u.Version) > 0 }

// Combines reports whether a stored row can hold values from several writes.
func (r *Relation) Combines() bool {
	return r.Upsert.OnConflict == UpdateIfNotNull || slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Merge != "" })
}

// Keyed reports whether a table has a primary key.
func (r *Relation) Keyed() bool { return !r.Columns[r.Key[0]].Hidden }

// Overwrites reports whether a table stores each inserted row as it is, whatever it held.
func (r *Relation) Overwrites() bool {
	u := r.Upsert
	return !r.Keyed() || u.OnConflict == Overwrite && len(u.Version) == 0 && u.Deleted == nil && !r.Combines()
}

// Role names the part that column i plays in a table's rule, or is empty.
func (r *Relation) Role(i int) string {
	switch {
	case r.Kind == Table && slices.Contains(r.Key, i):
		return "primary key"
	case slices.Contains(r.Upsert.Version, i):
		return "version"
	case r.Upsert.Deleted != nil && *r.Upsert.Deleted == i:
		return "deleted mark"
	case r.Columns[i].Merge != "":
		return "merge by " + string(r.Columns[i].Merge)
	}
	return ""
}

func (u *Upsert) tables(forgets bool) (ids []*plan.TableID) {
	if u.KeepsTombstones() {
		ids = append(ids, &u.Tombstones)
	}
	if u.TTL > 0 || forgets {
		ids = append(ids, &u.Expiries)
	}
	if u.Follows {
		ids = append(ids, &u.Truncations)
	}
	return ids
}
