// Package archive is what a cluster keeps in the object store, from which any node can
// build any vnode. It is not part of weir's public API, though what it writes is the format:
//
//	CLUSTER                              the cluster's id
//	segments/EPOCH-TERM-INCARNATION-N    one node's changes in one attempt at an epoch
//	bases/                               backups of all vnodes, taken every so often
//
// A name is written once. An object counts only if the ledger names it, so whatever a
// deposed node uploads is garbage, and goes when the log is trimmed past its epoch.
package archive

import (
	"context"
	"errors"
	"strings"

	"github.com/weirdb/weir/engine/internal/backup"
)

const markKey = "CLUSTER"

// Archive is an open store. It is safe for concurrent use.
type Archive struct {
	objects *backup.Repository
	// Bases is a place for backups like any other.
	Bases *backup.Repository
}

// Open makes a missing directory, and no bucket. The caller closes the result.
func Open(ctx context.Context, at backup.Location) (*Archive, error) {
	objects, err := at.Create(ctx)
	if err != nil {
		return nil, err
	}
	bases, err := at.Below("bases").Create(ctx)
	if err != nil {
		objects.Close()
		return nil, err
	}
	return &Archive{objects, bases}, nil
}

// Close drops the connections.
func (a *Archive) Close() {
	a.objects.Close()
	a.Bases.Close()
}

func (a *Archive) String() string { return a.objects.String() }

// Owner returns the id of the cluster whose store this is, or "".
func (a *Archive) Owner(ctx context.Context) (string, error) {
	id, err := a.get(ctx, markKey)
	if errors.Is(err, backup.ErrMissing) {
		return "", nil
	}
	return strings.TrimSpace(string(id)), err
}

// Claim marks the store as a cluster's.
func (a *Archive) Claim(ctx context.Context, id string) error {
	return a.put(ctx, markKey, []byte(id+"\n"))
}
