package wire

import (
	"bytes"
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/flight"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/weirdb/weir/sql/sqlerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	echoMethod                          = "echo"
	refuseMethod Method[string, string] = "refuse"
)

var errRefused = sqlerr.New(sqlerr.DiskFull, "it is full").WithHint("Drop something.")

func network(t *testing.T, token string, peers ...Peer) *Network {
	n := New(Options{Token: token, Patience: time.Minute})
	n.SetPeers(peers)
	t.Cleanup(func() { n.SetPeers(nil) })
	return n
}

// serve starts incarnation 7 of a node.
func serve(t *testing.T) Peer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	n := network(t, "token")
	n.Become(7)
	refuseMethod.Answer(n, func(context.Context, string) (string, error) { return "", errRefused })
	n.Handle(echoMethod, func(s *Stream) error {
		for {
			header, body, err := s.ReceiveFrame()
			if err != nil {
				return err
			} else if err := s.SendFrame(header, body); err != nil {
				return err
			}
		}
	})
	served := make(chan error)
	go func() { served <- n.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return Peer{Name: "a", Address: listener.Addr().String(), Incarnation: 7}
}

func TestArrowsOwnClientIsUnderstood(t *testing.T) {
	conn, err := grpc.NewClient(serve(t).Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(t.Context(), methodHeader, echoMethod, tokenHeader, "token", calleeHeader, "7")
	exchange, err := flight.NewClientFromConn(conn, nil).DoExchange(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for i, size := range []int{0, 1, 70_000, 3 << 20, 5} {
		sent := &flight.FlightData{AppMetadata: []byte{byte(i)}, DataBody: bytes.Repeat([]byte{byte(i)}, size)}
		if err := exchange.Send(sent); err != nil {
			t.Fatal(err)
		}
		if got, err := exchange.Recv(); err != nil || !bytes.Equal(got.AppMetadata, sent.AppMetadata) || !bytes.Equal(got.DataBody, sent.DataBody) {
			t.Fatalf("a body of %d bytes has come back as %d: %v", size, len(got.GetDataBody()), err)
		}
	}
}

func TestACallReachesOnlyItsOwnClusterAndIncarnation(t *testing.T) {
	peer := serve(t)
	past := peer
	past.Incarnation--
	if _, _, err := refuseMethod.Call(t.Context(), network(t, "token", peer), peer, ""); err == nil || *sqlerr.From(err) != *errRefused {
		t.Errorf("the handler's error has come as %#v", err)
	}
	for want, from := range map[string]func() (*Network, Peer){
		"another cluster":   func() (*Network, Peer) { return network(t, "other", peer), peer },
		"has started again": func() (*Network, Peer) { return network(t, "token", past), past },
		"has left":          func() (*Network, Peer) { return network(t, "token"), peer },
	} {
		n, to := from()
		if _, _, err := refuseMethod.Call(t.Context(), n, to, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
