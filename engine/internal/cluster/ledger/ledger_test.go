package ledger

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// parted stands for an etcd whose member that gets the first request of each kind is cut off
// from the others.
type parted struct {
	pb.UnimplementedKVServer
	pb.UnimplementedLeaseServer
	t       *testing.T
	asked   sync.Map
	renewed chan struct{}
}

func (p *parted) admit(ctx context.Context) error {
	method, _ := grpc.Method(ctx)
	if _, again := p.asked.LoadOrStore(method, true); again {
		return nil
	}
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, rpctypes.MetadataRequireLeaderKey), rpctypes.MetadataHasLeader) {
		p.t.Errorf("%s would wait for the member to find a leader", method)
	}
	return rpctypes.ErrGRPCNoLeader
}

func (p *parted) Txn(ctx context.Context, _ *pb.TxnRequest) (*pb.TxnResponse, error) {
	return &pb.TxnResponse{Header: &pb.ResponseHeader{Revision: 7}, Succeeded: true}, p.admit(ctx)
}

func (p *parted) LeaseGrant(ctx context.Context, r *pb.LeaseGrantRequest) (*pb.LeaseGrantResponse, error) {
	return &pb.LeaseGrantResponse{ID: 1, TTL: r.TTL}, p.admit(ctx)
}

func (p *parted) LeaseRevoke(ctx context.Context, _ *pb.LeaseRevokeRequest) (*pb.LeaseRevokeResponse, error) {
	return &pb.LeaseRevokeResponse{}, p.admit(ctx)
}

func (p *parted) LeaseKeepAlive(stream pb.Lease_LeaseKeepAliveServer) error {
	if err := p.admit(stream.Context()); err != nil {
		return err
	}
	select {
	case p.renewed <- struct{}{}:
	default:
	}
	return stream.Send(&pb.LeaseKeepAliveResponse{ID: 1, TTL: 1})
}

func TestRequestsPassByAMemberWithoutALeader(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, members := grpc.NewServer(), &parted{t: t, renewed: make(chan struct{}, 1)}
	pb.RegisterKVServer(server, members)
	pb.RegisterLeaseServer(server, members)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	defer serving.Wait()
	defer server.Stop()

	l, err := Open(Options{Endpoints: []string{listener.Addr().String()}, Cluster: "test", Lease: 15 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	m, err := l.Join(t.Context(), Member{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Leave(t.Context())
	select {
	case <-members.renewed:
	case <-time.After(time.Minute):
		t.Error("the lease was not renewed")
	}
}
