package pgwire

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

// limits bounds what clients can make the server hold.
type limits struct {
	// sessions is the number of clients served at once. As many sockets again may
	// be starting up, so that a full server can still refuse and still cancel.
	sessions int
	// startup is the time that a socket gets to say who it is, and to prove it.
	startup time.Duration
	// statements and portals bound one connection's prepared objects. Drivers
	// cache a few hundred statements and seldom have two portals open.
	statements, portals int
}

var defaultLimits = limits{
	sessions:   1000,
	startup:    10 * time.Second,
	statements: 10_000,
	portals:    100,
}

// acceptPause is the wait before another try at accepting, when the process has
// run out of file descriptors.
const acceptPause = 100 * time.Millisecond

// Serve answers the clients of listener until ctx ends, and then returns nil, or
// until the listener fails. Either way it closes the listener, cancels what is
// running, tells each client why it is cut off, and waits for every connection.
func Serve(ctx context.Context, listener net.Listener, backend Backend, door *access.Door, b *budget.Budget, log *slog.Logger) error {
	return newServer(backend, door, b, log, defaultLimits).serve(ctx, listener)
}

type server struct {
	backend Backend
	door    *access.Door
	log     *slog.Logger
	limits  limits
	memory  *memory

	mu       sync.Mutex
	sessions map[uint32]*conn // by process id, the name that a CancelRequest uses
	lastID   uint32
}

func newServer(backend Backend, door *access.Door, b *budget.Budget, log *slog.Logger, limits limits) *server {
	return &server{backend: backend, door: door, log: log, limits: limits, memory: newMemory(b), sessions: map[uint32]*conn{}}
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	defer s.memory.account.Close()
	var conns sync.WaitGroup
	defer conns.Wait()
	defer listener.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()

	sockets := make(chan struct{}, 2*s.limits.sessions)
	for {
		select {
		case sockets <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		socket, err := s.accept(ctx, listener)
		if socket == nil {
			return err
		}
		conns.Go(func() {
			defer func() { <-sockets }()
			s.serveConn(ctx, socket)
		})
	}
}

// accept returns the next socket, or neither socket nor error once ctx has ended.
func (s *server) accept(ctx context.Context, listener net.Listener) (net.Conn, error) {
	for warned := false; ; warned = true {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			return socket, nil
		case ctx.Err() != nil:
			return nil, nil
		case !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE):
			return nil, fmt.Errorf("accepting SQL connections: %w", err)
		case !warned:
			s.log.Warn("SQL connections must wait for a free file descriptor", "error", err)
		}
		select {
		case <-time.After(acceptPause):
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// admit counts c as a session and gives it a process id.
func (s *server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.limits.sessions {
		return sqlerr.New(sqlerr.TooManyConnections, "too many connections: the limit is %d", s.limits.sessions).
			WithHint("Close idle connections, or share them through a pool.")
	}
	for c.id == 0 || s.sessions[c.id] != nil {
		s.lastID = s.lastID%math.MaxInt32 + 1 // clients read it as signed
		c.id = s.lastID
	}
	s.sessions[c.id] = c
	return nil
}

func (s *server) release(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.id)
}

// cancel interrupts what a session is running, if the secret is that session's.
func (s *server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	c := s.sessions[id]
	s.mu.Unlock()
	if c == nil || subtle.ConstantTimeCompare(secret, c.secret[:]) != 1 {
		return
	}
	if cancel := c.running.Load(); cancel != nil {
		(*cancel)()
	}
}
