package session

import (
	"container/list"
	"sync"

	"github.com/weirdb/weir/storage/budget"
)

const (
	// cacheOwner is the name under which weir.memory shows the caches of all sessions.
	cacheOwner = "prepared statements"
	// cacheShare is the part of the Caches pool that one cache may fill. Operators leave it room.
	cacheShare = 8
	// entryBytes is what an entry takes in the map and in the list.
	entryBytes = 256
)

// cache keeps the values that were used last, up to a size. It is safe for concurrent use.
// Nothing needs to be taken out of it: what a closed statement has left is soon the oldest.
type cache[K comparable, V any] struct {
	account *budget.Account
	limit   int

	mu      sync.Mutex
	held    int
	entries map[K]*list.Element
	recent  list.List // of *entry, the latest first
}

type entry[K comparable, V any] struct {
	key   K
	value V
	size  int
}

func newCache[K comparable, V any](b *budget.Budget) *cache[K, V] {
	return &cache[K, V]{account: b.Open(budget.Caches, cacheOwner), limit: int(b.Limit(budget.Caches) / cacheShare), entries: map[K]*list.Element{}}
}

// get returns the zero value for a key that the cache lacks.
func (c *cache[K, V]) get(key K) (value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.recent.MoveToFront(e)
		value = e.Value.(*entry[K, V]).value
	}
	return value
}

// put replaces the value of a key. One that is larger than the whole cache only removes the last.
func (c *cache[K, V]) put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		c.remove(e)
	}
	if size += entryBytes; size <= c.limit {
		c.entries[key] = c.recent.PushFront(&entry[K, V]{key, value, size})
		for c.held += size; c.held > c.limit; {
			c.remove(c.recent.Back())
		}
	}
	c.account.Set(int64(c.held))
}

func (c *cache[K, V]) remove(e *list.Element) {
	removed := c.recent.Remove(e).(*entry[K, V])
	delete(c.entries, removed.key)
	c.held -= removed.size
}
