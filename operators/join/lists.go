package join

import (
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
)

const (
	none = -1

	firstChunk   = 256
	largestChunk = 1 << 20
)

// lists keeps a linked list of keys and values for each of some groups, without a pointer for any.
type lists struct {
	ids    keymap.Map
	groups []list
	items  []item
	// chunks hold the items' bytes, which one slice would copy again and again as it grew.
	// Those beyond current are empty.
	chunks  [][]byte
	current int
	// used and room are the sums of their lengths and of their capacities.
	used, room int
}

type list struct {
	first       int32
	rows, bytes int32
	state       groupState
	scans       uint8 // of a large group that waits
}

// An item's key and then its value lie in a chunk from start on.
type item struct {
	chunk, start     int32
	next, rows       int32
	keySize, allSize int32
}

// open returns the number of a group, which it adds in the given state if need be.
func (l *lists) open(group storage.Key, state groupState) int32 {
	id, added := l.ids.Add(group)
	if added {
		l.groups = append(l.groups, list{first: none, state: state})
	}
	return id
}

func (l *lists) item(at int32) (key storage.Key, value []byte) {
	it := &l.items[at]
	all := l.chunks[it.chunk][it.start : it.start+it.allSize]
	return all[:it.keySize], all[it.keySize:]
}

// push puts an item that stands for so many rows at the front of a group.
func (l *lists) push(id int32, key, value []byte, rows int32) {
	g, size := &l.groups[id], int32(len(key)+len(value))
	chunk := l.reserve(int(size))
	l.items = append(l.items, item{chunk: int32(l.current), start: int32(len(*chunk)), next: g.first, rows: rows, keySize: int32(len(key)), allSize: size})
	*chunk = append(append(*chunk, key...), value...)
	g.first, g.rows, g.bytes = int32(len(l.items)-1), g.rows+rows, g.bytes+size
}

// reserve makes current a chunk that has room for so many bytes.
func (l *lists) reserve(size int) *[]byte {
	for l.used += size; l.current < len(l.chunks); l.current++ {
		if chunk := &l.chunks[l.current]; cap(*chunk)-len(*chunk) >= size {
			return chunk
		}
	}
	chunk := make([]byte, 0, max(size, min(max(l.room/2, firstChunk), largestChunk)))
	l.chunks, l.room = append(l.chunks, chunk), l.room+cap(chunk)
	return &l.chunks[l.current]
}

func (l *lists) size() int {
	return l.ids.Size() + keymap.SliceSize(l.groups) + keymap.SliceSize(l.items) + l.room
}

// reset empties the lists, and keeps their memory if a good part of it was used.
func (l *lists) reset() {
	if l.used <= l.room/8 {
		*l = lists{}
		return
	}
	l.ids.Reset()
	l.groups, l.items, l.current, l.used = l.groups[:0], l.items[:0], 0, 0
	for i := range l.chunks {
		l.chunks[i] = l.chunks[i][:0]
	}
}
