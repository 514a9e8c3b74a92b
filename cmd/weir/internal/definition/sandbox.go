package definition

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/binder/standin"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// Sandbox is an empty database in a temporary directory. Its clock stands still, at first
// at the start of the year 2000.
type Sandbox struct {
	*engine.DB
	Clock *engine.ManualClock
	dir   string
}

// NewSandbox returns a sandbox, which must be closed.
func NewSandbox() (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "weir-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Clock: engine.NewManualClock(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)), dir: dir}
	if s.DB, err = engine.Open(dir, engine.Options{Parallelism: 1, Clock: s.Clock.Now, Logger: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

// Close closes the database and deletes it.
func (s *Sandbox) Close() error { return errors.Join(s.DB.Close(), os.RemoveAll(s.dir)) }

// StandIn returns what a sandbox runs for s, so that it connects to nothing, and the kind of
// relation that takes the place of s's if one does. For a secret there is nothing to run.
func (s Statement) StandIn() (sql string, kind catalog.Kind, err error) {
	switch c := s.Syntax.(type) {
	case *parser.Secret:
		return "", "", nil
	case *parser.Create:
		return standin.For(s.Statement, c)
	}
	return s.Text, "", nil
}
