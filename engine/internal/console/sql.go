package console

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// These bound one statement's result, for the sake of the browser that has to hold it.
const (
	defaultRows    = 1000
	maxRows        = 100_000
	maxResultBytes = 16 << 20
)

type sqlRequest struct {
	SQL string `json:"sql"`
	// Params fill $1, $2 and so on. Each is read as a literal of the type that its place calls for.
	Params  []*string `json:"params"`
	MaxRows int       `json:"max_rows"`
}

func (r sqlRequest) check() error {
	switch {
	case r.MaxRows < 0 || r.MaxRows > maxRows:
		return sqlerr.New(sqlerr.InvalidParameterValue, "max_rows must be from 1 to %d, not %d", maxRows, r.MaxRows)
	case strings.Contains(r.SQL, "\x00"):
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the statement contains a NUL character")
	}
	return nil
}

func (r sqlRequest) values() (values []types.Value, err error) {
	values = make([]types.Value, len(r.Params))
	for i, param := range r.Params {
		if values[i] = (types.Value{Type: types.Unknown, Null: param == nil}); param != nil {
			if values[i].Raw, err = types.Text.ParseText(nil, []byte(*param)); err != nil {
				return nil, fmt.Errorf("parameter $%d: %w", i+1, err)
			}
		}
	}
	return values, nil
}

// runSQL runs statements up to the first that fails.
func runSQL(ctx context.Context, session pgwire.Session, r sqlRequest, out *stream) error {
	params, err := r.values()
	if err != nil {
		return err
	}
	out.sql = r.SQL
	statements, err := session.Parse(r.SQL)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if err := cmp.Or(context.Cause(ctx), out.err); err != nil {
			return err
		}
		if err := runStatement(ctx, session, statement, params, cmp.Or(r.MaxRows, defaultRows), out); err != nil {
			return err
		}
	}
	if session.Status() != pgwire.Idle {
		return sqlerr.New(sqlerr.ActiveTransaction, "the statements left a transaction open, and it was rolled back").
			WithHint("Each request has a session of its own. End the statements with COMMIT.")
	}
	return nil
}

// outcome ends the lines of a statement.
type outcome struct {
	Tag string `json:"tag"`
	// Truncated says that the result had more rows than were sent.
	Truncated bool    `json:"truncated"`
	Seconds   float64 `json:"seconds"`
}

func runStatement(ctx context.Context, session pgwire.Session, statement pgwire.Statement, params []types.Value, limit int, out *stream) error {
	if timeout := session.StatementTimeout(); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	began := time.Now()
	result, err := statement.Execute(ctx, params)
	if err != nil {
		return err
	}
	defer result.Close()
	if fields := result.Fields(); fields != nil {
		out.columns(fields)
	}
	sent, truncated, err := sendRows(session, result, limit, maxResultBytes, out)
	if _, committed := result.(pgwire.Committed); err != nil && committed {
		return sqlerr.From(err).WithDetail("The write has committed. Only its rows could not be returned.")
	} else if err != nil {
		return err
	}
	tag := result.Tag()
	if tag == "SELECT" {
		tag = fmt.Sprint("SELECT ", sent)
	}
	out.send("done", outcome{tag, truncated, time.Since(began).Seconds()})
	return nil
}

// sendRows stops at the first row beyond either limit, so the rest of a query is never computed.
func sendRows(session pgwire.Session, result pgwire.Result, rows, bytes int, out *stream) (sent int, truncated bool, _ error) {
	width, zone, before := len(result.Fields()), session.Zone(), out.written
	for {
		b, err := result.Next()
		if b == nil || err != nil {
			return sent, false, err
		}
		for row := range b.Len() {
			if sent == rows || out.written-before >= bytes {
				return sent, true, nil
			}
			if err := out.row(b.Columns[:width], row, zone); err != nil {
				return sent, false, err
			}
			sent++
		}
		out.flush()
	}
}
