package pgwire

import (
	"context"
	"crypto/tls"
	"net"
	"runtime/debug"
	"sync/atomic"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
)

// conn is one client. Other goroutines touch only its secret and running.
type conn struct {
	*link
	server  *server
	id      uint32
	secret  [4]byte
	running atomic.Pointer[context.CancelFunc] // what a CancelRequest calls

	// certificate is the one that the client was shown, or nil without TLS.
	certificate *tls.Certificate

	session    Session
	statements map[string]*prepared
	portals    map[string]*portal
	// bound counts the portals that there have been.
	bound int
	// sql is the text that the message at hand is about, for an error's position.
	sql string
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	// unread is what is left of the body of a CopyData.
	unread int
}

func (s *server) serveConn(ctx context.Context, socket net.Conn) {
	c := &conn{link: newLink(ctx, socket, s.memory), server: s, statements: map[string]*prepared{}, portals: map[string]*portal{}}
	defer c.close()
	err := c.guard(c.start)
	if c.session != nil {
		c.patience = c.session.Patience
		err = c.guard(c.answer)
		c.patience = nil
		c.ClosePortals(0)
		c.guardClose(c.session)
	}
	s.release(c)

	c.sql = ""
	switch {
	case ctx.Err() != nil:
		c.sendLast(c.errorResponse("FATAL", sqlerr.New(sqlerr.AdminShutdown, "terminating connection because the server is stopping")))
	case c.abandoned.Load():
		c.sendLast(c.errorResponse("FATAL", errAbandoned))
	case err != nil && c.ctx.Err() == nil:
		if sqlerr.From(err).Code != sqlerr.InvalidPassword { // which the door has logged, with more discretion
			s.log.Debug("ending a SQL connection", "client", socket.RemoteAddr(), "error", err)
		}
		c.sendLast(c.errorResponse("FATAL", err))
	}
}

// answer handles messages until the connection ends. The error is fatal to it.
func (c *conn) answer() error {
	for c.ctx.Err() == nil {
		r, err := c.receive()
		if err != nil {
			return err
		}
		c.sql = ""
		switch r.message.(type) {
		case *pgproto3.Terminate:
			return nil
		case *pgproto3.Sync:
			c.skipping = false
			c.ready()
		case *pgproto3.Flush:
			c.flush()
		default:
			if !c.skipping {
				c.handle(r)
			}
		}
		c.sql = ""
		c.tab.give(r.taken)
		c.flushIfFull()
	}
	return nil
}

// handle answers a message whose failure the connection survives.
func (c *conn) handle(r received) {
	simple := false
	switch r.message.(type) {
	case *pgproto3.Query, *pgproto3.FunctionCall:
		simple = true
	}
	err := c.guard(func() error {
		if r.refusal != nil {
			return r.refusal
		}
		switch m := r.message.(type) {
		case *pgproto3.Query:
			return c.query(m.String)
		case *pgproto3.FunctionCall:
			return sqlerr.Unsupported("the function call protocol")
		case *pgproto3.Parse:
			return c.prepare(m)
		case *pgproto3.Bind:
			return c.bind(m)
		case *pgproto3.Describe:
			return c.describe(m)
		case *pgproto3.Execute:
			return c.execute(m)
		case *pgproto3.Close:
			return c.closeObject(m)
		}
		return nil // what a client still had to send for a COPY that has failed
	})
	// A statement that the end of the connection cancelled was not the user's
	// request, and the fatal error that follows gives the real cause.
	if err != nil && (c.ctx.Err() == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled) {
		c.send(c.errorResponse("ERROR", err))
	}
	if err != nil {
		c.session.Fail()
		c.endPortals()
		c.skipping = !simple
	}
	if simple {
		c.ready()
	} else if err != nil {
		c.flush() // the Sync may be far off, such as behind all the data of a COPY
	}
}

// ready ends a round trip.
func (c *conn) ready() {
	c.endPortals()
	if c.ctx.Err() == nil {
		c.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})
		c.flush()
		c.shrink()
	}
}

// query runs the statements of a simple query, up to the first that fails.
func (c *conn) query(sql string) error {
	c.endPortals()
	c.dropPortal("")
	c.dropStatement("")
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer c.interruptible(cancel)()
	statements, err := c.parse(sql)
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	for _, statement := range statements {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.runWhole(ctx, statement); err != nil {
			return err
		}
		c.flushIfFull()
	}
	return nil
}

func (c *conn) runWhole(ctx context.Context, statement Statement) error {
	p := newPortal(ctx)
	defer c.closePortal(p)
	return c.step(p, func() error {
		if err := p.start(statement); err != nil {
			return err
		}
		if p.fields != nil {
			p.binary = make([]bool, len(p.fields))
			c.send(rowDescription(p.fields, p.binary))
		}
		return c.fetch(p, 0)
	})
}

func (c *conn) parse(sql string) ([]Statement, error) {
	if !utf8.ValidString(sql) {
		return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, "the statement is not valid UTF-8").
			WithHint("Convert the text to UTF-8, which is the only client encoding.")
	}
	c.sql = sql
	return c.session.Parse(sql)
}

// interruptible makes a CancelRequest call cancel, and a hang-up end the
// connection's context, until the returned function is called.
func (c *conn) interruptible(cancel context.CancelFunc) (done func()) {
	c.running.Store(&cancel)
	c.watch()
	return func() {
		c.running.Store(nil)
		c.unwatch()
	}
}

// guard turns a panic in f into an internal error and a line in the log.
func (c *conn) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.server.log.Error("panic in a SQL session", "client", c.socket.RemoteAddr(), "panic", cause, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause).
				WithHint("This is a bug in weir. The server's log has the details to report.")
		}
	}()
	return f()
}

// guardClose closes something of the backend's. Its outcome has been decided, so
// a panic goes to the log alone.
func (c *conn) guardClose(closer interface{ Close() }) {
	_ = c.guard(func() error {
		closer.Close()
		return nil
	})
}
