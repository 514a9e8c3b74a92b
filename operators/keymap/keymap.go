// Package keymap numbers byte strings densely, so that an operator can keep what
// it knows of each in plain slices. It is not part of weir's public API.
//
// A Go map would do, but the collector walks one on every cycle, and a cache
// holds millions of keys. This has three slices and no pointers in them.
package keymap

import (
	"bytes"
	"hash/maphash"

	"github.com/weirdb/weir/storage/keysort"
)

// Map gives each distinct key the next number from 0. The zero Map is empty.
type Map struct {
	// slots is open-addressed: the hash's low 32 bits, then the number plus 1.
	slots []uint64
	keys  []byte
	ends  []int
}

var seed = maphash.MakeSeed()

// Len returns the number of keys.
func (m *Map) Len() int { return len(m.ends) }

// Size returns the bytes that the map occupies.
func (m *Map) Size() int { return 8*cap(m.slots) + cap(m.keys) + 8*cap(m.ends) }

// Key returns the key that has a number.
func (m *Map) Key(id int32) []byte {
	start := 0
	if id > 0 {
		start = m.ends[id-1]
	}
	return m.keys[start:m.ends[id]:m.ends[id]]
}

// Find returns key's number, if it has one.
func (m *Map) Find(key []byte) (id int32, found bool) {
	if len(m.slots) == 0 {
		return 0, false
	}
	slot, _ := m.probe(key)
	return int32(*slot) - 1, *slot != 0
}

// Add returns key's number, and whether this call gave it.
func (m *Map) Add(key []byte) (id int32, added bool) {
	if 2*len(m.ends) >= len(m.slots) {
		m.grow()
	}
	slot, hash := m.probe(key)
	if *slot != 0 {
		return int32(*slot) - 1, false
	}
	m.keys = append(m.keys, key...)
	m.ends = append(m.ends, len(m.keys))
	*slot = uint64(hash)<<32 | uint64(len(m.ends))
	return int32(len(m.ends) - 1), true
}

// Reset empties the map and keeps its memory.
func (m *Map) Reset() {
	clear(m.slots)
	m.keys, m.ends = m.keys[:0], m.ends[:0]
}

// Sorted reuses dst to list the numbers from first on, as Refs in the order of their keys.
// That is the order in which a table reads them fastest.
func (m *Map) Sorted(dst []keysort.Entry, first int) []keysort.Entry {
	dst = dst[:0]
	for id := first; id < m.Len(); id++ {
		dst = append(dst, keysort.New(m.Key(int32(id)), uint64(id)))
	}
	keysort.Sort(dst, func(id uint64) []byte { return m.Key(int32(id)) })
	return dst
}

func (m *Map) probe(key []byte) (*uint64, uint32) {
	hash, mask := uint32(maphash.Bytes(seed, key)), uint32(len(m.slots)-1)
	for i := hash; ; i++ {
		slot := &m.slots[i&mask]
		if *slot == 0 || uint32(*slot>>32) == hash && bytes.Equal(m.Key(int32(*slot)-1), key) {
			return slot, hash
		}
	}
}

func (m *Map) grow() {
	old := m.slots
	m.slots = make([]uint64, max(16, 2*len(old)))
	mask := uint32(len(m.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := uint32(slot >> 32)
			for m.slots[i&mask] != 0 {
				i++
			}
			m.slots[i&mask] = slot
		}
	}
}
