package join

import (
	"bytes"

	"github.com/weirdb/weir/storage"
)

// A group beyond either limit is streamed from the table instead. That keeps a
// hot key out of memory, and bounds the search for a row that is deleted.
const (
	largeGroupRows  = 128
	largeGroupBytes = 128 << 10
)

// cache is a copy of some of a side's groups, which are its rows by join key. A
// write goes to the table, and here too if its group is here.
type cache struct {
	lists
	// dead counts the bytes that no group holds any more.
	dead int
	// complete is set while every stored group has an entry, so that a miss needs
	// no read. It is so from an empty table until the first eviction.
	complete bool
}

type groupState uint8

const (
	held   groupState = iota // the list is all of its rows
	unread                   // its rows are to be read when it is next probed
	large                    // its rows are streamed each time
)

// open returns the number of a group, which it adds if need be.
func (c *cache) open(group storage.Key) int32 {
	if c.complete {
		return c.lists.open(group, held)
	}
	return c.lists.open(group, unread)
}

// insert adds a value of so many rows to a group if that is held, and reports whether it still is.
func (c *cache) insert(id int32, key storage.Key, value []byte, rows int32) bool {
	g := &c.groups[id]
	if g.state == held && (g.rows+rows > largeGroupRows || int(g.bytes)+len(key)+len(value) > largeGroupBytes) {
		c.dead += int(g.bytes)
		*g = list{first: none, state: large}
	}
	if g.state == held {
		c.push(id, key, value, rows)
	}
	return g.state == held
}

// store follows a write to the table.
func (c *cache) store(group, key storage.Key, value []byte, rows int32) {
	if c.complete {
		c.insert(c.open(group), key, value, rows)
	} else if id, found := c.ids.Find(group); found {
		c.insert(id, key, value, rows)
	}
}

// remove follows a delete from the table.
func (c *cache) remove(group, key storage.Key) {
	id, found := c.ids.Find(group)
	if !found {
		return
	}
	g := &c.groups[id]
	for link := &g.first; *link != none; link = &c.items[*link].next {
		if stored, _ := c.item(*link); bytes.Equal(stored, key) {
			it := c.items[*link]
			g.rows, g.bytes, c.dead = g.rows-it.rows, g.bytes-it.allSize, c.dead+int(it.allSize)
			*link = it.next
			return
		}
	}
}

// wasteful reports that deleted rows take most of the data, and enough of the
// whole to pay for a compaction. Without one, a small side that keeps changing
// would grow until it had pushed itself, and others, out of the pool.
func (c *cache) wasteful() bool {
	return c.dead > largeGroupBytes && c.dead > c.used/2 && c.dead > c.ids.Len()
}

// compacted returns a cache without the deleted rows and the empty groups.
func (c *cache) compacted() cache {
	fresh := cache{complete: c.complete, lists: lists{items: make([]item, 0, len(c.items)/2)}}
	for old, g := range c.groups {
		if g.state == held && g.rows == 0 {
			continue
		}
		id := fresh.lists.open(c.ids.Key(int32(old)), g.state)
		for at := g.first; at != none; at = c.items[at].next {
			key, value := c.item(at)
			fresh.push(id, key, value, c.items[at].rows)
		}
	}
	return fresh
}
