package session

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxCursors bounds those of one session, as the protocol's portals are bounded.
const maxCursors = 100

// cursor is a query's whole result, computed by DECLARE. So however long it stays
// open, it pins no snapshot and keeps no other query from its memory.
type cursor struct {
	fields []types.Field
	rows   *query.Spool
	// at is the current row, counted from 1. It is 0 before the first, and can be one past the last.
	at     int64
	hold   bool
	number int
	// follower is set in a subscription cursor, whose rows are those read and not yet fetched.
	follower     *database.Follower
	subscription *catalog.Relation
}

func (s *session) declare(ctx context.Context, v *database.Version, b *stmt.Declare) error {
	if s.block == nil && !b.Hold {
		return sqlerr.New(sqlerr.NoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks").
			WithHint("Run BEGIN first, or declare the cursor WITH HOLD.")
	}
	if err := s.checkCursorName(b.Name); err != nil {
		return err
	}
	rows, err := s.spool(b.Query.Fields, func(out operators.Output) error { return s.run(ctx, v, b.Query.Plan, out) })
	if err == nil {
		s.keepCursor(b.Name, &cursor{fields: b.Query.Fields, rows: rows, hold: b.Hold})
	}
	return err
}

func (s *session) checkCursorName(name string) error {
	switch {
	case s.cursors[name] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, "cursor %q already exists", name)
	case len(s.cursors) >= maxCursors:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many open cursors: the limit is %d", maxCursors).
			WithHint("Close those that are no longer needed.")
	}
	return nil
}

func (s *session) keepCursor(name string, c *cursor) {
	s.declared++
	s.cursors[name], c.number = c, s.declared
}

// Cursor implements pgwire.Session.
func (s *session) Cursor(name string) []types.Field {
	if c := s.cursors[name]; c != nil {
		return c.fields
	}
	return nil
}

func (s *session) findCursor(name string) (*cursor, error) {
	if c := s.cursors[name]; c != nil {
		return c, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, "cursor %q does not exist", name)
}

func (s *session) fetch(ctx context.Context, b *stmt.Fetch) (pgwire.Result, error) {
	c, err := s.findCursor(b.Name)
	if err == nil && c.follower != nil {
		err = s.checkFollow(c)
	}
	if err == nil && c.follower != nil {
		err = cmp.Or(s.refill(ctx, c, b), s.checkFollow(c)) // again, since that may have waited
	}
	if err != nil {
		return nil, err
	}
	steps, rows := b.Count, c.rows.Len()
	if b.Absolute {
		steps -= c.at
	}
	// No step at all reads the current row again, unless there is none yet.
	if steps < 0 || steps == 0 && c.at > 0 && !b.Move {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward")
	}
	from := c.at
	if c.at += min(steps, rows+1-c.at); c.follower != nil {
		c.at = min(c.at, rows) // it has no end to go past
	}
	if b.Last || steps == 0 {
		from = max(c.at-1, 0)
	}
	to := max(from, min(c.at, rows))
	if b.Move {
		return done(fmt.Sprint("MOVE ", to-from)), nil
	}
	return &spooled{tag: fmt.Sprint("FETCH ", to-from), fields: c.fields, spool: c.rows, from: from, to: to}, nil
}

func (s *session) closeCursor(name string) (tag string, err error) {
	if name == "" {
		s.closeCursors(everyCursor)
		return "CLOSE CURSOR ALL", nil
	}
	named, err := s.findCursor(name)
	s.closeCursors(func(c *cursor) bool { return c == named })
	return "CLOSE CURSOR", err
}

func everyCursor(*cursor) bool { return true }

func (s *session) closeCursors(which func(*cursor) bool) {
	for name, c := range s.cursors {
		if which(c) {
			c.rows.Close()
			delete(s.cursors, name)
		}
	}
}
