package topn

import (
	"bytes"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// cutoffs caches the frontiers of the hot partitions of an append-only input, so
// that most of their rows cost one comparison. Such a frontier only moves back,
// so a cutoff that is stale or missing admits too much but never too little.
type cutoffs struct {
	account    *budget.Account
	partitions keymap.Map
	spans      []span // by partition
	keys       []byte
}

// span is a key in keys, with room to change in place.
type span struct{ start, length, room int32 }

func newCutoffs(env operators.Env) cutoffs { return cutoffs{account: env.State.Account(budget.Caches)} }

// admits reports whether a row with the given key may be in the result.
func (c *cutoffs) admits(partition storage.Key, key []byte) bool {
	id, found := c.partitions.Find(partition)
	return !found || bytes.Compare(key, c.keys[c.spans[id].start:][:c.spans[id].length]) < 0
}

func (c *cutoffs) set(partition storage.Key, key []byte) {
	id, added := c.partitions.Add(partition)
	if added {
		c.spans = append(c.spans, span{})
	}
	s := &c.spans[id]
	if s.length = int32(len(key)); s.length <= s.room {
		copy(c.keys[s.start:], key)
		return
	}
	s.start, s.room = int32(len(c.keys)), s.length+s.length/4
	c.keys = append(append(c.keys, key...), make([]byte, s.room-s.length)...)
	if !keymap.Keep(c.account, c.partitions.Size()+keymap.SliceSize(c.spans)+cap(c.keys)) {
		*c = cutoffs{account: c.account}
		c.account.Set(0)
	}
}
