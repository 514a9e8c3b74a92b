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
	"os"
	"os/signal"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrFailed means that a statement failed, and that the reason has been printed.
var ErrFailed = errors.New("a statement failed")

var errQuit = errors.New("quit")

// Shell is a connection, and the place where its results go.
type Shell struct {
	conn *pgconn.PgConn
	out  *bufio.Writer
	errs io.Writer

	// Format is that of the rows. By default they are a table.
	Format Format
	// Input, if set, has the data of COPY FROM STDIN. Otherwise that follows it in the script.
	Input io.Reader
	data  func() io.Reader // nil at the prompt

	file    string // the script's name, if it has one
	current statement
}

// Connect returns a shell that prints results to out, and errors and notices to errs.
func Connect(ctx context.Context, target Target, out, errs io.Writer) (*Shell, error) {
	s := &Shell{out: bufio.NewWriter(out), errs: errs}
	var err error
	s.conn, err = Dial(ctx, target, func(_ *pgconn.PgConn, notice *pgconn.Notice) {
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
	if err := s.runAll(ctx, &statements); !errors.Is(err, errQuit) {
		return err
	}
	return nil
}

func (s *Shell) runAll(ctx context.Context, statements *splitter) error {
	for {
		next, err := statements.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.run(ctx, next); err != nil {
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
		var rows printer
		if len(fields) > 0 {
			rows = s.Format.printer(s.out, fields)
		}
		for rows != nil && result.NextRow() {
			rows.add(result.Values())
		}
		tag, err := result.Close()
		if err != nil {
			break
		}
		if rows != nil {
			rows.finish()
		} else {
			s.printTag(tag)
		}
	}
	return results.Close()
}

// printTag keeps the output of a format that programs read free of all but rows.
func (s *Shell) printTag(tag pgconn.CommandTag) {
	if cmp.Or(s.Format, Table) == Table {
		fmt.Fprintln(s.out, tag)
	} else {
		fmt.Fprintln(s.errs, tag)
	}
}
