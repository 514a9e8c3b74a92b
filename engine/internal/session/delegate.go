package session

import (
	"context"
	"maps"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// In a cluster a session stays on the node that its client chose, and outlasts leaders. It
// reads and stages writes there. A statement that edits the catalog or waits for the driver
// goes to the leader as text, which binds it again in a stand-in for the session: an edit is
// a function, and is checked against the driver's own catalog.

// cluster returns nil if the session can do all its work where it is.
func (s *session) cluster() database.Cluster {
	if s.standsIn {
		return nil
	}
	return s.db.Cluster()
}

// confirm makes the latest commit current for a statement. While the cluster is in trouble,
// one that needs no stored data goes on regardless, since that is how to find out what is wrong.
func (s statement) confirm(ctx context.Context) error {
	c := s.cluster()
	if c == nil || c.Confirm(ctx) == nil || s.needsNoData(ctx) {
		return nil
	}
	return c.Await(ctx, s.name)
}

func (s statement) needsNoData(ctx context.Context) bool {
	v := s.pin()
	defer v.Release()
	_, bound, _ := s.describe(ctx, v, nil)
	switch b := bound.(type) {
	case *stmt.Transaction, *stmt.Set, *stmt.Reset, *stmt.ShowSetting, *stmt.CloseCursor, *stmt.Deallocate:
		return true
	case *stmt.Query:
		stored := false
		b.Plan.Walk(func(n *plan.Node) {
			switch op := n.Op.(type) {
			case *plan.Scan, *plan.SourceScan:
				stored = true
			case *plan.SystemScan:
				stored = stored || !diagnostic(op.View)
			}
		})
		return !stored
	}
	return false
}

// noticeOfBinding is not for a stand-in, whose session has bound the statement too.
func (s *session) noticeOfBinding(n sqlerr.Notice) {
	if !s.standsIn {
		s.notice(n)
	}
}

func (s *session) drain(ctx context.Context, b *stmt.Drain) error {
	if c := s.cluster(); c != nil {
		return c.SetDrained(ctx, s.name, b.Node, !b.Resume)
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the server is in no cluster")
}

// forLeader reports whether a statement is the driver's to carry out, or to answer.
func forLeader(bound stmt.Statement) bool {
	switch bound.(type) {
	case *stmt.Write, *stmt.Truncate, *stmt.Copy, *stmt.Fetch, *stmt.Drain,
		*stmt.Transaction, *stmt.Set, *stmt.Reset, *stmt.CloseCursor, *stmt.Prepare, *stmt.Deallocate, *stmt.Needless, *stmt.Discard:
		return false
	}
	return true
}

func (s *session) errand() database.Errand {
	return database.Errand{Session: s.name, User: s.user, Temporary: s.temporary, Settings: maps.Clone(s.values)}
}

// delegate has the leader run a statement, and returns once this node shows its effect.
func (s statement) delegate(ctx context.Context, bound stmt.Statement, params []types.Value) (result pgwire.Result, err error) {
	parsed, err := s.tree()
	if err != nil {
		return nil, err
	}
	c, e := s.cluster(), s.errand()
	e.SQL, e.Params = parsed.Text, params
	var fields []types.Field
	var tag string
	rows := batch.New(nil)
	run := func() error {
		tag, err = c.Delegate(ctx, "", e, database.Replies{Notice: s.notice, Types: typesOf(fields), Rows: func(b *batch.Batch) error {
			rows.AppendAll(b)
			return nil
		}})
		if s.hasTemporary = s.hasTemporary || err != nil; err == nil && c.Await(ctx, s.name) == nil {
			s.hasTemporary = s.hasTemporary || latest(s.db).HasSchema(s.temporary)
		}
		return err
	}
	switch b := bound.(type) {
	case *stmt.Backup, *stmt.Analyze:
		fields = s.fieldsOf(b)
		rows = batch.New(typesOf(fields))
		if err := run(); err != nil {
			return nil, err
		}
		return newRows(tag, fields, func() {}, func(out operators.Output) error { return out.Emit(rows) }), nil
	case *stmt.Subscribe:
		if err := run(); err != nil {
			return nil, err
		}
		return nil, database.ErrOutdated
	case *stmt.Flush, *stmt.Wait:
		err = run()
	case *stmt.CreateFilled:
		err = s.define(bound, func() error {
			if s.bound.Named(b.Relation.FullName()) == nil {
				w, err := s.fill(ctx, b)
				if err != nil {
					return err
				}
				defer w.Close()
				e.Contents = w
			}
			return run()
		})
	default:
		err = s.define(bound, run)
	}
	if err != nil {
		return nil, err
	}
	return done(tag), nil
}

func typesOf(fields []types.Field) []types.Type {
	of := make([]types.Type, len(fields))
	for i, f := range fields {
		of[i] = f.Type
	}
	return of
}

// Run implements cluster.Host.
func (b *Backend) Run(ctx context.Context, e database.Errand, to database.Replies) (tag string, err error) {
	if e.Sweep {
		return "", dropSchemas(ctx, b.DB, e.Session, e.Temporary)
	}
	subject, err := latest(b.DB).User(e.User)
	if err != nil {
		return "", err
	}
	s := &session{
		db: b.DB, client: pgwire.Detached(to.Notice), standsIn: true, contents: e.Contents, name: e.Session, role: subject.ID, user: subject.Name,
		temporary: e.Temporary, values: e.Settings, cursors: map[string]*cursor{}, applicant: query.Applicant{Admission: b.admission, Name: e.Session},
	}
	defer s.closeCursors(everyCursor)
	if e.View != "" {
		v := s.pin()
		defer v.Release()
		return "", s.scanSystem(ctx, v)(e.View, operators.OutputFunc(to.Rows))
	}
	statements, err := s.Parse(e.SQL)
	if err != nil {
		return "", err
	}
	result, err := statements[0].Execute(ctx, e.Params)
	if err != nil {
		return "", placeless(err)
	}
	defer result.Close()
	for {
		rows, err := result.Next()
		if rows == nil || err != nil {
			return result.Tag(), err
		} else if err := to.Rows(rows); err != nil {
			return "", err
		}
	}
}

// placeless takes the place out of an error, since the client's text had more than the statement.
func placeless(err error) error {
	failure := sqlerr.From(err)
	failure.Offset = 0
	return failure
}
