package join

import (
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
)

const none = -1

// lists keeps a linked list of keys and values for each of some groups, without a pointer.
type lists struct {
	ids    keymap.Map
	groups []list
	items  []item
	data   []byte
}

type list struct {
	first       int32
	rows, bytes int32
	state       groupState
}

// An item's key and then its value lie in data from start on.
type item struct {
	start            int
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
	all := l.data[it.start : it.start+int(it.allSize)]
	return all[:it.keySize], all[it.keySize:]
}

// push puts an item that stands for so many rows at the front of a group.
func (l *lists) push(id int32, key, value []byte, rows int32) {
	g, size := &l.groups[id], int32(len(key)+len(value))
	l.items = append(l.items, item{start: len(l.data), next: g.first, rows: rows, keySize: int32(len(key)), allSize: size})
	l.data = append(append(l.data, key...), value...)
	g.first, g.rows, g.bytes = int32(len(l.items)-1), g.rows+rows, g.bytes+size
}

func (l *lists) size() int {
	return l.ids.Size() + keymap.SliceSize(l.groups) + keymap.SliceSize(l.items) + cap(l.data)
}

// reset empties the lists, and keeps their memory if a good part of it was used.
func (l *lists) reset() {
	if len(l.data) <= cap(l.data)/8 {
		*l = lists{}
		return
	}
	l.ids.Reset()
	l.groups, l.items, l.data = l.groups[:0], l.items[:0], l.data[:0]
}
