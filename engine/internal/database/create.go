package database

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Create adds a relation. Unless the caller asks for the background it returns
// once that has caught up with its inputs, and drops it again if it cannot.
func (db *DB) Create(ctx context.Context, by Caller, r *catalog.Relation) error {
	if r.Kind == catalog.View || r.Kind == catalog.Secret {
		return db.submit(ctx, by.Name, creation(by, r))
	}
	return db.build(ctx, by, nil, r)
}

// creation adds a relation to the catalog, and starts its actors if it has any.
func creation(by Caller, r *catalog.Relation) *request {
	return &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		return c, dataflow.Change{Create: r}, admits(c, by, r)
	}}
}

// Fill returns the first rows of a table that is yet to be created, which stage reads from
// the Version that it is given. The caller closes the result.
func (db *DB) Fill(by Caller, table *catalog.Relation, stage func(*Version, *dataflow.Write) error) (*dataflow.Write, error) {
	w, v := dataflow.NewWrite(db.Store.NewTemporary(by.Name).Within(by.Scratch), table, db.Budget.MaxWrittenRow()), db.Pin()
	defer v.Release()
	staged := false
	defer func() {
		if !staged {
			w.Close()
		}
	}()
	err := stage(v, w)
	staged = err == nil
	return w, err
}

// CreateFilled adds a table and its first rows, in one epoch. It asks for those once the table is
// known to be allowed, and releases them when the outcome is.
func (db *DB) CreateFilled(ctx context.Context, by Caller, table *catalog.Relation, fill func() (_ dataflow.Staged, release func(), _ error)) (err error) {
	if err := db.prepare(ctx, by, table); err != nil {
		return err
	}
	r := creation(by, table)
	if r.contents, r.release, err = fill(); err != nil {
		return err
	}
	return db.submit(ctx, by.Name, r)
}

// Refresh computes a view, an index or a sink anew beside its old contents, and
// switches to the result in one epoch. The plan is the one that it has.
func (db *DB) Refresh(ctx context.Context, by Caller, r *catalog.Relation) error {
	for {
		if err := db.build(ctx, by, r, nil); !errors.Is(err, ErrOutdated) {
			return err
		}
	}
}

// Replace is Refresh with a new definition.
func (db *DB) Replace(ctx context.Context, by Caller, old, r *catalog.Relation) error {
	if r.Kind != catalog.View {
		return db.build(ctx, by, old, r)
	}
	return db.alter(ctx, by.entry(old), []*catalog.Relation{old}, &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		if c.Relation(old.ID) != old || by.inputsChanged(c, r) {
			return nil, dataflow.Change{}, ErrOutdated
		}
		after, err := c.Redefine(old, r)
		return after, dataflow.Change{}, err
	}})
}

// Cancel ends the rebuild of r that is under way, and those that wait for it. The old
// contents stay.
func (db *DB) Cancel(ctx context.Context, by Caller, r *catalog.Relation) error {
	if by.Bound.Successor(r) == nil {
		by.Notice(sqlerr.Notice{Message: Names(r) + " is not being rebuilt"})
	}
	entry := by.entry(r)
	entry.Evict = true
	// A job withdraws what it has built before it gives up the lock, unless it cannot.
	return db.alter(ctx, entry, []*catalog.Relation{r}, &request{forced: true, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		if successor := c.Successor(r); successor != nil {
			after, change := without(c, successor)
			return after, change, nil
		}
		return c, dataflow.Change{}, nil
	}})
}

// admits checks that r can join c: its inputs run, and its name or its place is free.
func admits(c *catalog.Catalog, by Caller, r *catalog.Relation) error {
	if err := cmp.Or(inputsRun(c, r), c.CheckSchema(r.Schema)); err != nil {
		return err
	}
	if by.inputsChanged(c, r) {
		return ErrOutdated
	}
	if r.Replaces == 0 {
		if !c.HasRolesOf(r.Rights) {
			return ErrOutdated
		}
		if r.Into != nil {
			if err := cmp.Or(r.CheckInto(c.Relation(r.Into.Table)), c.CheckCycle(r)); err != nil {
				return err
			}
		}
		if other := c.Named(r.FullName()); other != nil {
			return other.ErrExists()
		}
		return nil
	}
	switch old := c.Relation(r.Replaces); {
	case old == nil:
		return errDropped(r)
	case old.FullName() != r.FullName():
		return ErrOutdated
	case c.Successor(old) != nil, old.Creating && old.Suspended == "":
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is still being built", Names(old))
	}
	_, err := c.Fit(r)
	return err
}

// Derive gives a new relation's connector the schemas that it names, and returns their columns.
func (db *DB) Derive(ctx context.Context, r *catalog.Relation) ([]types.Field, error) {
	revealed := db.reveal(r).Connector
	fields, err := kafka.Derive(ctx, revealed)
	r.Connector.Schemas = revealed.Schemas
	return fields, err
}

// prepare does what needs the brokers, before the relation enters any barrier.
func (db *DB) prepare(ctx context.Context, by Caller, r *catalog.Relation) (err error) {
	v := db.Pin().Within(ctx)
	defer v.Release()
	if err := admits(v.Catalog, by, r); err != nil {
		return err
	}
	if v.Paused {
		return errPaused("build " + Names(r))
	}
	if r.Connector != nil {
		revealed := db.reveal(r)
		notices, err := kafka.LoadSchemas(ctx, revealed)
		if err != nil {
			return err
		}
		for _, n := range notices {
			by.Notice(n)
		}
		r.Connector.Schemas = revealed.Connector.Schemas
		r.Connector.Start, err = kafka.Prepare(ctx, revealed)
		return err
	}
	feeds := db.feeds(v.Catalog, r)
	if err := stopped(v, feeds); err != nil {
		return err
	}
	if err := aim(ctx, feeds); err != nil {
		return err
	}
	var losses []sqlerr.Notice
	for _, f := range feeds {
		notices, err := f.connector.Unavailable(v.Snapshot, f.targets)
		if err != nil {
			return err
		}
		losses = append(losses, notices...)
	}
	if len(losses) > 0 && r.Replaces != 0 && !by.AllowLoss {
		return errLoss(r, losses)
	}
	for _, n := range losses {
		by.Notice(n)
	}
	if r.Delivery != nil {
		return db.prepareSink(ctx, r)
	}
	return nil
}

func errLoss(r *catalog.Relation, losses []sqlerr.Notice) error {
	causes := make([]string, len(losses))
	for i, n := range losses {
		causes[i] = n.Message
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "rebuilding %s would lose rows: %s", Names(r), strings.Join(causes, "; ")).
		WithHint("To rebuild it from what Kafka still holds: SET allow_history_loss = on")
}

func stopped(v *Version, feeds []*feed) error {
	for _, f := range feeds {
		if err := f.connector.Stopped(v.Snapshot); err != nil {
			return err
		}
	}
	return nil
}
