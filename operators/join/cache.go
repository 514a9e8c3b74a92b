package join

import (
	"bytes"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
)

// A group beyond either limit is streamed from the table instead. That keeps a
// hot key out of memory, and bounds the search for a row that is deleted.
const (
	largeGroupRows  = 128
	largeGroupBytes = 128 << 10
)

const none = -1

// cache is a copy of some of a side's groups, which are its rows by join key. A
// write goes to the table, and here too if its group is here.
type cache struct {
	ids    keymap.Map
	groups []cachedGroup
	rows   []cachedRow
	data   []byte
	// dead counts the bytes of data that no group holds any more.
	dead int
	// complete is set while every stored group has an entry, so that a miss needs
	// no read. It is so from an empty table until the first eviction.
	complete bool
}

type cachedGroup struct {
	first       int32 // a linked list of rows
	rows, bytes int32
	state       groupState
}

type groupState uint8

const (
	held   groupState = iota // the list is all of its rows
	unread                   // its rows are to be read when it is next probed
	large                    // its rows are streamed each time
)

// cachedRow's key and then its value lie in data from start on.
type cachedRow struct {
	start            int
	next             int32
	keySize, allSize int32
}

// open returns the number of a group, which it adds if need be.
func (c *cache) open(key storage.Key) int32 {
	id, added := c.ids.Add(key)
	if added {
		g := cachedGroup{first: none, state: unread}
		if c.complete {
			g.state = held
		}
		c.groups = append(c.groups, g)
	}
	return id
}

func (c *cache) row(at int32) (key storage.Key, value []byte) {
	r := c.rows[at]
	all := c.data[r.start : r.start+int(r.allSize)]
	return all[:r.keySize], all[r.keySize:]
}

// insert adds a row to a group if that is held, and reports whether it still is.
func (c *cache) insert(id int32, key storage.Key, value []byte) bool {
	g, size := &c.groups[id], len(key)+len(value)
	if g.rows == largeGroupRows || g.state == held && int(g.bytes)+size > largeGroupBytes {
		c.dead += int(g.bytes)
		*g = cachedGroup{first: none, state: large}
	}
	if g.state != held {
		return false
	}
	c.rows = append(c.rows, cachedRow{start: len(c.data), next: g.first, keySize: int32(len(key)), allSize: int32(size)})
	c.data = append(append(c.data, key...), value...)
	g.first, g.rows, g.bytes = int32(len(c.rows)-1), g.rows+1, g.bytes+int32(size)
	return true
}

// store follows a write to the table.
func (c *cache) store(group, key storage.Key, value []byte) {
	if c.complete {
		c.insert(c.open(group), key, value)
	} else if id, found := c.ids.Find(group); found {
		c.insert(id, key, value)
	}
}

// remove follows a delete from the table.
func (c *cache) remove(group, key storage.Key) {
	id, found := c.ids.Find(group)
	if !found {
		return
	}
	g := &c.groups[id]
	for link := &g.first; *link != none; link = &c.rows[*link].next {
		if stored, _ := c.row(*link); bytes.Equal(stored, key) {
			r := c.rows[*link]
			g.rows, g.bytes, c.dead = g.rows-1, g.bytes-r.allSize, c.dead+int(r.allSize)
			*link = r.next
			return
		}
	}
}

func (c *cache) size() int {
	return c.ids.Size() + keymap.SliceSize(c.groups) + keymap.SliceSize(c.rows) + cap(c.data)
}

// wasteful reports that deleted rows take most of the data, and enough of the
// whole to pay for a compaction. Without one, a small side that keeps changing
// would grow until it had pushed itself, and others, out of the pool.
func (c *cache) wasteful() bool {
	return c.dead > largeGroupBytes && c.dead > len(c.data)/2 && c.dead > c.ids.Len()
}

// compacted returns a cache without the deleted rows and the empty groups.
func (c *cache) compacted() cache {
	fresh := cache{complete: c.complete, rows: make([]cachedRow, 0, len(c.rows)/2), data: make([]byte, 0, len(c.data)-c.dead)}
	for old, g := range c.groups {
		if g.state == held && g.rows == 0 {
			continue
		}
		id := fresh.open(c.ids.Key(int32(old)))
		fresh.groups[id].state = g.state
		for at := g.first; at != none; at = c.rows[at].next {
			key, value := c.row(at)
			fresh.insert(id, key, value)
		}
	}
	return fresh
}
