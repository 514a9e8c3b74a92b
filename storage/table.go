package storage

import (
	"fmt"
	"math"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

// smallestSpill keeps a full pool from turning every write into a run.
const smallestSpill = 16 << 10

// Shard is the state of one actor: its vnodes' part of each table that it
// opens. A shard and its tables belong to one goroutine.
type Shard struct {
	store     *Store
	owner     string
	vnodes    Vnodes
	temporary bool
	under     *Snapshot // what a temporary shard's tables start as, if anything
	tables    []*Table
	quota     *Quota
	reads     int64
}

// NewShard returns a shard of the given vnodes. The owner names it in the budget.
func (s *Store) NewShard(owner string, vnodes Vnodes) *Shard {
	return &Shard{store: s, owner: owner, vnodes: vnodes}
}

// NewTemporary returns a shard whose tables start empty, whatever their ids,
// spill like any other, and vanish when it is closed.
func (s *Store) NewTemporary(owner string) *Shard {
	return &Shard{store: s, owner: owner, vnodes: AllVnodes, temporary: true}
}

// Temporary returns a temporary shard that has this one's owner and quota.
func (s *Shard) Temporary() *Shard { return s.store.NewTemporary(s.owner).Within(s.quota) }

// Over lays a temporary shard over a snapshot, whose keys then show wherever the shard
// has not written. The caller keeps the snapshot until the next call, which may give nil.
func (s *Shard) Over(snapshot *Snapshot) *Shard {
	for _, t := range s.tables {
		t.closeReaders()
	}
	s.under = snapshot
	return s
}

// Scan is Snapshot.Scan for a shard that lies over one.
func (s *Shard) Scan(id plan.TableID, prefix Key) (*Cursor, error) {
	for _, t := range s.tables {
		if t.id == id {
			return (&Cursor{table: t}).Seek(prefix, prefix), nil
		}
	}
	return s.under.Scan(id, prefix)
}

// Vnodes returns the vnodes whose keys the shard may read and write.
func (s *Shard) Vnodes() Vnodes { return s.vnodes }

// Reads returns how many keys the shard's tables have read: one for each Get, and
// one for each step of a scan, those over uncommitted deletes included.
func (s *Shard) Reads() int64 { return s.reads }

// Account opens an account in the name of the shard's owner.
func (s *Shard) Account(p budget.Pool) *budget.Account { return s.store.budget.Open(p, s.owner) }

// Table opens a table. Each of its keys has one writer at a time.
func (s *Shard) Table(id plan.TableID) *Table {
	t := &Table{shard: s, id: id, version: 1}
	t.cursor.table = t
	s.tables = append(s.tables, t)
	return t
}

// opened returns a table, which it opens unless the shard has.
func (s *Shard) opened(id plan.TableID) *Table {
	for _, t := range s.tables {
		if t.id == id {
			return t
		}
	}
	return s.Table(id)
}

// ScanSealed reads a table that another actor writes, as it stood at the end of
// epoch e, within this shard's vnodes. The writer must have sealed e, and this
// shard must not have: that is what keeps later epochs out of the durable store.
func (s *Shard) ScanSealed(id plan.TableID, e barrier.Epoch) (*Cursor, error) {
	c := &Cursor{}
	if err := s.store.addSealed(&c.stack, id, s.vnodes, e); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Seal ends epoch e. What the tables took since the last seal becomes read-only
// and waits for the commit of e.
func (s *Shard) Seal(e barrier.Epoch) {
	var sealed []*segment
	for _, t := range s.tables {
		t.closeReaders()
		if seg := t.mutable; seg != nil {
			if c := t.ceilings; c != nil {
				c.settled = c.written
			}
			seg.arena.seal()
			seg.charge()
			seg.epoch, t.mutable = e, nil
			sealed = append(sealed, seg)
		}
	}
	s.store.publish(sealed)
}

// Close discards what is not sealed.
func (s *Shard) Close() {
	for _, t := range s.tables {
		t.closeReaders()
		if t.mutable != nil {
			_ = s.quota.take(-t.mutable.spilled.bytes)
			t.mutable.release()
			t.mutable = nil
		}
	}
	s.tables = nil
}

// relieve spills the shard's largest arena, so that runs are long even when the
// write that was refused went to a small table.
func (s *Shard) relieve() error {
	var largest *Table
	size := smallestSpill
	for _, t := range s.tables {
		if t.mutable != nil && t.mutable.charged >= size {
			largest, size = t, t.mutable.charged
		}
	}
	if largest == nil {
		return nil
	}
	return largest.spill()
}

// Table is an ordered map that reads its own writes, wherever they have got to:
// the mutable segment, a sealed one, or the durable store.
type Table struct {
	shard   *Shard
	id      plan.TableID
	mutable *segment // nil until the first write of an epoch
	// version changes with the set of layers. A reader that was opened at
	// another version opens itself again.
	version int

	points        stack
	pointsVersion int
	cursor        Cursor
	sweeper       *Sweeper // nil unless the table has one
	// ceilings is nil until an epoch has had many seeks.
	ceilings *ceilings
	seeks    int
}

// Put sets key to value, and copies both.
func (t *Table) Put(key Key, value []byte) error { return t.write(key, value, false) }

// Delete removes key, if it is there.
func (t *Table) Delete(key Key) error { return t.write(key, nil, true) }

func (t *Table) write(key Key, value []byte, deleted bool) error {
	shard := t.shard
	if !shard.vnodes.Has(key.Vnode()) {
		panic(fmt.Sprintf("storage: %s wrote to vnode %d of table %d, which is not its own", shard.owner, key.Vnode(), t.id))
	}
	if size, limit := len(key)+len(value), shard.store.maxRow; size > limit {
		return ErrRowTooLarge(shard.owner, size, limit)
	}
	if t.mutable == nil {
		t.mutable = &segment{store: shard.store, table: t.id, vnodes: shard.vnodes, arena: &arena{}, account: shard.Account(budget.Segments)}
		t.mutable.refs.Store(1)
		t.version++
	}
	if t.sweeper != nil && !deleted {
		t.sweeper.occupied[key.Vnode()].add(key[1])
	}
	if t.ceilings != nil {
		t.ceilings.raise(key)
	}
	t.mutable.arena.write(key, value, deleted)
	if !t.mutable.charge() {
		return shard.relieve()
	}
	if limit := shard.store.spillThreshold; limit > 0 && t.mutable.arena.logged > limit {
		return t.spill()
	}
	return nil
}

// ErrRowTooLarge refuses a row that the budget has no room for.
func ErrRowTooLarge(owner string, size, limit int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of %q takes %d bytes, and the most is %d", owner, size, limit).
		WithHint("The limit grows with --memory.")
}

func (t *Table) spill() error {
	t.version++
	t.points.dropArenas()
	t.cursor.stack.dropArenas()
	if err := t.shard.quota.take(t.mutable.arena.logged); err != nil {
		return err
	}
	if err := t.mutable.spill(); err != nil {
		return fmt.Errorf("spilling the state of %s: %w", t.shard.owner, err)
	}
	return nil
}

// Get returns the value of key. It is valid until the table's next Get or the seal.
func (t *Table) Get(key Key) (value []byte, found bool, err error) {
	t.shard.reads++
	if t.pointsVersion != t.version {
		if err := t.open(&t.points); err != nil {
			return nil, false, err
		}
		t.pointsVersion = t.version
	}
	depth, err := t.depth(&t.points, key)
	if err != nil {
		return nil, false, err
	}
	return t.points.get(key, depth)
}

// Scan starts to read the keys that begin with prefix, in order. A table has one
// cursor, which the next Scan reuses and the seal ends; it needs no Close. The
// table may be written meanwhile: a key ahead of the cursor then shows either
// its old state or its new.
func (t *Table) Scan(prefix Key) *Cursor { return t.cursor.Seek(prefix, prefix) }

// ScanFrom is Scan, starting at the first key at or after from.
func (t *Table) ScanFrom(prefix, from Key) *Cursor { return t.cursor.Seek(prefix, from) }

// Empty reports whether the table has no key in the shard's vnodes.
func (t *Table) Empty() (bool, error) {
	for v := range t.shard.vnodes.All() {
		if c := t.Scan(Key{byte(v)}); c.Next() || c.Err() != nil {
			return false, c.Err()
		}
	}
	return true, nil
}

func (t *Table) open(s *stack) error {
	s.close()
	if t.mutable != nil {
		if err := s.addSegment(t.mutable.acquire()); err != nil {
			return err
		}
		s.mutable = len(s.layers)
	}
	if under := t.shard.under; under != nil {
		return s.addSnapshot(under, t.id)
	}
	if t.shard.temporary {
		return nil
	}
	return t.shard.store.addSealed(s, t.id, t.shard.vnodes, math.MaxUint64)
}

// closeReaders lets go of iterators and segments at the end of an epoch, so
// that an idle table pins nothing.
func (t *Table) closeReaders() {
	t.version, t.seeks = t.version+1, 0
	t.points.close()
	t.cursor.Close()
}
