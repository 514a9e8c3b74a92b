package database

import (
	"context"
	"errors"
	"testing"

	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// A leader cannot resign before its couriers have ended, and they read through await.
func TestAWaitForACommitEndsItsReadsFromOtherNodes(t *testing.T) {
	store, err := storage.Open(t.TempDir(), storage.Options{Budget: budget.New(32 << 20)})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	deposed := errors.New("deposed")
	tenure, depose := context.WithCancelCause(t.Context())
	defer depose(nil)
	silent := storage.Peer{Vnodes: storage.AllVnodes, Read: func(ctx context.Context, _ storage.Span) ([]byte, bool, error) {
		if depose(deposed); ctx.Err() == nil {
			return nil, false, errors.New("the read would outlast the tenure")
		}
		return nil, false, context.Cause(ctx)
	}}
	own, db, released := store.SnapshotOf(0), &DB{}, false
	defer own.Release()
	db.versions.publish(&Version{Snapshot: own.Join(t.Context(), []storage.Peer{silent}, func() { released = true })})

	err = db.await(tenure, func(v *Version) (bool, error) {
		_, found, err := v.Snapshot.Get(1, storage.Key{0})
		return found, err
	})
	if !errors.Is(err, deposed) {
		t.Errorf("the wait ends with %v", err)
	}
	view := db.Pin().Within(tenure)
	if !view.Snapshot.Same(db.versions.latest.Snapshot) || view.Snapshot.Same(own) {
		t.Error("a view is not told for one of its snapshot alone")
	}
	db.versions.close()
	if view.Release(); !released {
		t.Error("a view does not release its snapshot")
	}
}
