//go:build integration

package cluster

import (
	"context"
	"crypto/rand"
	"os"
	"testing"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoSegmentIsDeletedWhileEtcdNamesIt(t *testing.T) {
	ctx, endpoint := t.Context(), os.Getenv("WEIR_TEST_ETCD")
	if endpoint == "" {
		t.Fatal("WEIR_TEST_ETCD is not set: run through `make integration` or `scripts/servers run`")
	}
	location, err := backup.ParseLocation(t.TempDir())
	must(t, err)
	site, err := OpenSite(ctx, Config{Name: rand.Text(), Etcd: []string{endpoint}, Store: location, Lease: time.Minute})
	must(t, err)
	defer site.Close()
	store, err := storage.Open(t.TempDir(), storage.Options{Budget: budget.New(32 << 20)})
	must(t, err)
	defer store.Close()
	must(t, site.Found(ctx, store, metadata.Record{Epoch: 1, Modes: metadata.Modes{Lineage: backup.NewLineage()}}))
	member, err := site.ledger.Join(ctx, ledger.Member{})
	must(t, err)
	defer member.Leave(ctx)
	office, err := member.Campaign(ctx)
	must(t, err)
	history := func() ledger.History {
		h, err := site.ledger.History(ctx)
		must(t, err)
		return h
	}

	// The cluster has fallen idle, with one entry left that its newest base covers.
	must(t, office.Commit(ctx, ledger.Entry{Epoch: 2, Segments: []ledger.Segment{{Objects: 1}}}, 0))
	must(t, office.SetBase(ctx, ledger.Base{ID: history().ID, Epoch: 2, Trimmed: 1}))
	l := &leader{node: &Node{Site: site}, office: office}
	l.bases.resume(history())

	var swept ledger.Base
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	if l.cancel(nil); l.renewBase(&swept) == nil {
		t.Fatal("the request to trim the log was not lost")
	}
	l.ctx = ctx
	must(t, l.renewBase(&swept))
	if h := history(); swept.Trimmed != 2 || h.Trimmed != 2 || len(h.Log) != 0 {
		t.Errorf("the store is trimmed through epoch %d, and etcd has %+v", swept.Trimmed, h)
	}
}
