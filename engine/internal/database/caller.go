package database

import (
	"errors"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// Caller is the session behind a statement, and its settings.
type Caller struct {
	// Name is what weir.waits calls it.
	Name   string
	Notice func(sqlerr.Notice)
	// Bound is the catalog that the statement was bound against.
	Bound *catalog.Catalog
	// LockTimeout, if not 0, bounds each wait for a lock or a permit.
	LockTimeout time.Duration
	// Scratch limits what the statement spills.
	Scratch *storage.Quota
	// Background makes a statement that builds a relation return once that has begun.
	Background bool
	// AllowLoss lets a relation be rebuilt from a topic that has lost records.
	AllowLoss bool
}

// ErrOutdated ends a statement, which has had no effect, because the catalog has changed
// under it. It should be bound and run again.
var ErrOutdated = sqlerr.New(sqlerr.SerializationFailure, "a relation changed while the statement was starting")

// Unchanged returns ErrOutdated if a relation of c that a plan scans has been renamed or
// redefined since the statement was bound.
func (by Caller) Unchanged(c *catalog.Catalog, root *plan.Node) error {
	for _, id := range (&catalog.Relation{Plan: root}).Reads() {
		if was, is := by.Bound.Relation(id), c.Relation(id); was != nil && is != nil && !was.Interchangeable(is) {
			return ErrOutdated
		}
	}
	return nil
}

// inputsChanged reports whether anything that a new relation needs, itself or through
// plain views, has been dropped, renamed or redefined since the statement was bound.
func (by Caller) inputsChanged(c *catalog.Catalog, r *catalog.Relation) bool {
	for ids, i := r.Needs(), 0; i < len(ids); i++ {
		was, is := by.Bound.Relation(ids[i]), c.Relation(ids[i])
		if was == nil || is == nil || !was.Interchangeable(is) {
			return true
		}
		if was.Kind == catalog.View {
			ids = append(ids, was.Needs()...)
		}
	}
	return false
}

// entry asks the gate for the locks of some relations.
func (by Caller) entry(relations ...*catalog.Relation) waits.Entry[plan.RelationID] {
	e := waits.Entry[plan.RelationID]{Owner: by.Name, Timeout: by.LockTimeout, Locks: map[plan.RelationID]string{}}
	for _, r := range relations {
		e.Locks[r.ID] = Names(r)
	}
	return e
}

// timedOut gives a wait that lock_timeout ended its SQLSTATE.
func timedOut(err error) error {
	if timeout := (*waits.TimeoutError)(nil); errors.As(err, &timeout) {
		return sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout: %v", timeout)
	}
	return err
}
