package weirtest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Relay is a proxy on loopback that stands for a link, which can fail.
type Relay struct {
	Addr string
	// Delay, in nanoseconds, is added to each piece of an answer.
	Delay atomic.Int64

	mu    sync.Mutex
	state LinkState
	open  map[net.Conn]bool
}

// LinkState is how a Relay treats its traffic.
type LinkState int

// The states. The connections that have met a failure do not outlast it.
const (
	Up LinkState = iota
	// Refusing ends every connection.
	Refusing
	// Silent takes all that is sent, and passes nothing on.
	Silent
)

// NewRelay passes connections on to an address, until the test ends.
func NewRelay(t testing.TB, to string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", FreeAddress(t))
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{Addr: listener.Addr().String(), open: map[net.Conn]bool{}}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { r.carry(client, to) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		r.Set(Refusing)
		running.Wait()
	})
	return r
}

// Set changes the state of the link.
func (r *Relay) Set(state LinkState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state == Refusing || r.state == Silent {
		for conn := range r.open {
			_ = conn.Close()
		}
	}
	r.state = state
}

func (r *Relay) is(state LinkState) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state == state
}

func (r *Relay) carry(client net.Conn, to string) {
	r.mu.Lock()
	r.open[client] = true
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, client)
		_ = client.Close()
	}()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	if r.is(Refusing) {
		_ = server.Close()
		return
	}
	var back sync.WaitGroup
	back.Go(func() {
		if _, _ = io.Copy(relayed{r, client, true}, server); !r.is(Silent) {
			_ = client.Close()
		}
	})
	_, _ = io.Copy(relayed{r, server, false}, client)
	_ = server.Close()
	back.Wait()
}

type relayed struct {
	*Relay
	to     io.Writer
	answer bool
}

func (r relayed) Write(data []byte) (int, error) {
	if r.answer {
		time.Sleep(time.Duration(r.Delay.Load()))
	}
	if r.is(Silent) {
		return len(data), nil
	}
	return r.to.Write(data)
}
