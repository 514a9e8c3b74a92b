package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// maxResponseBytes refuses a length that no response of ours can have
	// before anything is allocated for it.
	maxResponseBytes = MaxBatchBytes + 1<<20
	// leastRepeats is how often a call may find its connection closed by the
	// broker, however few were open when it began.
	leastRepeats = 3
)

// ErrUnsupported marks a broker that is too old for a request.
var ErrUnsupported = errors.New("the broker is too old")

var errNotKafka = errors.New("its answer is not in Kafka's protocol")

var correlationIDs atomic.Int32

// call is a request, with the range of versions that can express it.
type call struct {
	request        kmsg.Request
	oldest, newest int16
	// wait is how long the broker may hold the request.
	wait time.Duration
	// once is set if it is not safe to repeat.
	once bool
	// buffer, if set, supplies the memory that the response will point into.
	buffer func(ctx context.Context, size int) ([]byte, error)
}

// send performs a call on the broker at address.
func (c *Client) send(ctx context.Context, address string, call call) (kmsg.Response, error) {
	c.calls.RLock()
	defer c.calls.RUnlock()
	if c.open.Err() != nil {
		return nil, ErrClosed
	}
	limited, cancel := context.WithTimeout(ctx, call.wait+requestTimeout)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	// A restart, or the end of their SASL sessions, spoils all the pooled connections together.
	repeats := max(c.countConnections(address, 0), leastRepeats)
	for attempt := 0; ; attempt++ {
		x := &exchange{call: call, ctx: limited, client: c, address: address}
		_, err := c.transport.RoundTrip(limited, kafka.TCP(address), x)
		x.finish()
		switch {
		case err == nil:
			return x.response, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case c.open.Err() != nil:
			return nil, ErrClosed
		}
		c.setVersions(address, nil)
		hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
			errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
		var network *net.OpError
		var timeout net.Error
		switch {
		case hungUp && x.started && !call.once && attempt < repeats:
			continue
		case hungUp:
			err = errors.New("it closed the connection")
		case errors.As(err, &timeout) && timeout.Timeout():
			err = errors.New("it did not answer in time")
		case errors.As(err, &network):
			err = network.Err // without the address, which is given below
		case c.options.login != nil:
			err = c.options.login.explain(err)
		}
		return nil, fmt.Errorf("broker %s: %w", address, err)
	}
}

func (c *Client) setVersions(address string, versions *kmsg.ApiVersionsResponse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions[address] = versions
}

// exchange is one attempt at a call, in the form that makes the transport lend
// it a connection. The transport runs it on another goroutine and stops waiting
// for it when the context ends, so finish must be called before the caller
// touches the request or the buffer again.
type exchange struct {
	call
	ctx     context.Context
	client  *Client
	address string

	running           sync.Mutex
	started, finished bool
	response          kmsg.Response
}

func (x *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(x.request.Key()) } //nolint:revive // kafka-go's spelling

func (x *exchange) Required(map[protocol.ApiKey]int16) bool { return true }

// RawExchange implements protocol.RawExchanger. An error discards the connection.
func (x *exchange) RawExchange(rw io.ReadWriter) (_ protocol.Message, err error) {
	x.running.Lock()
	defer x.running.Unlock()
	if x.finished {
		return nil, context.Canceled
	}
	x.started = true
	conn := rw.(net.Conn)
	disarm := context.AfterFunc(x.ctx, func() { conn.Close() })
	defer func() {
		if !disarm() {
			err = x.ctx.Err()
		}
	}()
	if err := x.negotiate(conn); err != nil {
		return nil, err
	}
	x.response, err = x.roundTrip(conn, x.request, x.buffer)
	return x, err
}

func (x *exchange) finish() {
	x.running.Lock()
	defer x.running.Unlock()
	x.finished = true
}

// negotiate sets the request to the newest version that both sides speak. The
// transport's own table will not do: it ends at the versions that kafka-go has.
func (x *exchange) negotiate(conn net.Conn) error {
	x.client.mu.Lock()
	versions := x.client.versions[x.address]
	x.client.mu.Unlock()
	if versions == nil {
		response, err := x.roundTrip(conn, kmsg.NewPtrApiVersionsRequest(), nil)
		if err != nil {
			return err
		}
		versions = response.(*kmsg.ApiVersionsResponse)
		if err := kerr.ErrorForCode(versions.ErrorCode); err != nil {
			return err
		}
		x.client.setVersions(x.address, versions)
	}
	key := x.request.Key()
	at := slices.IndexFunc(versions.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == key })
	if at < 0 || versions.ApiKeys[at].MaxVersion < x.oldest {
		return fmt.Errorf("%w: it lacks version %d of %s", ErrUnsupported, x.oldest, kmsg.NameForKey(key))
	}
	if versions.ApiKeys[at].MinVersion > x.newest {
		return fmt.Errorf("it no longer speaks version %d of %s", x.newest, kmsg.NameForKey(key))
	}
	x.request.SetVersion(min(x.newest, versions.ApiKeys[at].MaxVersion))
	return nil
}

// roundTrip writes a request and reads its response, which is framed as
//
//	length int32 | correlation id int32 | tagged fields, in flexible versions | body
func (x *exchange) roundTrip(conn net.Conn, request kmsg.Request, buffer func(context.Context, int) ([]byte, error)) (kmsg.Response, error) {
	id := correlationIDs.Add(1)
	if _, err := conn.Write(x.client.formatter.AppendRequest(nil, request, id)); err != nil {
		return nil, err
	}
	var header [8]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(header[:]))) - 4
	if size < 0 || int32(binary.BigEndian.Uint32(header[4:])) != id {
		return nil, errNotKafka
	}
	if size > maxResponseBytes {
		return nil, fmt.Errorf("its answer has %d bytes, and the limit is %d: %w", size, maxResponseBytes, ErrTooLarge)
	}
	var body []byte
	if buffer != nil {
		given, err := buffer(x.ctx, size)
		if err != nil {
			return nil, err
		}
		body = given[:size]
	} else {
		body = make([]byte, size)
	}
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	if response.IsFlexible() {
		body = skipTags(body)
	}
	if err := response.ReadFrom(body); err != nil {
		return nil, fmt.Errorf("its answer to %s is malformed: %w", kmsg.NameForKey(request.Key()), err)
	}
	return response, nil
}

// skipTags returns what follows a list of tagged fields, or nil if it is cut short.
func skipTags(b []byte) []byte {
	next := func() uint64 {
		v, n := binary.Uvarint(b)
		if n <= 0 {
			b = nil
			return 0
		}
		b = b[n:]
		return v
	}
	for count := next(); count > 0 && b != nil; count-- {
		next() // the tag
		size := next()
		if size > uint64(len(b)) {
			return nil
		}
		b = b[size:]
	}
	return b
}
