package pgwire

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// portal is one run of a statement, which can stop after any row and go on later.
type portal struct {
	ctx context.Context
	end context.CancelCauseFunc

	number   int       // among those that the connection has bound
	prepared *prepared // nil in a simple query
	params   []types.Value
	taken    int    // from the connection's tab
	binary   []bool // the format of each column

	result Result // open from start until the rows end
	fields []types.Field
	rows   *batch.Batch // lent by result
	next   int          // the first of rows that has not been sent
	done   bool
	tag    string
}

func newPortal(ctx context.Context) *portal {
	p := &portal{}
	p.ctx, p.end = context.WithCancelCause(ctx)
	return p
}

func (p *portal) committed() bool {
	_, ok := p.result.(Committed)
	return ok
}

func (p *portal) cancel() { p.end(nil) }

// step does some of a portal's work, within the time that a statement has.
func (c *conn) step(p *portal, work func() error) error {
	if limit := c.session.StatementTimeout(); limit > 0 {
		defer time.AfterFunc(limit, func() { p.end(errTimeout) }).Stop()
	}
	err := work()
	if err != nil && errors.Is(context.Cause(p.ctx), errTimeout) && sqlerr.From(err).Code == sqlerr.QueryCanceled {
		err = errTimeout
	}
	if err != nil && p.committed() {
		err = sqlerr.From(err).WithDetail("The write has committed. Only its rows could not be returned.")
	}
	return err
}

func (p *portal) start(statement Statement) error {
	result, err := statement.Execute(p.ctx, p.params)
	if err != nil {
		return err
	}
	p.result = result
	p.fields = result.Fields()
	return checkWidth(len(p.fields), "columns")
}

// fetch sends the portal's rows: all of them unless limit is positive. Like
// PostgreSQL it does not look ahead, so a limit that is met exactly suspends.
func (c *conn) fetch(p *portal, limit int64) error {
	if p.fields == nil {
		limit = 0
	}
	zone := c.session.Zone()
	for sent := int64(0); limit <= 0 || sent < limit; {
		if p.rows != nil && p.next < p.rows.Len() {
			out, err := appendDataRow(c.out, p.rows.Columns, p.next, p.binary, zone)
			if err == nil {
				err = c.sendRow(out)
			}
			if err != nil {
				return err
			}
			p.next++
			sent++
			continue
		}
		rows, err := p.result.Next()
		if err != nil {
			return err
		}
		if rows == nil {
			p.done, p.tag = true, p.result.Tag()
			c.closePortal(p)
			c.send(commandComplete(p.tag, sent))
			return nil
		}
		// Only a query's rows are withheld once it is cancelled. Any other statement may
		// have committed, and its own outcome is the true one.
		if p.fields != nil {
			if err := p.ctx.Err(); err != nil && !p.committed() {
				return err
			}
			p.rows, p.next = rows, 0
		}
	}
	c.send(&pgproto3.PortalSuspended{})
	return nil
}

// closePortal releases what p holds. It may be called again.
func (c *conn) closePortal(p *portal) {
	if p.result != nil {
		c.guardClose(p.result)
	}
	c.tab.give(p.taken)
	p.result, p.rows, p.params, p.taken = nil, nil, nil, 0
	p.cancel()
}

func commandComplete(tag string, rows int64) *pgproto3.CommandComplete {
	if tag == "SELECT" {
		tag += " " + strconv.FormatInt(rows, 10)
	}
	return &pgproto3.CommandComplete{CommandTag: []byte(tag)}
}
