// Package wire carries what the nodes of a cluster say to each other, over Arrow Flight.
// It is not part of weir's public API.
//
// Every call is a DoExchange whose headers name a method. A message is Flight's
// application metadata, which is JSON except on the data path, and a body of bytes.
package wire

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"math"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	methodHeader = "weir-method"
	tokenHeader  = "weir-token"
	// calleeHeader has the incarnation that the caller means, since another may have its address by now.
	calleeHeader = "weir-callee"

	// window is what one stream may have in flight. Exchanges have credits of their own.
	window = 1 << 20
	// socketBuffer is how much of the data path one system call carries.
	socketBuffer = 128 << 10
	// redial bounds the pause between two attempts to connect.
	redial = 250 * time.Millisecond
	// leastPing is the shortest interval at which gRPC lets a client probe its connection.
	leastPing = 10 * time.Second
)

// Peer is one incarnation of a node.
type Peer struct {
	Name, Address string
	Incarnation   int64
}

// Options configure a Network.
type Options struct {
	// Token is known to the nodes of one cluster, and to nobody else.
	Token string
	// TLS, if set, has the node's certificate and the authorities of the others'.
	TLS *tls.Config
	// Patience is how long a connection may be silent.
	Patience time.Duration
}

// Network is one node's connections to the others, and to itself. It is safe for concurrent use.
type Network struct {
	options  Options
	handlers map[string]func(*Stream) error

	mu    sync.Mutex
	self  int64
	peers map[int64]*connection
}

type connection struct {
	Peer
	// grpc is nil until the first call.
	grpc *grpc.ClientConn
}

// New returns a Network that knows no peer.
func New(o Options) *Network {
	return &Network{options: o, handlers: map[string]func(*Stream) error{}}
}

// Handle has a method answered, from Serve on. The error reaches the caller.
func (n *Network) Handle(method string, handler func(*Stream) error) { n.handlers[method] = handler }

// Become makes the node answer as an incarnation, and no longer as the one before.
func (n *Network) Become(incarnation int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.self = incarnation
}

// SetPeers says who can be called. Calls to any other fail, those under way too.
func (n *Network) SetPeers(peers []Peer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	old := n.peers
	n.peers = map[int64]*connection{}
	for _, p := range peers {
		if n.peers[p.Incarnation] = old[p.Incarnation]; old[p.Incarnation] == nil {
			n.peers[p.Incarnation] = &connection{Peer: p}
		}
	}
	for incarnation, c := range old {
		if n.peers[incarnation] == nil && c.grpc != nil {
			_ = c.grpc.Close() // fails only if called twice
		}
	}
}

// Open starts a call, which lasts until ctx ends or the stream is closed.
func (n *Network) Open(ctx context.Context, to Peer, method string) (*Stream, error) {
	conn, err := n.connect(to)
	if err != nil {
		return nil, err
	}
	s := &Stream{ctx: ctx, peer: "node " + strconv.Quote(to.Name)}
	ctx, s.cancel = context.WithCancel(metadata.NewOutgoingContext(ctx, metadata.Pairs(
		methodHeader, method, tokenHeader, n.options.Token, calleeHeader, strconv.FormatInt(to.Incarnation, 10),
	)))
	if s.flight, err = flight.NewClientFromConn(conn, nil).DoExchange(ctx); err != nil {
		s.Close()
		return nil, s.describe(err)
	}
	return s, nil
}

func (n *Network) connect(to Peer) (_ *grpc.ClientConn, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := n.peers[to.Incarnation]
	if c == nil {
		return nil, Retry("node %q has left the cluster", to.Name)
	}
	if c.grpc == nil {
		c.grpc, err = grpc.NewClient("passthrough:///"+c.Address,
			grpc.WithTransportCredentials(n.credentials()), grpc.WithNoProxy(),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff: backoff.Config{BaseDelay: redial / 8, Multiplier: 2, Jitter: 0.2, MaxDelay: redial}, MinConnectTimeout: n.options.Patience,
			}),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: leastPing, Timeout: n.options.Patience}),
			grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(4*window),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.ForceCodecV2(codec{})),
			experimental.WithBufferPool(buffers), grpc.WithWriteBufferSize(socketBuffer),
		)
	}
	return c.grpc, err
}

func (n *Network) credentials() credentials.TransportCredentials {
	if n.options.TLS == nil {
		return insecure.NewCredentials()
	}
	mutual := n.options.TLS.Clone()
	mutual.ClientAuth, mutual.ClientCAs = tls.RequireAndVerifyClientCert, mutual.RootCAs
	return credentials.NewTLS(mutual)
}

// Serve answers calls until ctx ends, and returns once their handlers have.
func (n *Network) Serve(ctx context.Context, listener net.Listener) error {
	server := grpc.NewServer(
		grpc.Creds(n.credentials()), grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(4*window), grpc.ConnectionTimeout(n.options.Patience),
		grpc.ForceServerCodecV2(codec{}), experimental.BufferPool(buffers), grpc.ReadBufferSize(socketBuffer),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: n.options.Patience, Timeout: n.options.Patience}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: leastPing / 2, PermitWithoutStream: true}),
	)
	flight.RegisterFlightServiceServer(server, &service{Network: n})
	defer server.Stop()
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

type service struct {
	flight.BaseFlightServer
	*Network
}

// DoExchange sends a handler's error whole, so that the caller has its SQLSTATE and its hint.
func (s *service) DoExchange(exchange flight.FlightService_DoExchangeServer) error {
	err := s.dispatch(&Stream{ctx: exchange.Context(), peer: "the calling node", flight: exchange})
	if err == nil {
		return nil
	}
	encoded, _ := json.Marshal(sqlerr.From(err)) // it has only text and numbers
	return status.Error(codes.Aborted, string(encoded))
}

func (s *service) dispatch(call *Stream) error {
	header := func(name string) string {
		if values := metadata.ValueFromIncomingContext(call.ctx, name); len(values) == 1 {
			return values[0]
		}
		return ""
	}
	s.mu.Lock()
	self := strconv.FormatInt(s.self, 10)
	s.mu.Unlock()
	switch handler := s.handlers[header(methodHeader)]; {
	case subtle.ConstantTimeCompare([]byte(header(tokenHeader)), []byte(s.options.Token)) != 1:
		return sqlerr.New(sqlerr.InvalidAuthorization, "the node at that address belongs to another cluster")
	case header(calleeHeader) != self:
		return Retry("the node that was called has started again")
	case handler == nil:
		return sqlerr.Unsupported("method %.40q between nodes", header(methodHeader))
	default:
		return handler(call)
	}
}
