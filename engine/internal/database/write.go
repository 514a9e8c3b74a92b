package database

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// Transaction is writes that commit in one epoch or not at all. It belongs to one
// goroutine, and ends with Commit or Rollback.
//
// A write that depends on its table's rows holds the table exclusively, from before
// its Version to after the commit, so no other change falls in between and is lost.
// Blind inserts share the table, and only while they commit. So they hold up nobody
// while their client is slow, and no lock is ever upgraded.
type Transaction struct {
	db     *DB
	writes []*dataflow.Write
	// arbiter is set from the first lock on, and has one for each of locks.
	arbiter Arbiter
	locks   []plan.RelationID
}

// Begin returns an empty Transaction.
func (db *DB) Begin() *Transaction { return &Transaction{db: db} }

// Write has stage add one statement's changes to a table, from the Version that it is
// given. If that fails halfway, the caller must Undo or Rollback.
func (t *Transaction) Write(ctx context.Context, by Caller, table *catalog.Relation, blind bool, stage func(*Version, *dataflow.Write) error) error {
	if !blind {
		if err := t.lock(ctx, by, table, waits.Exclusive); err != nil {
			return err
		}
	}
	v := t.db.Pin()
	defer v.Release()
	if err := writable(v.State, table); err != nil {
		return err
	}
	w := t.writeOf(table.ID)
	if w != nil && w.Empty() && !dataflow.Fits(w, table) {
		t.forget(func(other *dataflow.Write) bool { return other == w })
		w = nil
	}
	if w == nil {
		w = dataflow.NewWrite(t.db.Store.NewTemporary(by.Name).Within(by.Scratch), table, t.db.Budget.MaxWrittenRow())
		t.writes = append(t.writes, w)
	}
	switch {
	case !dataflow.Fits(w, table):
		return errAltered(table)
	case !dataflow.Fits(w, v.Catalog.Relation(table.ID)):
		return ErrOutdated
	}
	w.Mark()
	return stage(v, w)
}

func errAltered(table *catalog.Relation) error {
	return sqlerr.New(sqlerr.SerializationFailure, "%s was altered after the transaction had written to it", Names(table)).
		WithHint("Run the transaction again. One that alters a table must do so before it writes to it.")
}

func (t *Transaction) writeOf(table plan.RelationID) *dataflow.Write {
	if i := slices.IndexFunc(t.writes, func(w *dataflow.Write) bool { return w.Table.ID == table }); i >= 0 {
		return t.writes[i]
	}
	return nil
}

func (t *Transaction) lock(ctx context.Context, by Caller, r *catalog.Relation, mode waits.Mode) error {
	switch {
	case slices.Contains(t.locks, r.ID):
		return nil
	case t.arbiter != nil:
	case t.db.cluster != nil:
		t.arbiter = t.db.cluster.Arbiter()
	default:
		t.arbiter = t.db.NewArbiter()
	}
	err := t.arbiter.Lock(ctx, by, r, mode)
	if err == nil {
		t.locks = append(t.locks, r.ID)
	}
	return err
}

// Staged returns those of the relations that a plan scans to which changes are staged.
func (t *Transaction) Staged(root *plan.Node) []plan.RelationID {
	return slices.DeleteFunc((&catalog.Relation{Plan: root}).Reads(), func(id plan.RelationID) bool {
		w := t.writeOf(id)
		return w == nil || w.Empty()
	})
}

// Read lends read the rows of each Staged table, as they would be if the transaction
// committed on top of v.
func (t *Transaction) Read(ctx context.Context, v *Version, root *plan.Node, read func(map[plan.RelationID]storage.Reader) error) error {
	drafts := map[plan.RelationID]storage.Reader{}
	for _, id := range t.Staged(root) {
		w := t.writeOf(id)
		if now := v.Catalog.Relation(id); now != nil && !dataflow.Fits(w, now) {
			return errAltered(now)
		}
		if w.Table.EventTime != nil {
			return sqlerr.Unsupported("reading %s, which has a watermark, after writing to it in the same transaction", Names(w.Table)).
				WithHint("Which rows are late is decided when they commit. Read the table after COMMIT.")
		}
		draft, err := w.Draft(ctx, v.Snapshot.Within(ctx), v.Now)
		if err != nil {
			return err
		}
		defer draft.Over(nil)
		drafts[id] = draft
	}
	return read(drafts)
}

// Mark is a point in a Transaction. The zero Mark is its start.
type Mark struct {
	positions map[*dataflow.Write]int64
	locks     int
}

// Mark returns the present point.
func (t *Transaction) Mark() Mark {
	m := Mark{positions: map[*dataflow.Write]int64{}, locks: len(t.locks)}
	for _, w := range t.writes {
		m.positions[w] = w.Mark()
	}
	return m
}

// Undo gives up the changes and the locks that came after m.
func (t *Transaction) Undo(m Mark) {
	for _, w := range t.writes {
		w.Undo(m.positions[w])
	}
	t.forget((*dataflow.Write).Empty)
	if t.locks = t.locks[:m.locks]; t.arbiter != nil {
		t.arbiter.Unlock(m.locks)
	}
	if m.locks == 0 {
		t.arbiter = nil
	}
}

// ForgetDropped gives up the changes to the tables that have gone since an earlier
// catalog. It follows the transaction's own DROP. Another's fails the commit.
func (t *Transaction) ForgetDropped(before *catalog.Catalog) {
	v := t.db.Pin()
	defer v.Release()
	t.forget(func(w *dataflow.Write) bool {
		return before.Relation(w.Table.ID) != nil && v.Catalog.Relation(w.Table.ID) == nil
	})
}

func (t *Transaction) forget(which func(*dataflow.Write) bool) {
	t.writes = slices.DeleteFunc(t.writes, func(w *dataflow.Write) bool {
		gone := which(w)
		if gone {
			w.Close()
		}
		return gone
	})
}

// Rollback ends the transaction without effect.
func (t *Transaction) Rollback() { t.Undo(Mark{}) }

// Commit ends the transaction, and returns nil once its changes are durable and visible.
func (t *Transaction) Commit(ctx context.Context, by Caller) error {
	t.forget((*dataflow.Write).Empty)
	writes := slices.Clone(t.writes)
	slices.SortFunc(writes, func(a, b *dataflow.Write) int { return cmp.Compare(a.Table.ID, b.Table.ID) })
	for _, w := range writes {
		w.DropDraft()
		if err := t.lock(ctx, by, w.Table, waits.Shared); err != nil {
			t.Rollback()
			return err
		}
	}
	if len(writes) == 0 {
		t.Rollback()
		return nil
	}
	// The request may outlive its caller's patience, so it takes over all that is held.
	arbiter, staged := t.arbiter, make([]dataflow.Staged, len(writes))
	for i, w := range writes {
		staged[i] = w
	}
	*t = Transaction{db: t.db}
	return arbiter.Commit(ctx, by, staged, func() {
		for _, w := range writes {
			w.Close()
		}
	})
}
