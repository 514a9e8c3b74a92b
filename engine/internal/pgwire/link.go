package pgwire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// chunkBytes of output are written without waiting for the end of the round
	// trip, or smallChunkBytes if no chunk can be borrowed. A write exceeds that by
	// one message at most.
	chunkBytes      = 32 << 10
	smallChunkBytes = 1 << 10
	// readBytes holds the usual round trip, so that it takes one system call.
	readBytes = 1 << 10
	// linkBytes is what an idle connection holds: its buffers, and an estimate of
	// its goroutine's stack and its other state.
	linkBytes = readBytes + 2*smallChunkBytes + 5<<10
	// watchDelay is how long a statement runs before its socket is watched for a
	// hang-up. Quicker ones pay for no goroutine and no system call.
	watchDelay = 100 * time.Millisecond
	// readAheadBytes bounds the pipelined input that the watch keeps. A hang-up
	// behind more than this, or than memory allows, is noticed only when the statement ends.
	readAheadBytes = 1 << 20
	// farewell is the time that a client gets to take its last messages.
	farewell = time.Second
)

// link is a client's socket: it buffers output, and turns a hang-up into the end
// of a context and the end of that context into failing reads and writes.
type link struct {
	// socket is raw, or TLS over it. It is raw that is closed, since TLS would wait to say goodbye.
	socket, raw net.Conn
	ctx         context.Context
	cancel      context.CancelFunc
	detach      func() bool // keeps the end of ctx from touching the socket

	// patience, if set, says how long a read or a write may wait for the client, or 0 for
	// ever. After that the link is abandoned, and its context ends.
	patience  func() time.Duration
	impatient *time.Timer
	abandoned atomic.Bool

	tab tab
	// fixed is what the link holds besides its tab.
	fixed int64

	in *bufio.Reader
	// out is whole messages that are yet to be written. It starts at chunk if
	// there is one and else at small, and leaves them only for a large message.
	out   []byte
	small [2 * smallChunkBytes]byte
	chunk *chunk

	ahead   bytes.Buffer // input that the watch has read; the watch's while it runs
	timer   *time.Timer  // starts the watch
	watched chan struct{}
}

func newLink(ctx context.Context, socket net.Conn, m *memory) *link {
	l := &link{socket: socket, raw: socket, fixed: linkBytes, tab: tab{memory: m}, watched: make(chan struct{})}
	l.in, l.out = bufio.NewReaderSize(l, readBytes), l.small[:0]
	m.account.Add(linkBytes)
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.detach = context.AfterFunc(l.ctx, func() {
		_ = socket.SetReadDeadline(time.Now())
		_ = socket.SetWriteDeadline(time.Now().Add(farewell))
	})
	return l
}

// Read returns the client's input. Once the context has ended it fails, whoever
// has moved the deadline since.
func (l *link) Read(p []byte) (int, error) {
	if err := l.ctx.Err(); err != nil {
		return 0, err
	}
	if l.ahead.Len() > 0 {
		n, err := l.ahead.Read(p)
		if l.tab.give(n); l.ahead.Len() == 0 {
			l.ahead = bytes.Buffer{}
		}
		return n, err
	}
	if l.losePatience() {
		defer l.impatient.Stop()
	}
	return l.readSocket(p)
}

// losePatience starts the timer that abandons the link, if the wait ahead is limited.
func (l *link) losePatience() bool {
	if l.patience == nil {
		return false
	}
	switch limit := l.patience(); {
	case limit == 0:
		return false
	case l.impatient == nil:
		l.impatient = time.AfterFunc(limit, func() {
			l.abandoned.Store(true)
			l.cancel()
		})
	default:
		l.impatient.Reset(limit)
	}
	return true
}

func (l *link) readSocket(p []byte) (int, error) {
	n, err := l.socket.Read(p)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		l.cancel()
	}
	return n, err
}

// send buffers a message.
func (l *link) send(message pgproto3.BackendMessage) {
	out, err := message.Encode(l.out)
	if err != nil {
		// Only a message of over 1 GiB or 65,535 fields has no encoding.
		panic(err)
	}
	l.out = out
}

// flush writes the buffer. A failure ends the context and closes the socket,
// because the client may have been sent half a message.
func (l *link) flush() {
	if len(l.out) == 0 {
		return
	}
	if l.losePatience() {
		defer l.impatient.Stop()
	}
	if _, err := l.socket.Write(l.out); err != nil {
		l.cancel()
		_ = l.raw.Close()
	}
	l.out = l.buffer()[:0]
}

func (l *link) buffer() []byte {
	if l.chunk != nil {
		return l.chunk[:]
	}
	return l.small[:]
}

// full reports whether the output should be written, borrowing a chunk if that
// puts it off.
func (l *link) full() bool {
	if l.chunk == nil && len(l.out) >= smallChunkBytes && len(l.out) < chunkBytes {
		if l.chunk = l.tab.borrowChunk(); l.chunk != nil {
			l.out = append(l.chunk[:0], l.out...)
		}
	}
	return len(l.out) >= len(l.buffer())/2
}

func (l *link) flushIfFull() {
	if l.full() {
		l.flush()
	}
}

// sendRow takes out with one more row, and is flushIfFull. A row that has outgrown
// the buffer stays in memory for as long as the client likes, so it can be refused.
func (l *link) sendRow(out []byte) error {
	before := len(l.out)
	if l.out = out; !l.full() {
		return nil
	}
	var err error
	if size := cap(l.out); size > len(l.buffer()) {
		if err = l.tab.take(size, "a wide row"); err != nil {
			l.out = append(l.buffer()[:0], l.out[:before]...)
		} else {
			defer l.tab.give(size)
		}
	}
	l.flush()
	return err
}

// shrink returns the chunk. The output has been written.
func (l *link) shrink() {
	if l.chunk != nil {
		l.tab.returnChunk(l.chunk)
		l.chunk, l.out = nil, l.small[:0]
	}
}

// watch looks out for a hang-up until unwatch. Nothing may call Read meanwhile.
func (l *link) watch() {
	if l.timer != nil {
		l.timer.Reset(watchDelay)
		return
	}
	l.timer = time.AfterFunc(watchDelay, func() {
		var buffer [readBytes]byte
		for err := error(nil); err == nil && l.ahead.Len() < readAheadBytes && l.tab.add(len(buffer)); {
			var n int
			n, err = l.readSocket(buffer[:])
			l.ahead.Write(buffer[:n])
			l.tab.give(len(buffer) - n)
		}
		l.watched <- struct{}{}
	})
}

func (l *link) unwatch() {
	if !l.timer.Stop() {
		_ = l.socket.SetReadDeadline(time.Now())
		<-l.watched
		_ = l.socket.SetReadDeadline(time.Time{})
	}
}

// sendLast writes the buffer and a last message.
func (l *link) sendLast(message pgproto3.BackendMessage) {
	_ = l.socket.SetDeadline(time.Now().Add(farewell))
	l.send(message)
	l.flush()
	// Closing a socket with unread input resets it, and the reset can overtake the
	// message. A server that is stopping does not wait for that.
	if tcp, ok := l.socket.(interface{ CloseWrite() error }); ok && l.ctx.Err() == nil {
		_ = tcp.CloseWrite()
		_, _ = io.Copy(io.Discard, l.socket)
	}
}

func (l *link) close() {
	l.detach()
	l.cancel()
	_ = l.raw.Close()
	l.out = nil
	l.shrink()
	l.tab.give(l.tab.held)
	l.tab.account.Add(-l.fixed)
}
