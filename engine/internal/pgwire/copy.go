package pgwire

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
)

func copyFormats(binary bool, columns int) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

// CopyIn implements Client.
func (c *conn) CopyIn(ctx context.Context, binary bool, columns int) (io.ReadCloser, error) {
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	c.flush()
	c.unwatch() // the reads notice a hang-up themselves
	in := &copyIn{conn: c, statement: ctx, interrupted: make(chan struct{})}
	in.detach = context.AfterFunc(ctx, func() {
		_ = c.socket.SetReadDeadline(time.Now())
		close(in.interrupted)
	})
	return in, nil
}

// copyIn reads the bodies of CopyData messages as one stream, so their size is not
// limited. Wherever it stops, the connection can still find the next message.
type copyIn struct {
	conn        *conn
	statement   context.Context
	detach      func() bool
	interrupted chan struct{}
	err         error
}

func (r *copyIn) Read(p []byte) (n int, err error) {
	c := r.conn
	for r.err == nil && c.unread == 0 {
		r.err = r.advance()
	}
	if r.err == nil {
		n, r.err = c.in.Read(p[:min(len(p), c.unread)])
		c.unread -= n
	}
	// The end of the socket has ended the context too, and so is not taken for that of the data.
	if cause := context.Cause(r.statement); cause != nil {
		r.err = cause
	}
	return n, r.err
}

// advance takes a message's header, and leaves its body unread.
func (r *copyIn) advance() error {
	c := r.conn
	message, size, err := c.peek()
	if err != nil {
		return err
	}
	_, _ = c.in.Discard(headerBytes) // they are buffered
	c.unread = size
	switch message.(type) {
	case *pgproto3.CopyData:
		return nil
	case *pgproto3.CopyDone:
		return io.EOF
	case *pgproto3.CopyFail:
		reason, _ := c.in.Peek(min(size, c.in.Size())) // as much as there is of it
		return sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", bytes.TrimSuffix(reason, []byte{0}))
	case *pgproto3.Flush, *pgproto3.Sync: // a client sends these before it knows that its statement is a COPY
		return nil
	}
	return violation("unexpected message during COPY from stdin")
}

func (r *copyIn) Close() error {
	if !r.detach() {
		<-r.interrupted
		_ = r.conn.socket.SetReadDeadline(time.Time{})
	}
	r.conn.watch()
	return nil
}

// CopyOut implements Client.
func (c *conn) CopyOut(binary bool, columns int) (io.WriteCloser, error) {
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return copyOut{c}, nil
}

type copyOut struct{ conn *conn }

func (w copyOut) Write(row []byte) (int, error) {
	out, err := (&pgproto3.CopyData{Data: row}).Encode(w.conn.out)
	if err == nil {
		err = w.conn.sendRow(out)
	}
	if err != nil {
		return 0, err
	}
	return len(row), nil
}

func (w copyOut) Close() error {
	w.conn.send(&pgproto3.CopyDone{})
	return nil
}
