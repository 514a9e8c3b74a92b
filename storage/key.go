package storage

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/cockroachdb/pebble"

	"github.com/weirdb/weir/sql/plan"
)

// VnodeCount is the number of hash slots over which rows are spread. It bounds
// the parallelism, and is recorded in the data directory.
const VnodeCount = 64

// Vnode is a hash slot. Each belongs to one actor of every fragment.
type Vnode uint8

// VnodeOf returns the slot of a hash.
func VnodeOf(hash uint64) Vnode { return Vnode(hash % VnodeCount) }

// Vnodes is a set of vnodes.
type Vnodes uint64

// AllVnodes is the whole set.
const AllVnodes = ^Vnodes(0)

// Has reports whether v is in the set.
func (s Vnodes) Has(v Vnode) bool { return s&(1<<v) != 0 }

// Count returns the size of the set.
func (s Vnodes) Count() int { return bits.OnesCount64(uint64(s)) }

// First returns the lowest vnode of a set that is not empty.
func (s Vnodes) First() Vnode { return Vnode(bits.TrailingZeros64(uint64(s))) }

// All yields the vnodes in ascending order.
func (s Vnodes) All() iter.Seq[Vnode] {
	return func(yield func(Vnode) bool) {
		for rest := s; rest != 0 && yield(rest.First()); rest &= rest - 1 {
		}
	}
}

// Key is the place of a row within its table. Build one with Start, append
// order-preserving parts to it, and call EndGroup on the way if rows are looked
// up by a leading part of the key:
//
//	vnode (1) | group length (1) | group | rest
//
// Pebble's Bloom filters cover a key up to the end of its group, so the search
// for a group that is absent, which is most of what a join does, reads no
// block. The length is 0 if there is no group, and the filters cover the whole
// key. In Pebble the table's id, in 4 big-endian bytes, comes first.
type Key []byte

const (
	tableIDSize = 4
	keyHeader   = 2
)

// Start reuses k's memory for a key in vnode v.
func (k Key) Start(v Vnode) Key { return append(k[:0], byte(v), 0) }

// EndGroup marks what k holds so far as its group.
func (k Key) EndGroup() Key {
	k[1] = byte(min(len(k)-1, 255))
	return k
}

// Vnode returns the vnode that k was started with.
func (k Key) Vnode() Vnode { return Vnode(k[0]) }

// Parts returns what was appended to k after Start.
func (k Key) Parts() []byte { return k[keyHeader:] }

func (k Key) grouped() bool { return len(k) >= keyHeader && k[1] != 0 }

func tablePrefix(id plan.TableID) []byte { return binary.BigEndian.AppendUint32(nil, uint32(id)) }

// comparer orders by bytes, and tells Pebble where a key's group ends.
var comparer = func() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name = "weir.v1"
	c.Split = func(key []byte) int {
		if len(key) < tableIDSize || !Key(key[tableIDSize:]).grouped() {
			return len(key)
		}
		return min(len(key), tableIDSize+1+int(key[tableIDSize+1]))
	}
	return &c
}()

// prefixEnd returns the lowest key above all that start with prefix, or nil.
func prefixEnd(prefix []byte) []byte { return toPrefixEnd(bytes.Clone(prefix)) }

// toPrefixEnd is prefixEnd in place.
func toPrefixEnd(end []byte) []byte {
	for i := len(end) - 1; i >= 0; i-- {
		if end[i]++; end[i] != 0 {
			return end[:i+1]
		}
	}
	return nil
}
