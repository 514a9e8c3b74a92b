// Package devbroker runs a broker that speaks Kafka's protocol, for development,
// the demo and tests. It keeps its records in memory and loses them when it
// stops. It is not part of weir's public API.
package devbroker

import (
	"fmt"
	"math"
	"net"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Broker is a cluster of one node.
type Broker struct {
	cluster *kfake.Cluster
}

// Start serves on listenAddr, a host:port in which port 0 picks a free one. A
// topic is created when a producer first asks for it, with one partition. The
// options are applied last: kfake.DefaultNumPartitions changes that number.
func Start(listenAddr string, options ...kfake.Opt) (*Broker, error) {
	listener, err := net.Listen("tcp", listenAddr)
	if err != nil {
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	first := true
	listen := func(network, address string) (net.Listener, error) {
		if first {
			first = false
			return advertised{listener}, nil
		}
		return net.Listen(network, address) // a node added through Cluster
	}
	cluster, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1), kfake.ListenFn(listen), kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1),
	}, options...)...)
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	cluster.ControlKey(int16(kmsg.Fetch), limitByPartition)
	return &Broker{cluster}, nil
}

// limitByPartition shares a fetch's overall limit among its partitions. When
// kfake reaches the overall limit it omits the list of aborted transactions, so
// that their records would pass for committed.
func limitByPartition(request kmsg.Request) (_ kmsg.Response, _ error, answered bool) { //nolint:revive // kfake's signature
	fetch := request.(*kmsg.FetchRequest)
	for _, topic := range fetch.Topics {
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			p.PartitionMaxBytes = min(p.PartitionMaxBytes, fetch.MaxBytes/int32(len(fetch.Topics)*len(topic.Partitions)))
		}
	}
	fetch.MaxBytes = math.MaxInt32
	return nil, nil, false
}

// advertised makes a listener on all interfaces name loopback to its clients,
// which dial the address that the broker gives them.
type advertised struct{ net.Listener }

func (l advertised) Addr() net.Addr {
	addr := *l.Listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return &addr
}

// Addr returns the host:port for clients to connect to.
func (b *Broker) Addr() string { return b.cluster.ListenAddrs()[0] }

// CreateTopic creates a topic ahead of its first record. It fails if the topic exists.
func (b *Broker) CreateTopic(name string, partitions int) error {
	if err := b.cluster.CreateTopic(name, int32(partitions), nil); err != nil {
		return fmt.Errorf("creating topic %q: %w", name, err)
	}
	return nil
}

// Cluster gives the controls that inject faults, move leaders and trim logs.
func (b *Broker) Cluster() *kfake.Cluster { return b.cluster }

// Close stops the broker and drops its connections.
func (b *Broker) Close() { b.cluster.Close() }
