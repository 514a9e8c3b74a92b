package pgwire

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
)

// maxSkippedBytes is PostgreSQL's limit on a message. A greater length is no
// message at all, and is not waited for.
const maxSkippedBytes = 1 << 30

// received is a message, or the reason why it was passed over.
type received struct {
	message pgproto3.FrontendMessage // only its type counts if refused; valid until the next is read
	refusal error
	taken   int // from the connection's tab
}

const headerBytes = 5

// bodiless has the kinds of Flush, Sync, Terminate and CopyDone.
const bodiless = "HSXc"

// peek passes over what is unread of the last message, and returns the kind of the next
// and the size of its body. It can be called again after it has failed.
//
//	type byte | length int32, which counts itself | body
func (c *conn) peek() (message pgproto3.FrontendMessage, size int, err error) {
	skipped, err := c.in.Discard(c.unread)
	if c.unread -= skipped; err != nil {
		return nil, 0, err
	}
	header, err := c.in.Peek(headerBytes)
	if err != nil {
		return nil, 0, err
	}
	size = int(int32(binary.BigEndian.Uint32(header[1:]))) - 4
	if message = newMessage(header[0]); message == nil {
		return nil, 0, violation("unexpected message type %q", header[0])
	}
	if size < 0 || size > maxSkippedBytes || size > 0 && strings.IndexByte(bodiless, header[0]) >= 0 {
		return nil, 0, violation("invalid message length")
	}
	return message, size, nil
}

// receive reads a message. It does its own framing, since pgproto3's allocates a
// body before anyone can object, and keeps 8 KiB for each connection.
func (c *conn) receive() (r received, err error) {
	var size int
	if r.message, size, err = c.peek(); err != nil {
		return r, err
	}
	_, _ = c.in.Discard(headerBytes) // they are buffered

	var body []byte
	_, copyFail := r.message.(*pgproto3.CopyFail)
	switch {
	case r.message == copyData || copyFail: // of a COPY that has ended
		c.unread = size
		return r, nil
	case size <= c.in.Size():
		body, err = c.in.Peek(size)
		_, _ = c.in.Discard(len(body))
	case size > c.tab.messageBytes:
		r.refusal = sqlerr.New(sqlerr.ProgramLimitExceeded, "a message of %d bytes exceeds the limit of %d", size, c.tab.messageBytes).
			WithHint("Send the data in several statements. The limit grows with --memory, up to 64 MiB.")
	default:
		if r.refusal = c.tab.take(2*size, "a large message"); r.refusal == nil { // as read, and as decoded
			r.taken, body = 2*size, make([]byte, size)
			_, err = io.ReadFull(c.in, body)
		}
	}
	if r.refusal != nil {
		_, err = c.in.Discard(size)
	} else if err == nil {
		r.refusal = decode(r.message, body)
	}
	return r, err
}

var errMalformed = violation("invalid message format").WithHint("Neither a statement nor a name can contain a NUL.")

// decode refuses a body that goes on after the message's last field. pgproto3 overlooks that
// in some, and so would cut a statement short at a NUL and have the first part run.
func decode(message pgproto3.FrontendMessage, body []byte) error {
	if message.Decode(body) != nil {
		return errMalformed
	}
	const terminator, count, code, word = 1, 2, 2, 4
	size := len(body)
	switch m := message.(type) {
	case *pgproto3.Parse:
		size = len(m.Name) + len(m.Query) + 2*terminator + count + word*len(m.ParameterOIDs)
	case *pgproto3.Bind:
		size = len(m.DestinationPortal) + len(m.PreparedStatement) + 2*terminator + 3*count + code*(len(m.ParameterFormatCodes)+len(m.ResultFormatCodes))
		for _, param := range m.Parameters {
			size += word + len(param)
		}
	case *pgproto3.Execute:
		size = len(m.Portal) + terminator + word
	}
	if size != len(body) {
		return errMalformed
	}
	return nil
}

// copyData stands for every CopyData, whose body is streamed and never decoded.
var copyData pgproto3.FrontendMessage = new(pgproto3.CopyData)

func newMessage(kind byte) pgproto3.FrontendMessage {
	switch kind {
	case 'B':
		return new(pgproto3.Bind)
	case 'C':
		return new(pgproto3.Close)
	case 'D':
		return new(pgproto3.Describe)
	case 'E':
		return new(pgproto3.Execute)
	case 'F':
		return new(pgproto3.FunctionCall)
	case 'H':
		return new(pgproto3.Flush)
	case 'P':
		return new(pgproto3.Parse)
	case 'Q':
		return new(pgproto3.Query)
	case 'S':
		return new(pgproto3.Sync)
	case 'X':
		return new(pgproto3.Terminate)
	case 'c':
		return new(pgproto3.CopyDone)
	case 'd':
		return copyData
	case 'f':
		return new(pgproto3.CopyFail)
	}
	return nil
}
