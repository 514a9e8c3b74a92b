package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// catchUpRetry is the pause after a job meets trouble that may pass.
const catchUpRetry = 500 * time.Millisecond

// job builds one relation, which takes three steps: a commit that starts it, its
// catching up with its inputs, and a commit that makes it readable or puts it in
// the place of the one that it replaces. All its progress is in the store, so after
// a restart a new job takes up the second step.
type job struct {
	db       *DB
	tenure   *tenure
	name     string
	relation *catalog.Relation
	pass     *waits.Pass
	// ctx ends when a DROP or a CANCEL evicts the job, or the tenure ends.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// attended is set while a statement waits, and wants to hear of a stopped source.
	attended bool
}

// verdict is an error that trying again cannot cure.
type verdict struct{ error }

func (v verdict) Unwrap() error { return v.error }

// enter passes the gate. A job locks the relation that it replaces; a new one is
// known to nobody yet.
func (db *DB) enter(ctx context.Context, by Caller, old *catalog.Relation) (*job, error) {
	j := &job{db: db, tenure: db.lead(), name: by.Name}
	j.ctx, j.cancel = context.WithCancelCause(j.tenure.ctx)
	entry := by.entry()
	if old != nil {
		entry = by.entry(old)
		entry.Evicted = func(by string) {
			j.cancel(sqlerr.New(sqlerr.QueryCanceled, "the rebuild of %s was canceled by %s", Names(old), by))
		}
	}
	ctx, stop := j.within(ctx)
	defer stop()
	var err error
	if j.pass, err = db.Gate.Enter(ctx, entry); err != nil {
		j.cancel(nil)
		return nil, timedOut(err)
	}
	return j, nil
}

// within returns a context that also ends with the job's.
func (j *job) within(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(j.ctx, func() { cancel(context.Cause(j.ctx)) })
	return ctx, func() { unlink(); cancel(nil) }
}

func (j *job) leave() {
	j.cancel(nil)
	j.pass.Leave()
}

// build runs a job for r. If old is set r replaces it, and may be nil for a copy of old
// as that is once the job has its lock.
func (db *DB) build(ctx context.Context, by Caller, old, r *catalog.Relation) error {
	if by.Background {
		// Jobs of one name would seem to wait for themselves.
		by.Name = fmt.Sprintf("job %d of %s", db.jobs.Add(1), by.Name)
	}
	j, err := db.enter(ctx, by, old)
	if err != nil {
		return err
	}
	ctx, stop := j.within(ctx)
	defer stop()
	switch err = j.start(ctx, by, old, r); {
	case err == nil && j.relation.Creating && by.Background:
		j.tenure.spawn(j.runUnattended)
		return nil
	case err == nil && j.relation.Creating:
		j.attended = true
		err = j.withdrawAfter(ctx, j.finish(ctx))
	case err != nil && sqlerr.From(err).Code == sqlerr.StatementCompletionUnknown:
		err = j.withdrawAfter(ctx, err)
	}
	j.leave()
	return err
}

func (j *job) start(ctx context.Context, by Caller, old, r *catalog.Relation) error {
	if r == nil {
		v := j.db.Pin()
		by.Bound = v.Catalog
		if v.Release(); by.Bound.Relation(old.ID) == nil {
			return errDropped(old)
		}
		r = by.Bound.Relation(old.ID).Clone()
		r.Suspended, r.Outrun, r.Rows = "", false, 0 // with old's rows it would seem to have taken its place
	}
	if old != nil {
		r.ID, r.Replaces = 0, old.ID
	}
	r.Creating = r.Kind != catalog.Source && (r.Kind != catalog.Table || r.Connector != nil)
	if err := j.db.prepare(ctx, by, r); err != nil {
		return err
	}
	j.relation = r
	return j.db.submit(ctx, j.name, creation(by, r))
}

// takeUpJobs starts a job for each relation that the last run left unfinished.
func (db *DB) takeUpJobs(c *catalog.Catalog) error {
	for _, r := range c.All() {
		if !r.Creating {
			continue
		}
		j, err := db.enter(db.lead().ctx, Caller{Name: "background job for " + Names(r)}, c.Relation(r.Replaces))
		if err != nil {
			return err
		}
		j.relation = r
		j.tenure.spawn(j.runUnattended)
	}
	return nil
}

// AwaitJobs waits until the jobs that are under way have ended, in whatever way.
func (db *DB) AwaitJobs(ctx context.Context, waiter string) error {
	v := db.Pin()
	jobs := v.Catalog.Jobs()
	v.Release()
	for _, r := range jobs {
		wait := db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "job", Object: Names(r), Holders: waits.Fixed(Names(r))})
		err := db.await(ctx, func(v *Version) (bool, error) {
			now := v.Catalog.Relation(r.ID)
			ended := now == nil || !now.Creating || now.Suspended != ""
			if !ended && v.Paused {
				return false, errPaused("wait for " + Names(r))
			}
			return ended, nil
		})
		if db.Waits.End(wait); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) runUnattended() {
	defer j.leave()
	if err := j.withdrawAfter(j.ctx, j.finish(j.ctx)); err != nil && j.tenure.ctx.Err() == nil {
		j.db.options.Logger.Warn("a background job has ended without its result", "relation", Names(j.relation), "cause", err)
	}
}

// withdrawAfter drops the relation if the job has failed. A shutdown is no failure:
// the job goes on after the restart.
func (j *job) withdrawAfter(ctx context.Context, err error) error {
	if err == nil || sqlerr.From(err).Code == sqlerr.AdminShutdown {
		return err
	}
	finished := false
	failure := j.db.submit(j.tenure.ctx, j.name, &request{forced: true, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		r := c.Relation(j.relation.ID)
		if r == nil {
			// The last commit may have been under way when the job was canceled.
			successor := c.Relation(j.relation.Replaces)
			finished = successor != nil && successor.Rows == j.relation.Rows
			return c, dataflow.Change{}, nil
		}
		if finished = !r.Creating; finished {
			return c, dataflow.Change{}, nil
		}
		after, change := without(c, r)
		return after, change, nil
	}})
	switch {
	case failure != nil:
		return fmt.Errorf("%w; %s may remain: %v", err, Names(j.relation), failure) //nolint:errorlint // the first error sets the SQLSTATE
	case finished:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

// finish outlasts brokers that are down, abandoned epochs, a full disk and a pause.
func (j *job) finish(ctx context.Context) (err error) {
	ctx, end := j.trace(ctx)
	defer func() { end(err) }()
	for {
		err := j.db.Telemetry().Step(ctx, "catch up", j.catchUp)
		if err == nil {
			err = j.db.Telemetry().Step(ctx, "complete", j.complete)
		}
		if final := (verdict{}); err == nil || errors.As(err, &final) || errors.As(err, new(*waits.TimeoutError)) {
			return timedOut(err)
		}
		wait := j.db.Waits.Begin(waits.Wait{Waiter: j.name, Kind: "retry", Object: Names(j.relation), Holders: waits.Fixed(err.Error())})
		select {
		case <-time.After(catchUpRetry):
		case <-ctx.Done():
		}
		if j.db.Waits.End(wait); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// alive returns a verdict if there is no point in waiting for the relation.
func (j *job) alive(v *Version, feeds []*feed) error {
	switch r := v.Catalog.Relation(j.relation.ID); {
	case r == nil:
		return verdict{cmp.Or(inputsRun(v.Catalog, j.relation), errDropped(j.relation))}
	case r.Rows != j.relation.Rows:
		return verdict{fmt.Errorf("%s has been rebuilt by another job", Names(r))}
	case r.Suspended != "" && (j.attended || r.Replaces != 0):
		return verdict{r.ErrSuspended()}
	}
	if err := stopped(v, feeds); err != nil && j.attended {
		return verdict{err}
	}
	return nil
}

// catchUp waits until the relation has all that its inputs hold now. Its backfill
// advances one epoch at a time, each under a permit; a wait for Kafka needs none.
func (j *job) catchUp(ctx context.Context) error {
	db, r := j.db, j.relation
	v := db.Pin().Within(ctx)
	feeds := db.feeds(v.Catalog, r)
	err := j.alive(v, feeds)
	if v.Release(); err == nil {
		err = aim(ctx, feeds)
	}
	for filled := false; err == nil && !filled; {
		err = j.await(ctx, feeds, func(v *Version) (_ bool, err error) {
			_, filled, err = operators.BackfillProgress(v.Snapshot, r.Plan)
			return !v.Paused, err
		})
		if err == nil && !filled {
			err = j.pass.Do(ctx, func() error { return db.submit(ctx, j.name, &request{backfill: r.ID}) })
		}
	}
	if err != nil {
		return err
	}
	return j.await(ctx, feeds, func(v *Version) (bool, error) {
		if v.Paused {
			return false, nil
		}
		ok, err := reached(v, feeds)
		if err != nil && j.attended && sqlerr.From(err).Code == sqlerr.ObjectNotInPrerequisiteState {
			err = verdict{err} // a source is paused, or its topic has been replaced
		}
		return ok, err
	})
}

// await is DB.await for the commits in which the relation runs.
func (j *job) await(ctx context.Context, feeds []*feed, test func(*Version) (bool, error)) error {
	db := j.db
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: j.name, Kind: "catch-up", Object: Names(j.relation), Holders: func() []string { return db.describe(feeds) }}))
	return db.await(ctx, func(v *Version) (bool, error) {
		if err := j.alive(v, feeds); err != nil {
			return false, err
		}
		if v.Catalog.Relation(j.relation.ID).Suspended != "" {
			return false, nil
		}
		return test(v)
	})
}

// complete makes the relation readable.
func (j *job) complete(ctx context.Context) error {
	rewires := j.relation.Replaces != 0
	err := j.db.submit(ctx, j.name, &request{rewires: rewires, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		r := c.Relation(j.relation.ID)
		switch {
		case r == nil:
			return nil, dataflow.Change{}, errDropped(j.relation)
		case r.Suspended != "":
			return nil, dataflow.Change{}, r.ErrSuspended()
		}
		r, err := j.db.exempting(r)
		if err != nil {
			return nil, dataflow.Change{}, err
		} else if !rewires {
			ready := *r
			ready.Creating = false
			return c.With(&ready), dataflow.Change{CaughtUp: r.ID}, nil
		}
		columns, err := c.Fit(r)
		if err != nil {
			return nil, dataflow.Change{}, err
		}
		old := c.Relation(r.Replaces)
		return c.Promote(r, columns), dataflow.Change{Switch: &dataflow.Switch{Old: old, Columns: columns, MustOnlyGrow: c.MustOnlyGrow(old)}}, nil
	}})
	if err != nil && sqlerr.From(err).Code == sqlerr.InvalidTableDefinition {
		return verdict{err}
	}
	return err
}

// trace begins the span of a relation's catching up.
func (j *job) trace(ctx context.Context) (_ context.Context, end func(error)) {
	r := j.relation
	ctx, span := j.db.Telemetry().Job(ctx, "backfill")
	return ctx, func(err error) {
		if span.IsRecording() {
			span.SetAttributes(attribute.Stringer("weir.relation", r.FullName()), attribute.Bool("weir.rebuild", r.Replaces != 0))
			v := j.db.Pin().Within(ctx)
			defer v.Release()
			if rows, _, err := operators.BackfillProgress(v.Snapshot, r.Plan); err == nil {
				span.SetAttributes(attribute.Int64("weir.backfilled_rows", rows))
			}
		}
		telemetry.End(span, err)
	}
}
