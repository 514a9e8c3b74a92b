//go:build integration

package engine_test

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/weirdb/weir/engine"
)

// onThreeNodes has serve start a new cluster in this process, and connect to one of its nodes.
func onThreeNodes(t *testing.T, o engine.Options) engine.Options {
	etcd := os.Getenv("WEIR_TEST_ETCD")
	if etcd == "" {
		t.Fatal("WEIR_TEST_ETCD is not set: run the tests with scripts/servers")
	}
	o.Node = &engine.Node{Name: "b", Cluster: engine.Cluster{Etcd: []string{etcd}, Name: rand.Text(), Store: t.TempDir()}}
	return o
}

func TestTranscriptsOnThreeNodes(t *testing.T) {
	for _, tr := range readTranscripts(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			replay(t, tr, way{options: onThreeNodes(t, engine.Options{Parallelism: 2})}, false)
		})
	}
}
