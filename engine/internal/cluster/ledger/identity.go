package ledger

import (
	"context"

	etcd "go.etcd.io/etcd/client/v3"
)

// Identity is written once, by whoever founds the cluster.
type Identity struct {
	ID string
	// Token admits a call between nodes, and Key seals credentials unless the operator has a key.
	// Neither is in the store or in a backup.
	Token, Key string
	// Store is where the data lies, without credentials.
	Store string
	// Marked is set once the store says whose it is.
	Marked bool
	// Format is that of the data.
	Format int
}

// Identity reports false if no cluster has been founded.
func (l *Ledger) Identity(ctx context.Context) (id Identity, found bool, err error) {
	r, err := l.do(ctx, l.get(identityKey))
	if err == nil {
		found, err = decode(r, 0, &id)
	}
	return id, found, err
}

// Found makes a cluster that starts from a base, which may be none, unless there is one.
// It returns the identity of the cluster that there then is.
func (l *Ledger) Found(ctx context.Context, id Identity, from Base, now int64) (Identity, error) {
	r, err := l.transact(ctx, []etcd.Cmp{l.createdAt(identityKey, 0)},
		[]etcd.Op{l.put(identityKey, id), l.put(baseKey, from), l.put(headKey, Head{Epoch: from.Epoch, Now: now})}, l.get(identityKey))
	if err == nil && !r.Succeeded {
		_, err = decode(r, 0, &id)
	}
	return id, err
}

// Mark records that the store has its mark.
func (l *Ledger) Mark(ctx context.Context, id Identity) error {
	id.Marked = true
	_, err := l.do(ctx, l.put(identityKey, id))
	return err
}
