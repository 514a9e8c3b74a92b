package join

import "github.com/weirdb/weir/storage"

// agenda is a table of work for the next Flush. It spills like any other, but is never
// committed, so what passes through it costs the durable store no write and no tombstone.
type agenda struct {
	owner *storage.Shard
	// shard and table are nil while there is no work.
	shard *storage.Shard
	table *storage.Table
}

func (a *agenda) open() *storage.Table {
	if a.shard == nil {
		a.shard = a.owner.Temporary()
		a.table = a.shard.Table(1)
	}
	return a.table
}

func (a *agenda) clear() {
	if a.shard != nil {
		a.shard.Close()
		a.shard, a.table = nil, nil
	}
}
