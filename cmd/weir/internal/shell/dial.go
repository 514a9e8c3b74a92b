package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

// patience is how long the server gets to accept a connection, and to act on a
// request to cancel.
const patience = 10 * time.Second

// DefaultUser is the user that a new database has.
const DefaultUser = "root"

// invalidPassword is PostgreSQL's SQLSTATE.
const invalidPassword = "28P01"

// Target is a server, and how to prove to it who is calling. What is empty is taken from
// PostgreSQL's variables and files, such as PGPASSWORD, PGSSLMODE and ~/.pgpass.
type Target struct {
	Addr, User, Password string
	// These mean what they do to libpq.
	SSLMode, SSLRootCert, SSLCert, SSLKey string
	// AskPassword, if set, is called when the server wants a password and there is none.
	AskPassword func() (string, error)
}

func (t Target) config() (*pgconn.Config, error) {
	settings := url.Values{}
	for name, value := range map[string]string{"sslmode": t.SSLMode, "sslrootcert": t.SSLRootCert, "sslcert": t.SSLCert, "sslkey": t.SSLKey} {
		if value != "" {
			settings.Set(name, value)
		}
	}
	address := url.URL{Scheme: "postgres", User: url.User(cmp.Or(t.User, DefaultUser)), Host: t.Addr, Path: "dev", RawQuery: settings.Encode()}
	config, err := pgconn.ParseConfig(address.String())
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", t.Addr, cmp.Or(errors.Unwrap(err), err))
	}
	config.Password = cmp.Or(t.Password, config.Password)
	config.ConnectTimeout = patience
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: patience}
	}
	return config, nil
}

// Dial connects. When a call's context ends, the server is asked to cancel and the connection stays usable.
func Dial(ctx context.Context, t Target, onNotice pgconn.NoticeHandler) (*pgconn.PgConn, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	config.OnNotice = onNotice
	conn, err := pgconn.ConnectConfig(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == invalidPassword && config.Password == "" {
		if t.AskPassword == nil {
			return nil, fmt.Errorf("the server at %s wants a password for user %q: set PGPASSWORD, or add --password-file", t.Addr, config.User)
		}
		if config.Password, err = t.AskPassword(); err != nil {
			return nil, err
		}
		conn, err = pgconn.ConnectConfig(ctx, config)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, fmt.Errorf("the server at %s refused the connection: %s", t.Addr, refusal.Message)
	} else if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return nil, fmt.Errorf("no server answers at %s (%w): start one with \"weir serve\", or set --addr", t.Addr, network.Err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", t.Addr, cmp.Or(errors.Unwrap(err), err))
	}
	return conn, nil
}
