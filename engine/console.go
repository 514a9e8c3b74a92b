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
	return db.backend.Connect(access.User(ctx), session.Database, nil, notified{notify: notify})
}

// notified is a client without a connection, whose notices go to a function.
type notified struct {
	embedded
	notify func(sqlerr.Notice)
}

func (c notified) Notice(n sqlerr.Notice) { c.notify(n) }
