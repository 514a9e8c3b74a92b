package pgsink

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/trust"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = time.Second
	// maxMessageBytes bounds what the server can make weir allocate. No answer has rows of the table.
	maxMessageBytes = 1 << 20
)

// mode is how far TLS is insisted on.
type mode int

const (
	preferred mode = iota
	disabled
	required
	verifyCA
	verifyFull
)

var modes = map[string]mode{
	"disable": disabled, "disabled": disabled, "prefer": preferred, "preferred": preferred, "require": required, "required": required,
	"verify-ca": verifyCA, "verify-full": verifyFull,
}

// server is all that it takes to connect.
type server struct {
	host                     string
	port                     int
	database, user, password string
	mode                     mode
	root                     option.Credential
}

// neutral has a value for each setting that the driver would otherwise take from a PG*
// variable or from a file in the home directory. It accepts no Config that it has not parsed.
const neutral = "host=none port=1 user=none password=none dbname=none connect_timeout=0 target_session_attrs=any " +
	"sslmode=disable sslrootcert='' sslcert='' sslkey='' sslpassword='' sslcertmode=allow sslsni=1 sslnegotiation=postgres " +
	"channel_binding=prefer require_auth='' min_protocol_version=3.0 max_protocol_version=3.0 krbsrvname='' krbspn=''"

func (s server) config() (*pgconn.Config, error) {
	c, err := pgconn.ParseConfig(neutral)
	if err != nil {
		return nil, option.Invalid("the PostgreSQL driver does not start while PGSERVICE names a service that it cannot find").WithHint("Unset the variable.")
	}
	c.Host, c.Port, c.Database, c.User, c.Password = s.host, uint16(s.port), s.database, s.user, s.password
	c.ConnectTimeout, c.MaxProtocolMessageBodyLen = connectTimeout, maxMessageBytes
	// These decide how the text of a value is read.
	c.RuntimeParams = map[string]string{
		"application_name": "weir", "client_encoding": "UTF8", "DateStyle": "ISO", "IntervalStyle": "postgres", "TimeZone": "UTC",
	}
	if s.mode == disabled {
		return c, nil
	}
	trusted := trust.In(s.root)
	// As in libpq, an authority that is given is used.
	trusted.SkipChain, trusted.SkipHost = s.mode < verifyCA && !s.root.Given(), s.mode < verifyFull
	if c.TLSConfig, err = trusted.Config(s.host); err != nil {
		return nil, option.Invalid("%v", err)
	}
	if s.mode == preferred {
		c.Fallbacks = []*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port}}
	}
	return c, nil
}

// connect leaves the user's name out of its errors, though the driver and the server put it in.
func (s server) connect(ctx context.Context) (*pgconn.PgConn, error) {
	c, err := s.config()
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, c)
	if err == nil {
		return conn, nil
	}
	code, cause := sqlerr.ConnectionFailure, fmt.Sprint(errors.Unwrap(err))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		user := regexp.MustCompile(`(\W)` + regexp.QuoteMeta(strings.ToValidUTF8(s.user, "\uFFFD")) + `(\W)`) // each language has its own quotes
		code, cause = sqlerr.Code(refusal.Code), user.ReplaceAllString(refusal.Message, "${1}"+option.Redacted+"${2}")
	}
	return nil, sqlerr.New(code, "%s", cause[strings.LastIndexByte(cause, '\n')+1:]) // of the last try
}

// hangUp closes a connection, which rolls its transaction back.
func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed either way
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}

// statement is SQL with the text of its parameters.
type statement struct {
	sql       string
	arguments []string
}

func sql(text string, arguments ...string) statement { return statement{text, arguments} }

// run sends statements in one round trip, and returns the rows of the last. None runs after one that fails.
func run(ctx context.Context, conn *pgconn.PgConn, statements ...statement) (rows [][]string, _ error) {
	var all pgconn.Batch
	for _, s := range statements {
		values := make([][]byte, len(s.arguments))
		for i, argument := range s.arguments {
			values[i] = []byte(argument)
		}
		all.ExecParams(s.sql, values, nil, nil, nil)
	}
	results, err := conn.ExecBatch(ctx, &all).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, cells := range results[len(results)-1].Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// explain gives an error a SQLSTATE, and one of the server's its detail too.
func explain(err error) *sqlerr.Error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		message := refusal.Message
		if refusal.Detail != "" {
			message += ": " + refusal.Detail
		}
		if _, column, named := strings.Cut(refusal.Where, ", column "); named {
			message += " (column " + column + ")"
		}
		return sqlerr.New(sqlerr.Code(refusal.Code), "%.600s", message)
	} else if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return new(*known)
	}
	return sqlerr.New(sqlerr.ConnectionFailure, "%v", err)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
