// Package client reads and writes Kafka topics, as raw record batches.
// It is not part of weir's public API.
//
// kafka-go's Transport dials and pools the connections. Its consumers are not
// used, because they hand out aborted records, pass silently over what
// retention has removed, and cannot tell a topic from its namesake. Requests
// are encoded with kmsg instead, and a Fetch response stays in the buffer that
// it was read into.
//
// A broker's refusals are returned as the errors of package kerr.
package client

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// dialTimeout covers a TCP handshake that loses two packets.
	dialTimeout = 5 * time.Second
	// loginTimeout covers the three round trips of SASL.
	loginTimeout = 10 * time.Second
	// requestTimeout bounds a request, beyond the time that it asks the broker
	// to wait. It lets a fetch of some megabytes cross a slow link.
	requestTimeout = 30 * time.Second
)

// ErrClosed is the result of a call on a closed Client.
var ErrClosed = errors.New("the Kafka client is closed")

// Client talks to one cluster. It is safe for concurrent use. Every call has a
// deadline of its own, and returns as soon as its context ends.
type Client struct {
	transport *kafka.Transport
	formatter *kmsg.RequestFormatter
	options   Options

	open   context.Context // ends at Close
	cancel context.CancelFunc
	calls  sync.RWMutex // read-held by each call, so that Close can wait for them

	mu sync.Mutex
	// contacts are the brokers to ask for metadata. The last to answer is first.
	contacts []string
	// versions holds what each broker speaks, until a connection to it fails:
	// it may come back as another release.
	versions map[string]*kmsg.ApiVersionsResponse
	// connections counts those that are open to each broker.
	connections map[string]int
}

// New returns a client of a cluster. It does no I/O.
func New(o Options) *Client {
	c := &Client{
		formatter:   kmsg.NewRequestFormatter(kmsg.FormatterClientID(o.ClientID)),
		options:     o,
		contacts:    slices.Clone(o.Seeds),
		versions:    map[string]*kmsg.ApiVersionsResponse{},
		connections: map[string]int{},
	}
	c.open, c.cancel = context.WithCancel(context.Background())
	// Each broker is addressed directly and so has a pool of its own. Routing
	// by broker id would go through the transport's cached metadata, which a
	// caller cannot refresh. That cache is kept empty and seldom renewed.
	c.transport = &kafka.Transport{
		Dial:           c.dial,
		DialTimeout:    dialTimeout,
		MetadataTTL:    time.Minute,
		MetadataTopics: []string{},
		ClientID:       o.ClientID,
		Context:        c.open,
	}
	if o.login != nil {
		c.transport.SASL = o.login
	}
	return c
}

// Close fails the calls in progress and closes every connection.
func (c *Client) Close() {
	c.cancel()
	c.calls.Lock()
	defer c.calls.Unlock()
	c.transport.CloseIdleConnections()
}

// dial ties a connection to the client's life, because the transport cannot
// interrupt one that is in its handshake.
func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil && c.options.TLS != nil {
		conn, err = c.options.TLS.Secure(ctx, conn, address)
	}
	if err != nil {
		return nil, err
	}
	c.countConnections(address, 1)
	untie := context.AfterFunc(c.open, func() { conn.Close() })
	return &brokerConn{Conn: conn, disown: sync.OnceFunc(func() {
		untie()
		c.countConnections(address, -1)
	})}, nil
}

// countConnections changes the count of a broker's connections, and returns it.
func (c *Client) countConnections(address string, change int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.connections[address] += change
	return c.connections[address]
}

type brokerConn struct {
	net.Conn
	disown  func()
	greeted bool
}

// Read checks that the first answer, a list of versions, is under 64 KiB long.
// kafka-go would take a web server's reply for a list of 300 million entries.
func (c *brokerConn) Read(b []byte) (int, error) {
	if c.greeted {
		return c.Conn.Read(b)
	}
	n, err := io.ReadAtLeast(c.Conn, b, 2)
	if err == nil && b[0]|b[1] != 0 {
		return 0, errNotKafka
	}
	c.greeted = err == nil
	return n, err
}

// SetDeadline never lifts the deadline. The transport does that just before it logs in, and
// every call to a broker waits for the first login there. Each request sets its own.
func (c *brokerConn) SetDeadline(t time.Time) error {
	if t.IsZero() {
		t = time.Now().Add(loginTimeout)
	}
	return c.Conn.SetDeadline(t)
}

func (c *brokerConn) Close() error {
	c.disown()
	return c.Conn.Close()
}
