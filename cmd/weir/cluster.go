package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/engine"
)

// clusterFlags say where a cluster is.
type clusterFlags struct {
	etcd                 []string
	store, name          string
	cert, key, authority string
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.etcd, "etcd", nil, "`endpoints` of the etcd of a cluster, as host:port or URLs, with commas between")
	flags.StringVar(&f.store, "store", "", "`URL` at which the cluster keeps its data: "+locationForms)
	flags.StringVar(&f.name, "cluster", "", "`name` of the cluster in etcd; by default weir")
	flags.StringVar(&f.cert, "node-cert", "", "PEM `file` of the certificate that this node shows the others, and an etcd on https")
	flags.StringVar(&f.key, "node-key", "", "PEM `file` of its key")
	flags.StringVar(&f.authority, "node-ca", "", "PEM `file` of the authority that signs their certificates, and no others")
}

// resolve returns nil if no flag is set.
func (f *clusterFlags) resolve() (*engine.Cluster, error) {
	c := &engine.Cluster{Etcd: strings.Fields(strings.ReplaceAll(strings.Join(f.etcd, ","), ",", " ")), Store: f.store, Name: f.name}
	switch secured := f.cert+f.key+f.authority != ""; {
	case len(c.Etcd) == 0 && f.store+f.name == "" && !secured:
		return nil, nil
	case len(c.Etcd) == 0 || f.store == "":
		return nil, errors.New("a cluster needs both --etcd and --store")
	case !secured:
		return c, nil
	case f.cert == "" || f.key == "" || f.authority == "":
		return nil, errors.New("--node-cert, --node-key and --node-ca go together")
	}
	certificate, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return nil, fmt.Errorf("cannot read --node-cert and --node-key: %w", err)
	}
	c.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS13}
	if pem, err := os.ReadFile(f.authority); err != nil {
		return nil, fmt.Errorf("cannot read --node-ca: %w", err)
	} else if !c.TLS.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--node-ca %s holds no certificate in PEM", f.authority)
	}
	return c, nil
}

// nodeFlags make a server one of a cluster.
type nodeFlags struct {
	cluster             clusterFlags
	name                string
	advertise, listen   config.Address
	lease, baseInterval config.Duration
}

func (f *nodeFlags) register(flags *pflag.FlagSet) {
	f.cluster.register(flags)
	flags.StringVar(&f.name, "node", "", "`name` of this node in the cluster")
	flags.Var(&f.advertise, "advertise", "address at which the other nodes reach this one; by default a free port on loopback")
	flags.Var(&f.listen, "node-listen", "address for the other nodes, if it is not the advertised one")
	flags.Var(&f.lease, "lease", "time after which a silent node's work is taken over; by default 5s")
	flags.Var(&f.baseInterval, "base-interval", "time between copies of the state to the store, which trim its log; by default 30s")
}

// resolve returns nil for a server that is in no cluster.
func (f *nodeFlags) resolve() (*engine.Node, error) {
	cluster, err := f.cluster.resolve()
	switch {
	case err != nil:
		return nil, err
	case cluster == nil && (f.name != "" || f.advertise+f.listen != "" || f.lease+f.baseInterval != 0):
		return nil, errors.New("--node, --advertise, --node-listen, --lease and --base-interval are for a cluster: add --etcd and --store")
	case cluster == nil:
		return nil, nil
	case f.name == "":
		return nil, errors.New("a node of a cluster needs a name that it keeps: add --node NAME")
	}
	return &engine.Node{
		Cluster: *cluster, Name: f.name, Advertise: string(f.advertise), Listen: string(f.listen),
		Lease: time.Duration(f.lease), BaseInterval: time.Duration(f.baseInterval),
	}, nil
}
