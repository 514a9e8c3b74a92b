package storage

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cockroachdb/pebble"
)

// layer reads one generation of a table's writes: an arena, a segment's spilled
// runs, or the durable store. A newer layer hides an older one's keys.
type layer interface {
	// get finds the layer's last write of key. It loses the layer's position.
	get(key Key) (value []byte, deleted, found bool)
	// seek moves to the first key at or after from, and returns it, or nil. With
	// inGroup the layer may end after the last key of from's group.
	seek(from Key, inGroup bool) Key
	next() Key
	// measure raises some ceilings to the layer's keys. It loses the layer's position.
	measure(c *ceilings, vnodes Vnodes) error
	value() (value []byte, deleted bool)
	// err returns what made the last call find nothing, if not the end.
	err() error
	close()
}

// lookAhead is how many steps before a scan needs a record it is prefetched. Records lie in
// the order of their writing, so each step would otherwise wait for memory.
const lookAhead = 6

type arenaLayer struct {
	arena *arena
	rest  [][]entry // what is left of each run, oldest run first
	at    entry
}

func (l *arenaLayer) get(key Key) ([]byte, bool, bool) {
	r, found := l.arena.find(key)
	if !found {
		return nil, false, false
	}
	value, deleted := l.arena.value(r)
	return value, deleted, true
}

func (l *arenaLayer) seek(from Key, _ bool) Key {
	a := l.arena
	a.sort(false)
	l.rest = l.rest[:0]
	for i, end := range a.runs {
		l.rest = append(l.rest, a.search(a.entries[a.runStart(i):end], from))
	}
	return l.next()
}

func (l *arenaLayer) next() Key {
	lowest := -1
	for i, run := range l.rest {
		if len(run) == 0 {
			continue
		}
		if lowest >= 0 {
			c := l.arena.compare(run[0], l.rest[lowest][0])
			if c > 0 {
				continue
			}
			if c == 0 {
				l.rest[lowest] = l.rest[lowest][1:]
			}
		}
		lowest = i
	}
	if lowest < 0 {
		return nil
	}
	l.at, l.rest[lowest] = l.rest[lowest][0], l.rest[lowest][1:]
	if rest := l.rest[lowest]; len(rest) > lookAhead {
		l.arena.prefetch(rest[lookAhead].Ref)
	}
	return l.arena.key(l.at.Ref)
}

// measure does not sort the arena, for a cursor may be reading it.
func (l *arenaLayer) measure(c *ceilings, _ Vnodes) error {
	for _, e := range l.arena.entries {
		c.raise(l.arena.key(e.Ref))
	}
	return nil
}

func (l *arenaLayer) value() ([]byte, bool) { return l.arena.value(l.at.Ref) }
func (l *arenaLayer) err() error            { return nil }
func (l *arenaLayer) close()                {}

// pebbleLayer reads the keys under one 4-byte prefix of a Pebble: a table of the
// durable store, or the runs of one segment in the scratch store.
type pebbleLayer struct {
	iter   *pebble.Iterator
	lsm    *lsm
	buffer []byte
	// limit is the end of the group, if that is being read without the filters.
	limit []byte
	seeks uint
	// misread is the lsm's as a move began, and failure is set if it was another as that ended.
	misread *error
	failure error
}

// In the scratch store a delete has to be readable, so each value starts with a mark.
const (
	markPut byte = iota
	markDelete
)

func newPebbleLayer(l *lsm, from pebble.Reader, prefix []byte) (*pebbleLayer, error) {
	iter, err := from.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: prefixEnd(prefix), UseL6Filters: true})
	if err != nil {
		return nil, l.named(err)
	}
	return &pebbleLayer{iter: iter, lsm: l, buffer: bytes.Clone(prefix)}, nil
}

func (l *pebbleLayer) get(key Key) ([]byte, bool, bool) {
	if !bytes.Equal(l.seek(key, true), key) {
		return nil, false, false
	}
	value, deleted := l.value()
	return value, deleted, true
}

func (l *pebbleLayer) seek(from Key, inGroup bool) Key {
	l.begin()
	l.buffer = append(l.buffer[:tableIDSize], from...)
	switch l.limit, l.seeks = l.limit[:0], l.seeks+1; {
	case !inGroup:
		return l.key(l.iter.SeekGE(l.buffer))
	case !l.lsm.filters.wanted():
		// Without a limit it would step over all the deletes that follow the group.
		l.limit = toPrefixEnd(append(l.limit, l.buffer[:comparer.Split(l.buffer)]...))
		return l.key(l.iter.SeekGEWithLimit(l.buffer, l.limit) == pebble.IterValid)
	case l.seeks%sampledSeeks == 0:
		return l.key(l.lsm.filters.weigh(l.iter, l.buffer))
	}
	return l.key(l.iter.SeekPrefixGE(l.buffer))
}

func (l *pebbleLayer) next() Key {
	if l.begin(); len(l.limit) > 0 {
		return l.key(l.iter.NextWithLimit(l.limit) == pebble.IterValid)
	}
	return l.key(l.iter.Next())
}

func (l *pebbleLayer) measure(c *ceilings, vnodes Vnodes) error {
	for v := range vnodes.All() {
		l.begin()
		l.buffer = append(l.buffer[:tableIDSize], byte(v))
		if key := l.key(l.iter.SeekLTWithLimit(prefixEnd(l.buffer), l.buffer) == pebble.IterValid); key != nil {
			c.raise(key)
		} else if err := l.err(); err != nil {
			return err
		}
	}
	return nil
}

func (l *pebbleLayer) begin() { l.misread, l.failure = l.lsm.misread.Load(), nil }

// key ends a move.
func (l *pebbleLayer) key(valid bool) Key {
	if misread := l.lsm.misread.Load(); misread != l.misread {
		l.failure = *misread
		return nil
	} else if !valid {
		return nil
	}
	return l.iter.Key()[tableIDSize:]
}

func (l *pebbleLayer) value() ([]byte, bool) {
	value := l.iter.Value()
	if l.lsm.scratch && len(value) > 0 {
		return value[1:], value[0] == markDelete
	}
	return value, false
}

func (l *pebbleLayer) err() error {
	if err := l.iter.Error(); err != nil || l.failure != nil {
		return l.lsm.named(cmp.Or(err, l.failure))
	}
	return nil
}

// close drops the iterator's error, which err has reported already.
func (l *pebbleLayer) close() { _ = l.iter.Close() }

// stack is the layers of a table, newest first, read as one. It holds a
// reference to each segment behind them.
type stack struct {
	layers   []layer
	segments []*segment
	mutable  int   // how many of the layers are the mutable segment's
	keys     []Key // where each layer stands, as far down as the seek went
	top      int   // the newest layer that stands at the lowest key
	within   Key   // the prefix of the keys that the seek is for
	failure  error
}

// addSegment takes over one reference to seg.
func (s *stack) addSegment(seg *segment) error {
	s.segments = append(s.segments, seg)
	s.layers = append(s.layers, &arenaLayer{arena: seg.arena})
	if seg.runs == nil {
		return nil
	}
	return s.addPebble(&seg.runs.in.lsm, seg.runs.in.db, seg.runs.prefix)
}

func (s *stack) addPebble(of *lsm, from pebble.Reader, prefix []byte) error {
	l, err := newPebbleLayer(of, from, prefix)
	if err == nil {
		s.layers = append(s.layers, l)
	}
	return err
}

// get and seek read so many layers.
func (s *stack) get(key Key, depth int) ([]byte, bool, error) {
	for _, l := range s.layers[:depth] {
		if value, deleted, found := l.get(key); found || l.err() != nil {
			return value, found && !deleted, l.err()
		}
	}
	return nil, false, nil
}

// seek and next return the lowest key, deleted or not; nil at the end or on failure.
func (s *stack) seek(from Key, inGroup bool, depth int) Key {
	s.keys, s.failure = s.keys[:0], nil
	for _, l := range s.layers[:depth] {
		s.keys = append(s.keys, s.checked(l, l.seek(from, inGroup)))
	}
	return s.lowest()
}

func (s *stack) next() Key {
	// The top layer moves last, since the others are compared with its key.
	for i := len(s.keys) - 1; i >= s.top; i-- {
		if i == s.top || bytes.Equal(s.keys[i], s.keys[s.top]) {
			s.keys[i] = s.checked(s.layers[i], s.layers[i].next())
		}
	}
	return s.lowest()
}

func (s *stack) checked(l layer, key Key) Key {
	if key == nil && s.failure == nil {
		s.failure = l.err()
	}
	return key
}

func (s *stack) lowest() Key {
	var lowest Key
	for i, key := range s.keys {
		if key != nil && (lowest == nil || bytes.Compare(key, lowest) < 0) {
			lowest, s.top = key, i
		}
	}
	if s.failure != nil {
		return nil
	}
	return lowest
}

// alone reports that no older layer has the key at which the stack stands.
func (s *stack) alone() bool {
	return !slices.ContainsFunc(s.keys[s.top+1:], func(key Key) bool { return bytes.Equal(key, s.keys[s.top]) })
}

func (s *stack) value() ([]byte, bool) { return s.layers[s.top].value() }

// dropArenas lets go of the memory that a stack pins, which must not be read again before it is
// reopened. It closes nothing, for a value that it has returned may still be in use.
func (s *stack) dropArenas() {
	for _, l := range s.layers {
		if l, ok := l.(*arenaLayer); ok {
			*l = arenaLayer{}
		}
	}
	clear(s.keys[:cap(s.keys)])
}

// close leaves the stack empty and ready for reuse.
func (s *stack) close() {
	for _, l := range s.layers {
		l.close()
	}
	for _, seg := range s.segments {
		seg.release()
	}
	*s = stack{}
}
