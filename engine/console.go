package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/session"
	"github.com/weirdb/weir/sql/sqlerr"
)

// connectConsole opens a session for the user of an HTTP request.
func (db *DB) connectConsole(ctx context.Context, notify func(sqlerr.Notice)) (pgwire.Session, error) {
	return db.backend.Connect(access.User(ctx), session.Database, nil, pgwire.Detached(notify))
}
