package archive

import (
	"encoding/binary"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
)

// Stamps say which vnodes a node's disk holds, and through which epoch. A stamp is a key of
// its vnode, so it commits, is copied into a base and is erased together with the rest.
type Stamps struct {
	Held    storage.Vnodes
	Through [storage.VnodeCount]barrier.Epoch
}

// ReadStamps returns those of a store.
func ReadStamps(store *storage.Store) (s Stamps, err error) {
	snapshot := store.Snapshot()
	defer snapshot.Release()
	err = snapshot.Each(metadata.StampTable, func(key storage.Key, value []byte) error {
		through, _ := binary.Uvarint(value)
		s.Held, s.Through[key.Vnode()] = s.Held|1<<key.Vnode(), barrier.Epoch(through)
		return nil
	})
	return s, err
}

// Since returns the vnodes that are held through an epoch, or a later one.
func (s Stamps) Since(e barrier.Epoch) (vnodes storage.Vnodes) {
	for v := range s.Held.All() {
		if s.Through[v] >= e {
			vnodes |= 1 << v
		}
	}
	return vnodes
}

// Stamp writes that some of a shard's vnodes are held through an epoch.
func Stamp(shard *storage.Shard, vnodes storage.Vnodes, e barrier.Epoch) (err error) {
	table, key, value := shard.Table(metadata.StampTable), storage.Key{}, binary.AppendUvarint(nil, uint64(e))
	for v := range vnodes.All() {
		if key = key.Start(v); err == nil {
			err = table.Put(key, value)
		}
	}
	return err
}
