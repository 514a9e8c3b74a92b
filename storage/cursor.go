package storage

import "bytes"

// Cursor reads a table in key order:
//
//	for c := table.Scan(prefix); c.Next(); { use(c.Key(), c.Value()) }
//
// and then check Err.
type Cursor struct {
	stack stack
	// table is set if the cursor follows a table that is being written. When a
	// spill moves its keys, the cursor opens the new layers and finds its place.
	table   *Table
	version int

	prefix Key
	key    Key // where to start, then the current key
	end    Key // empty unless Until has set it
	value  []byte
	state  cursorState
	err    error
}

type cursorState uint8

const (
	cursorDone cursorState = iota
	cursorStarting
	cursorOnKey
)

// Seek restarts the cursor on the keys that begin with prefix, from the first
// at or after from, which must itself begin with prefix. Both may be nil.
func (c *Cursor) Seek(prefix, from Key) *Cursor {
	c.prefix, c.key = append(c.prefix[:0], prefix...), append(c.key[:0], from...)
	c.end, c.state, c.err = c.end[:0], cursorStarting, nil
	return c
}

// Until ends the scan before a key, unless that is empty. It then steps over none of
// the uncommitted deletes beyond.
func (c *Cursor) Until(end Key) *Cursor {
	c.end = append(c.end[:0], end...)
	return c
}

// Next moves to the next key, and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.state == cursorDone {
		return false
	}
	for key := c.step(); key != nil && bytes.HasPrefix(key, c.prefix); key = c.stack.next() {
		if c.table != nil {
			c.table.shard.reads++
		}
		if len(c.end) > 0 && bytes.Compare(key, c.end) >= 0 {
			break
		}
		if value, deleted := c.stack.value(); !deleted {
			c.key, c.value, c.state = append(c.key[:0], key...), value, cursorOnKey
			return true
		}
	}
	if c.err == nil {
		c.err = c.stack.failure
	}
	c.state = cursorDone
	return false
}

// step returns the first key, deleted or not, that the caller has not seen.
func (c *Cursor) step() Key {
	moved := c.table != nil && c.version != c.table.version
	if moved {
		if c.err = c.table.open(&c.stack); c.err != nil {
			return nil
		}
		c.version = c.table.version
	} else if c.state == cursorOnKey {
		return c.stack.next()
	}
	inGroup := c.prefix.grouped() && len(c.prefix) > int(c.prefix[1])
	depth := len(c.stack.layers)
	if c.table != nil && len(c.prefix) > 0 {
		if depth, c.err = c.table.depth(&c.stack, c.key); c.err != nil {
			return nil
		}
	}
	c.stack.within = c.prefix
	key := c.stack.seek(c.key, inGroup, depth)
	if c.state == cursorOnKey && bytes.Equal(key, c.key) {
		return c.stack.next()
	}
	return key
}

// remove deletes the current key of a table's cursor, which must not have been written since
// the scan began. One that came within the epoch leaves no trace for the commit to write.
func (c *Cursor) remove() error {
	t := c.table
	if top, ok := c.stack.layers[c.stack.top].(*arenaLayer); ok && c.version == t.version && t.mutable != nil && top.arena == t.mutable.arena && c.stack.alone() {
		top.arena.annul(top.at.Ref)
		return nil
	}
	return t.Delete(c.key)
}

// Key returns the current key, which is valid until the cursor moves.
func (c *Cursor) Key() Key { return c.key }

// Value returns the current value, which is valid until the cursor moves.
func (c *Cursor) Value() []byte { return c.value }

// Err returns the failure that ended the scan, if any.
func (c *Cursor) Err() error { return c.err }

// Close releases what the cursor reads.
func (c *Cursor) Close() {
	c.stack.close()
	c.state, c.value = cursorDone, nil
}
