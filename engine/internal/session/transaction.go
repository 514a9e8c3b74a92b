package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A transaction's modes are settings, so SHOW and savepoints need nothing more. Outside
// a block each has the value of its default.
const (
	isolation     = "transaction_isolation"
	readOnly      = "transaction_read_only"
	deferrable    = "transaction_deferrable"
	defaultPrefix = "default_"

	readCommitted  = "read committed"
	repeatableRead = "repeatable read"
	serializable   = "serializable"
)

var (
	modes          = []string{isolation, readOnly, deferrable}
	isolationLevel = oneOf("read uncommitted", readCommitted, repeatableRead, serializable)
)

// maxSavepoints bounds those that are open. Some drivers set one for each statement.
const maxSavepoints = 10_000

// block is a transaction that BEGIN has opened.
type block struct {
	writes *database.Transaction
	// savepoints starts with the nameless one of BEGIN.
	savepoints []savepoint
	// hidden has the values that SET LOCAL has replaced.
	hidden map[string]string
	// snapshot is set from the first query on, if all must read the same one.
	snapshot        *database.Version
	queried, failed bool
}

// savepoint is all that a rollback restores. Its maps are never changed.
type savepoint struct {
	name           string
	writes         database.Mark
	values, hidden map[string]string
	// declared is the session's count of cursors, and portals the client's count of portals.
	declared, portals int
}

func (b *block) releaseSnapshot() {
	if b.snapshot != nil {
		b.snapshot.Release()
		b.snapshot = nil
	}
}

// Status implements pgwire.Session.
func (s *session) Status() pgwire.Status {
	switch {
	case s.block == nil:
		return pgwire.Idle
	case s.block.failed:
		return pgwire.Failed
	}
	return pgwire.InTransaction
}

// Fail implements pgwire.Session. What no ROLLBACK TO could keep goes at once, so that
// nobody waits for its locks.
func (s *session) Fail() {
	if b := s.block; b != nil && !b.failed {
		b.failed = true
		if s.rewind(len(b.savepoints) - 1); len(b.savepoints) == 1 {
			b.releaseSnapshot()
		}
	}
}

// checkFailed lets a failed transaction do nothing but end or go back to a savepoint.
func (s *session) checkFailed(bound stmt.Statement) error {
	t, ok := bound.(*stmt.Transaction)
	if s.Status() != pgwire.Failed || ok && (t.Verb == stmt.Commit || t.Verb == stmt.Rollback) {
		return nil
	}
	return pgwire.ErrFailed
}

// strict reports whether the isolation level is above READ COMMITTED.
func (s *session) strict() bool {
	return s.values[isolation] == repeatableRead || s.values[isolation] == serializable
}

func (s *session) oneSnapshot() bool { return s.strict() || s.values[readOnly] == "on" }

// pin returns the Version that the next statement reads, to be released.
func (s *session) pin() *database.Version {
	if s.block == nil || s.block.snapshot == nil {
		return s.db.Pin()
	}
	s.block.snapshot.Snapshot.Acquire()
	return s.block.snapshot
}

// noteQuery records that a statement is about to read v.
func (s *session) noteQuery(v *database.Version) {
	b := s.block
	if b == nil {
		return
	}
	if b.queried = true; b.snapshot == nil && s.oneSnapshot() {
		v.Snapshot.Acquire()
		b.snapshot = v
	}
}

// checkWritable refuses a change that the transaction's modes rule out. Writes read
// the latest commit, so they are isolated no better than READ COMMITTED, or on their
// own REPEATABLE READ.
func (s *session) checkWritable(command string) error {
	switch {
	case s.values[readOnly] == "on":
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	case s.strict() && s.block != nil, s.values[isolation] == serializable:
		return sqlerr.Unsupported("%s at isolation level %s", command, strings.ToUpper(s.values[isolation])).
			WithHint("Only a transaction that reads can have this level. Write at READ COMMITTED, where no update is lost.")
	}
	return nil
}

// checkMode refuses a change of mode that comes too late.
func (s *session) checkMode(name, value string) error {
	b := s.block
	if b == nil || value == s.values[name] || name != isolation && (name != readOnly || value == "on") {
		return nil
	}
	if b.queried || len(b.savepoints) > 1 {
		return sqlerr.New(sqlerr.ActiveTransaction, "%s must be set before any query or savepoint", name)
	}
	return nil
}

func (s *session) followDefaults() {
	for _, mode := range modes {
		s.values[mode] = s.values[defaultPrefix+mode]
	}
}

// define runs DDL, which is no part of a transaction.
func (s *session) define(bound stmt.Statement, run func() error) error {
	if err := s.checkWritable("DDL"); err != nil {
		return err
	}
	if err := run(); err != nil || s.block == nil {
		return err
	}
	s.noticef("the statement has taken effect at once, and ROLLBACK will not undo it")
	switch bound.(type) {
	case *stmt.Drop, *stmt.DropSchemas:
		s.block.writes.ForgetDropped(s.bound)
	}
	return nil
}

func (s *session) transaction(ctx context.Context, t *stmt.Transaction) (tag string, err error) {
	tag = string(t.Verb)
	switch {
	case t.Verb == stmt.SetModes:
		return tag, s.setAll(t.Modes)
	case t.Verb == stmt.Begin || t.Verb == stmt.Start:
		return tag, s.begin(t.Modes)
	case s.block == nil && (t.Savepoint != "" || t.Chain):
		return tag, sqlerr.New(sqlerr.NoActiveTransaction, "savepoints and AND CHAIN can only be used in transaction blocks")
	case s.block == nil:
		s.warn("there is no transaction in progress")
		return tag, nil
	case t.Verb == stmt.Savepoint:
		return tag, s.save(t.Savepoint)
	case t.Savepoint != "":
		return tag, s.leave(t)
	}
	var chained []stmt.Set
	for _, mode := range modes {
		chained = append(chained, stmt.Set{Name: mode, Value: s.values[mode]})
	}
	if t.Verb == stmt.Commit && !s.block.failed {
		err = once(s.block.writes.Commit(ctx, s.caller()))
	} else {
		tag = string(stmt.Rollback)
	}
	s.client.ClosePortals(0)
	if s.end(tag == string(stmt.Commit) && err == nil); t.Chain && err == nil {
		err = s.begin(chained)
	}
	return tag, err
}

func (s *session) begin(list []stmt.Set) error {
	if s.block != nil {
		s.warn("there is already a transaction in progress")
		return s.setAll(list)
	}
	s.block = &block{writes: s.db.Begin(), hidden: map[string]string{}}
	return errors.Join(s.setAll(list), s.save(""))
}

// end closes the block, whose writes have committed or are to go.
func (s *session) end(committed bool) {
	if !committed {
		s.rewind(0)
	}
	s.restore(s.block.hidden)
	s.closeCursors(func(c *cursor) bool { return !c.hold })
	s.block.releaseSnapshot()
	s.block = nil
	s.followDefaults()
}

func (s *session) save(name string) error {
	b := s.block
	if len(b.savepoints) > maxSavepoints {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many savepoints: the limit is %d", maxSavepoints).
			WithHint("Release those that are no longer needed.")
	}
	var p savepoint
	if n := len(b.savepoints); n > 0 {
		p = b.savepoints[n-1] // whose maps will often do
	}
	if !maps.Equal(p.values, s.values) || !maps.Equal(p.hidden, b.hidden) {
		p.values, p.hidden = maps.Clone(s.values), maps.Clone(b.hidden)
	}
	p.name, p.writes, p.declared, p.portals = name, b.writes.Mark(), s.declared, s.client.Portals()
	b.savepoints = append(b.savepoints, p)
	return nil
}

// leave runs RELEASE or ROLLBACK TO.
func (s *session) leave(t *stmt.Transaction) error {
	b := s.block
	for i, p := range slices.Backward(b.savepoints) {
		if p.name != t.Savepoint {
			continue
		}
		if t.Verb == stmt.Release {
			b.savepoints = slices.Delete(b.savepoints, i, len(b.savepoints))
		} else {
			s.client.ClosePortals(p.portals)
			s.rewind(i)
			b.failed = false
		}
		return nil
	}
	return sqlerr.New(sqlerr.InvalidSavepoint, "savepoint %q does not exist", t.Savepoint)
}

// rewind returns to a savepoint, which stays.
func (s *session) rewind(i int) {
	b := s.block
	p := b.savepoints[i]
	b.savepoints, b.hidden = slices.Delete(b.savepoints, i+1, len(b.savepoints)), maps.Clone(p.hidden)
	b.writes.Undo(p.writes)
	s.closeCursors(func(c *cursor) bool { return c.number > p.declared })
	s.restoreLoose(p.values)
	if s.restore(p.values); !s.oneSnapshot() {
		b.releaseSnapshot()
	}
}
