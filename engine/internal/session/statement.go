package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// statement is bound anew each time that it runs, with its parameters as
// constants, so it always agrees with the catalog. Only a lookup is spared that.
type statement struct {
	*session
	*source
}

type source struct {
	text text
	// parsed is nil once the statement is prepared: see tree.
	parsed *parser.Statement
	told   description
}

// description has the columns that the client was told to expect, if it has asked.
type description struct {
	asked  bool
	fields []types.Field
}

func (s *session) newStatement(t text, parsed *parser.Statement) statement {
	return statement{s, &source{text: t, parsed: parsed}}
}

func (s statement) context(ctx context.Context, v *database.Version, rights *catalog.Catalog, params []types.Value) binder.Context {
	view := s.view(v.Catalog)
	return binder.Context{
		Catalog: v.Catalog, Latest: rights, System: systemRelation, SystemFunctions: view.Functions, Temporary: s.temporary, Now: v.Now,
		User: s.user, Database: Database, Version: versionBanner, SearchPath: view.SearchPath,
		Params: params, Prepared: s.prepared, Show: s.setting, Phases: s.phases(), Notice: s.noticeOfBinding, Setting: expr.Setting{Zone: s.Zone(), Statement: ctx},
		Derive: func(r *catalog.Relation) ([]types.Field, error) { return s.db.Derive(ctx, r) },
		Seal:   s.db.Keys.Seal, LocalKey: !s.db.Keys.Supplied,
	}
}

// Describe implements pgwire.Statement.
func (s statement) Describe(ctx context.Context, declared []types.Type) ([]types.Type, []types.Field, error) {
	if err := s.confirm(ctx); err != nil {
		return nil, nil, err
	}
	v := s.pin()
	defer v.Release()
	params, bound, err := s.describe(ctx, v, declared)
	if err := cmp.Or(s.checkFailed(bound), err); err != nil {
		return nil, nil, err
	}
	s.told = description{true, s.fieldsOf(bound)}
	shown, err := s.show(v.Catalog, bound)
	if shown == nil {
		return params, s.told.fields, err
	}
	return params, shown.fields, nil
}

// fieldsOf returns the columns of any statement but those that show answers.
func (s *session) fieldsOf(bound stmt.Statement) []types.Field {
	switch b := bound.(type) {
	case *stmt.Backup:
		return backupFields
	case *stmt.Analyze:
		return planListing(nil).fields
	case *stmt.Fetch:
		if !b.Move {
			return s.Cursor(b.Name)
		}
	}
	return stmt.Fields(bound)
}

// checkFields refuses a statement whose rows the client could not read, before it writes or moves a cursor.
func (s statement) checkFields(bound stmt.Statement) error {
	if fields := s.fieldsOf(bound); s.told.asked && fields != nil && !slices.Equal(fields, s.told.fields) {
		return pgwire.ErrResultChanged
	}
	return nil
}

func (s statement) describe(ctx context.Context, v *database.Version, declared []types.Type) ([]types.Type, stmt.Statement, error) {
	rights, err := s.identify(v)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := s.tree()
	if err != nil {
		return nil, nil, err
	}
	return binder.Describe(parsed, s.context(ctx, v, rights, nil), declared)
}

func (s statement) execute(ctx context.Context, params []types.Value) (pgwire.Result, error) {
	s.scratch = &storage.Quota{Limit: s.amount(tempFileLimit, sizes)}
	defer func() { s.bound = nil }()
	for began := time.Now(); ; {
		result, err := s.attempt(ctx, params, began)
		if !errors.Is(err, database.ErrOutdated) {
			return result, err
		}
		if s.block != nil && s.block.snapshot != nil {
			return nil, sqlerr.New(sqlerr.SerializationFailure, "the snapshot of the transaction is older than max_staleness").
				WithHint("Run the transaction again.")
		}
	}
}

// once is for work that cannot be tried again: it keeps Execute from doing so.
func once(err error) error {
	if errors.Is(err, database.ErrOutdated) {
		return sqlerr.New(sqlerr.SerializationFailure, "a table was altered before the writes to it could commit").
			WithHint("None of the writes took effect. A transaction that alters a table must do so before it writes to it.")
	}
	return err
}

func (s statement) attempt(ctx context.Context, params []types.Value, began time.Time) (pgwire.Result, error) {
	if err := s.confirm(ctx); err != nil {
		return nil, err
	}
	result, bound, err := s.read(ctx, params, began)
	if result != nil || err != nil {
		return result, err
	} else if s.cluster() != nil && forLeader(bound) {
		return s.delegate(ctx, bound, params)
	}
	switch b := bound.(type) {
	case *stmt.Write:
		return s.writeReturning(ctx, b)
	case *stmt.Truncate:
		return done("TRUNCATE TABLE"), s.truncate(ctx, b)
	case *stmt.Copy:
		if b.In == nil {
			return s.copyReturning(ctx, b)
		}
		return s.copyIn(ctx, b)
	case *stmt.Fetch:
		return s.fetch(ctx, b)
	case *stmt.Subscribe:
		return s.watch(ctx, b.Create)
	case *stmt.Drain:
		return done("ALTER NODE"), s.drain(ctx, b)
	case *stmt.Backup:
		return s.backup(ctx, b)
	case *stmt.Analyze:
		return s.analyze(ctx, b)
	}
	tag, err := s.control(ctx, bound)
	if tag == "" {
		err = s.define(bound, func() (err error) {
			tag, err = s.command(ctx, bound)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return done(tag), nil
}

// read binds the statement, and starts it if it only reads. Any other is left
// to run without holding a snapshot, since it may take long.
func (s statement) read(ctx context.Context, params []types.Value, began time.Time) (pgwire.Result, stmt.Statement, error) {
	v := s.pin()
	defer v.Release()
	if result, err := s.lookUp(ctx, v, params); result != nil || err != nil {
		return result, nil, err
	}
	rights, err := s.identify(v)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := s.tree()
	if err != nil {
		return nil, nil, err
	}
	s.bound = v.Catalog
	bound, err := binder.Bind(parsed, s.context(ctx, v, rights, params))
	if err = cmp.Or(s.checkFailed(bound), err, s.checkFields(bound)); err == nil {
		err = s.checkFresh(ctx, v, bound, began)
	}
	if err != nil {
		return nil, nil, err
	}
	if stmt.Plan(bound) != nil {
		s.noteQuery(v)
	}
	switch b := bound.(type) {
	case *stmt.Query:
		s.remember(v.Catalog, b, params)
		result, err := s.query(ctx, v, b)
		return result, nil, err
	case *stmt.Declare:
		return done("DECLARE CURSOR"), nil, s.declare(ctx, v, b)
	case *stmt.Subscribe:
		if b.Create == nil {
			return done("DECLARE CURSOR"), nil, s.subscribe(ctx, v, b)
		}
	case *stmt.Copy:
		if q, ok := b.Out.(*stmt.Query); ok {
			result, err := s.copyOut(ctx, b, func() (pgwire.Result, error) { return s.query(ctx, v, q) })
			return result, nil, err
		}
	}
	shown, err := s.show(v.Catalog, bound)
	if shown == nil {
		return nil, bound, err
	}
	return newRows(shown.tag, shown.fields, func() {}, shown.emit), nil, nil
}

// query starts a query. One that reads the transaction's own writes runs to its end
// at once, since those may change before the client has taken all the rows. So does one
// that reads a topic, which a slow client must not hold up.
func (s *session) query(ctx context.Context, v *database.Version, q *stmt.Query) (pgwire.Result, error) {
	if err := s.setAll(q.Sets); err != nil {
		return nil, err
	}
	if s.block != nil && len(s.block.writes.Staged(q.Plan)) > 0 || query.ReadsTopics(q.Plan) {
		spool, err := s.spool(q.Fields, func(out operators.Output) error { return s.run(ctx, v, q.Plan, out) })
		if err != nil {
			return nil, err
		}
		return wholeSpool("SELECT", q.Fields, spool), nil
	}
	v.Snapshot.Acquire()
	in := s.inputs(ctx, v)
	return newRows("SELECT", q.Fields, v.Release, func(out operators.Output) error { return query.Run(ctx, in, q.Plan, out) }), nil
}

// run runs a plan to its end, over v and the writes of the transaction.
func (s *session) run(ctx context.Context, v *database.Version, root *plan.Node, out operators.Output) error {
	in := s.inputs(ctx, v)
	if s.block == nil {
		return query.Run(ctx, in, root, out)
	}
	return s.block.writes.Read(ctx, v, root, func(drafts map[plan.RelationID]storage.Reader) error {
		in.Drafts = drafts
		return query.Run(ctx, in, root, out)
	})
}

func (s *session) inputs(ctx context.Context, v *database.Version) query.Inputs {
	return query.Inputs{
		By: &s.applicant, LockTimeout: time.Duration(s.amount(lockTimeout, durations)),
		Store: s.db.Store, Scratch: s.scratch, Catalog: v.Catalog, Snapshot: v.Snapshot.Within(ctx), RowsRead: &s.db.RowsRead,
		System: s.scanSystem(ctx, v),
		Topic: func(source *catalog.Relation, env operators.Env, columns []int, out operators.Output) error {
			env.Now = func() int64 { return v.Now }
			leftOut, err := s.db.Peek(ctx, s.name, source, env, columns, out)
			if leftOut != nil {
				s.notice(*leftOut)
			}
			return err
		},
	}
}

func (s *session) caller() database.Caller {
	return database.Caller{
		Name: s.name, Notice: s.notice, Scratch: s.scratch, Bound: s.bound,
		LockTimeout: time.Duration(s.amount(lockTimeout, durations)),
		Background:  s.values[backgroundDDL] == "on",
		AllowLoss:   s.values[allowHistoryLoss] == "on",
	}
}

// control runs a statement that changes nothing but the session. For any other it returns no tag.
func (s *session) control(ctx context.Context, bound stmt.Statement) (tag string, err error) {
	switch b := bound.(type) {
	case *stmt.Transaction:
		return s.transaction(ctx, b)
	case *stmt.Flush:
		if b.Sources {
			return "FLUSH", s.db.FlushSources(ctx, s.name)
		}
		if b.Sinks {
			return "FLUSH", s.db.FlushSinks(ctx, s.name)
		}
		return "FLUSH", s.db.Flush(ctx, s.name)
	case *stmt.Wait:
		return "WAIT", s.db.AwaitJobs(ctx, s.name)
	case *stmt.Set:
		return "SET", s.configure(b.Name, b.Local, func() error { return s.set(b.Name, b.Value) })
	case *stmt.Reset:
		return "RESET", s.configure(b.Name, b.Local, func() error { return s.reset(b.Name) })
	case *stmt.CloseCursor:
		return s.closeCursor(b.Name)
	case *stmt.Prepare:
		return "PREPARE", s.prepare(ctx, b)
	case *stmt.Deallocate:
		if b.Name == "" {
			return "DEALLOCATE ALL", s.client.Deallocate("")
		}
		return "DEALLOCATE", s.client.Deallocate(b.Name)
	case *stmt.Needless:
		s.noticef("%s has no effect in weir", b.Tag)
		return b.Tag, nil
	case *stmt.Discard:
		return "DISCARD ALL", s.discard(ctx)
	}
	return "", nil
}

func (s *session) discard(ctx context.Context) error {
	if s.block != nil {
		return sqlerr.New(sqlerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	s.closeCursors(everyCursor)
	s.restore(s.initial)
	s.restoreLoose(s.initial)
	return cmp.Or(s.client.Deallocate(""), s.dropTemporary(ctx))
}

// command runs a statement that changes the catalog or how the database runs, and returns its tag.
func (s *session) command(ctx context.Context, bound stmt.Statement) (tag string, err error) {
	switch b := bound.(type) {
	case *stmt.Create:
		if b.Replaces != nil {
			return s.replace(ctx, b)
		}
		return "CREATE " + strings.ToUpper(string(b.Relation.Kind)), s.create(ctx, b)
	case *stmt.CreateFilled:
		return s.createFilled(ctx, b)
	case *stmt.Amend:
		return b.Tag, s.db.Amend(ctx, s.caller(), b)
	case *stmt.DropSchemas:
		return "DROP SCHEMA", s.cascaded(s.db.DropSchemas(ctx, s.caller(), b.Names, b.Cascade))
	case *stmt.Drop:
		return "DROP " + strings.ToUpper(string(b.Kind)), s.drop(ctx, b)
	case *stmt.Rebuild:
		return b.Tag, s.rebuild(ctx, b)
	case *stmt.Cancel:
		return alterTag(b.Relation.Kind), s.db.Cancel(ctx, s.caller(), b.Relation)
	case *stmt.Rename:
		return alterTag(b.Kind), s.db.Rename(ctx, s.caller(), b.Relations, b.Names)
	case *stmt.Resume:
		return alterTag(b.Relation.Kind), s.db.Resume(ctx, s.caller(), b)
	case *stmt.TakeOver:
		return "ALTER SINK", s.db.TakeOver(ctx, s.caller(), b.Sink)
	case *stmt.Revive:
		return alterTag(b.Relation.Kind), s.db.Revive(ctx, s.caller(), b.Relation)
	case *stmt.CreateFunction:
		return "CREATE FUNCTION", s.db.CreateFunction(ctx, s.caller(), b.Function, b.Replace)
	case *stmt.DropFunctions:
		return "DROP FUNCTION", s.db.DropFunctions(ctx, s.caller(), b.Functions)
	case *stmt.Pause:
		if b.Resume {
			return "RESUME", s.db.SetPaused(ctx, s.name, false)
		}
		return "PAUSE", s.db.SetPaused(ctx, s.name, true)
	case *stmt.Reconnect:
		return "ALTER " + strings.ToUpper(string(b.Relation.Kind)), s.db.Reconnect(ctx, s.caller(), b)
	case *stmt.Steer:
		return alterTag(b.Relation.Kind), s.db.Steer(ctx, s.caller(), b)
	case *stmt.PauseBackups:
		if b.Resume {
			return "RESUME BACKUPS", s.db.SetSchedulePaused(ctx, s.caller(), false)
		}
		return "PAUSE BACKUPS", s.db.SetSchedulePaused(ctx, s.caller(), true)
	}
	return "", fmt.Errorf("cannot run a %T", bound)
}

func (s *session) create(ctx context.Context, b *stmt.Create) error {
	if err := s.provideSchema(ctx, b.Relation); err != nil {
		return err
	}
	return s.unlessExists(b, s.db.Create(ctx, s.caller(), b.Relation))
}

func (s *session) createFilled(ctx context.Context, b *stmt.CreateFilled) (tag string, err error) {
	if err := s.provideSchema(ctx, b.Relation); err != nil {
		return "", err
	}
	var contents dataflow.Staged
	err = s.db.CreateFilled(ctx, s.caller(), b.Relation, func() (dataflow.Staged, func(), error) {
		if !s.standsIn {
			w, err := s.fill(ctx, b)
			contents = w
			return w, w.Close, err
		} else if s.contents == nil || !dataflow.Fits(s.contents, b.Relation) {
			return nil, nil, sqlerr.From(fmt.Errorf("on its way to the leader, %w", database.ErrOutdated))
		}
		contents = s.contents
		return contents, nil, nil
	})
	if err != nil {
		return "CREATE TABLE AS", s.unlessExists(&b.Create, err)
	}
	return fmt.Sprintf("SELECT %d", contents.Len()), nil
}

func (s *session) fill(ctx context.Context, b *stmt.CreateFilled) (*dataflow.Write, error) {
	return s.db.Fill(s.caller(), b.Relation, func(v *database.Version, w *dataflow.Write) error {
		if err := s.caller().Unchanged(v.Catalog, b.Rows); err != nil {
			return err
		}
		return s.run(ctx, v, b.Rows, &stager{Write: &stmt.Write{Verb: stmt.Insert, Table: b.Relation}, to: w})
	})
}

// unlessExists applies IF NOT EXISTS to the outcome of a CREATE.
func (s *session) unlessExists(b *stmt.Create, err error) error {
	if err != nil && b.IfNotExists && sqlerr.From(err).Code == sqlerr.DuplicateTable {
		s.noticef("%v, skipping", err)
		return nil
	}
	return err
}

func (s *session) drop(ctx context.Context, b *stmt.Drop) error {
	if len(b.Relations) == 0 {
		return nil
	}
	return s.cascaded(s.db.Drop(ctx, s.caller(), b.Relations, b.Cascade))
}

// cascaded gives notice of what a DROP has taken with it.
func (s *session) cascaded(dependants []*catalog.Relation, err error) error {
	if len(dependants) > 0 {
		s.noticef("drop cascades to %s", database.Names(dependants...))
	}
	return err
}
