// Package shell runs SQL on a server, from a script or from a prompt, and prints
// the results. It is not part of weir's public API.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrFailed means that a statement failed, and that the reason has been printed.
var ErrFailed = errors.New("a statement failed")

var errQuit = errors.New("quit")

// patience is how long the server gets to accept a connection, and to act on a
// request to cancel.
const patience = 10 * time.Second

// Shell is a connection, and the place where its results go.
type Shell struct {
	conn *pgconn.PgConn
	out  *bufio.Writer
	errs io.Writer

	// Input, if set, has the data of COPY FROM STDIN. Otherwise that follows it in the script.
	Input io.Reader
	data  func() io.Reader // nil at the prompt

	file    string // the script's name, if it has one
	current statement
}

// Dial connects to the server at addr as the default user. When a call's context
// ends, the server is asked to cancel and the connection stays usable.
func Dial(ctx context.Context, addr string, onNotice pgconn.NoticeHandler) (*pgconn.PgConn, error) {
	target := url.URL{Scheme: "postgres", User: url.User("root"), Host: addr, Path: "dev", RawQuery: "sslmode=disable"}
	config, err := pgconn.ParseConfig(target.String())
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = patience
	config.OnNotice = onNotice
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: patience}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, fmt.Errorf("the server at %s refused the connection: %s", addr, refusal.Message)
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("no server answers at %s (%w): start one with \"weir serve\", or set --addr", addr, network.Err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", addr, errors.Unwrap(err))
	}
	return conn, nil
}

// Connect returns a shell that prints results to out, and errors and notices to errs.
func Connect(ctx context.Context, addr string, out, errs io.Writer) (*Shell, error) {
	s := &Shell{out: bufio.NewWriter(out), errs: errs}
	var err error
	s.conn, err = Dial(ctx, addr, func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		report(errs, (*pgconn.PgError)(notice), s.file, s.current)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the connection.
func (s *Shell) Close() {
	if !s.conn.IsClosed() && s.conn.TxStatus() == 'T' {
		fmt.Fprintln(s.errs, "WARNING:  the transaction was not committed, and is rolled back")
	}
	_ = s.conn.Close(context.Background())
}

// Script runs statements one at a time, up to the first that fails. The script is
// UTF-8, or UTF-16 with a byte order mark. Errors are prefixed by file, if given.
func (s *Shell) Script(ctx context.Context, file string, script io.Reader) error {
	s.file = file
	statements := splitter{readLine: linesOf(transform.NewReader(script, unicode.BOMOverride(transform.Nop)))}
	s.data = func() io.Reader { return cmp.Or[io.Reader](s.Input, &inlineData{script: &statements}) }
	for {
		next, err := statements.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.run(ctx, next); errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// run runs a statement and prints its outcome. Ctrl-C cancels it.
func (s *Shell) run(ctx context.Context, next statement) error {
	s.current = next
	switch {
	case next.text == `\q`:
		return errQuit
	case strings.HasPrefix(next.text, `\`):
		return s.fail(&pgconn.PgError{Severity: "ERROR", Message: "unknown command " + strings.Fields(next.text)[0],
			Hint: `The only backslash command is \q. Try SHOW TABLES, SHOW MATERIALIZED VIEWS or DESCRIBE name.`})
	case strings.Contains(next.text, "\x00"):
		return s.fail(&pgconn.PgError{Severity: "ERROR", Message: "the statement holds a NUL byte", Hint: "Save the script as UTF-8."})
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := s.exec(ctx, next.text)
	if err := s.out.Flush(); err != nil {
		return err
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return s.fail(failure)
	} else if err != nil && s.conn.IsClosed() {
		return fmt.Errorf("the connection was lost, and the statement may or may not have run: %w", err)
	} else if ctx.Err() != nil {
		// The statement was too quick to cancel, but a script must still stop.
		return s.fail(&pgconn.PgError{Severity: "ERROR", Message: "interrupted"})
	}
	return err
}

func (s *Shell) fail(e *pgconn.PgError) error {
	report(s.errs, e, s.file, s.current)
	return ErrFailed
}

func (s *Shell) print(results *pgconn.MultiResultReader) error {
	for results.NextResult() {
		result := results.ResultReader()
		fields := result.FieldDescriptions()
		rows := newTable(s.out, fields)
		for result.NextRow() {
			rows.add(result.Values())
		}
		tag, err := result.Close()
		if err != nil {
			break
		}
		if len(fields) > 0 {
			rows.finish()
		} else {
			fmt.Fprintln(s.out, tag)
		}
	}
	return results.Close()
}
