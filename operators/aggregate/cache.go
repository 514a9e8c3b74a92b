package aggregate

import (
	"errors"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// cache holds groups by number; so do the accumulators.
type cache struct {
	ids    keymap.Map
	groups []group
	// names holds the grouping columns. They are kept beside the key, which does
	// not tell 1.0 from 1.00.
	names   []*batch.Column
	changed []int32
	// before holds the row that downstream has for each changed group.
	before *batch.Batch
	// huge is the size of the largest batch or group that has passed through.
	huge int
}

type group struct {
	rows    int64
	name    int32 // a row of names
	before  int32 // while changed, a row of before, or -1 if downstream has none
	changed bool
	emitted bool // or only stored, if groups are held back
}

// fetchBytes is how much a fetch takes in before it asks the budget.
const fetchBytes = 4 * batch.MaxBytes

// errTooWide ends a fetch that the budget has refused. No group has changed, but
// some have not been read, so the cache must be dropped. A fetch of one group
// never ends so.
var errTooWide = errors.New("the groups do not fit in memory together")

// fetch sets groupOf for a range of rows, and readies their groups for a change.
func (a *Aggregate) fetch(b *batch.Batch, hashes []uint64, from, to int) error {
	known := a.ids.Len()
	for row := from; row < to; row++ {
		a.key = a.keys.Append(a.key.Start(storage.VnodeOf(hashes[row])), b, row)
		a.groupOf[row] = a.number(a.key)
	}
	if !a.complete {
		if err := a.loadFrom(known); err != nil {
			return err
		}
	}
	asked := a.before.Size()
	for _, id := range a.groupOf[from:to] {
		if a.groups[id].changed {
			continue
		}
		if size := a.before.Size(); size-asked > fetchBytes {
			if asked = size; !a.affordable() {
				return errTooWide
			}
		}
		if err := a.touch(id); err != nil {
			return err
		}
	}
	return nil
}

// number returns the number of a group, which starts empty if it is not cached.
func (a *Aggregate) number(key storage.Key) int32 {
	id, added := a.ids.Add(key)
	if added {
		a.groups = append(a.groups, group{})
		a.calls.grow()
	}
	return id
}

// loadFrom reads the groups that are numbered from first on.
func (a *Aggregate) loadFrom(first int) error {
	taken := 0
	a.missing = a.ids.Sorted(a.missing, first)
	for _, e := range a.missing {
		id := int32(e.Ref)
		if taken > fetchBytes {
			if taken = 0; !a.affordable() {
				return errTooWide
			}
		}
		stored, found, err := a.table.Get(a.ids.Key(id))
		if found {
			taken, err = taken+len(stored), a.load(id, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Aggregate) load(id int32, stored []byte) error {
	a.huge = max(a.huge, len(stored))
	a.reader = codec.NewReader(stored)
	in := &a.reader
	g := &a.groups[id]
	g.rows, g.emitted = in.Int(), true
	if !a.global() {
		g.name = int32(a.names[0].Len())
	}
	if err := a.labels.Decode(in.Sized(), a.names); err != nil {
		return err
	}
	a.calls.load(id, in)
	return in.Err()
}

// touch notes that a group is about to change, and the row that downstream has.
func (a *Aggregate) touch(id int32) error {
	g := &a.groups[id]
	if g.changed {
		return nil
	}
	g.changed, g.before = true, -1
	a.changed = append(a.changed, id)
	if !g.emitted || a.op.Once || a.closer != nil {
		return nil
	}
	g.before = int32(a.before.Len())
	return a.appendRow(a.before, batch.UpdateDelete, id)
}

// forgetChanges empties the list of changed groups once they are flushed, and
// lets go of the room that a much larger epoch took.
func (a *Aggregate) forgetChanges() {
	if a.before.Capacity() > fetchBytes+4*a.before.Size() {
		a.changed, a.before = nil, batch.New(a.node.Types())
	}
	a.changed = a.changed[:0]
	a.before.Reset()
}

// affordable brings the budget up to date, and reports whether the cache may stay.
func (a *Aggregate) affordable() bool { return keymap.Keep(a.account, a.size()) }

// inflated reports that much of the cache may be the room that a huge value took.
// Reading the rest again then costs no more than a few such values do.
func (a *Aggregate) inflated() bool { return a.huge > fetchBytes && a.huge > a.size()/16 }

func (a *Aggregate) size() int {
	size := a.ids.Size() + keymap.SliceSize(a.groups) + keymap.SliceSize(a.changed) + a.before.Capacity()
	for _, c := range a.names {
		size += c.Capacity()
	}
	return size + a.calls.size()
}

// evict drops every group. None may be changed.
func (a *Aggregate) evict() {
	if a.ids.Len() > 0 {
		a.clear()
		a.complete = false
	}
	a.account.Set(0)
}

func (a *Aggregate) clear() {
	of := a.node.Types()
	a.cache = cache{names: batch.New(of[:len(a.op.Group)]).Columns, before: batch.New(of)}
	a.calls.clear()
}
