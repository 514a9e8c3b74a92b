// Package ordered keeps the rows of each partition in order, for top-N and window
// functions. It is not part of weir's public API.
//
// A partition is a B+ tree whose pages are values in a state table. A key for each
// row would give the order too, but not a row's position, which takes a count of
// all the rows before it. Here each link counts the rows below it, so a position
// costs one read per level. A small partition is a single page: one read and one
// write however many of its rows change, and no seek ever meets a tombstone.
package ordered

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// Mark is a property of entries that a tree counts.
type Mark uint8

const (
	// Every entry has this mark.
	Every Mark = iota
	// leader marks the first of each group of peers, if Options.Peers is set.
	leader
	// FirstMark is the first of the marks that a tree's user defines.
	FirstMark
)

// Marks is a set of marks.
type Marks uint64

// Has reports whether m is in the set.
func (s Marks) Has(m Mark) bool { return s&(1<<m) != 0 }

// With returns the set with m.
func (s Marks) With(m Mark) Marks { return s | 1<<m }

// Without returns the set without m.
func (s Marks) Without(m Mark) Marks { return s &^ (1 << m) }

// Entry is a row of a partition. Those that a tree returns are valid until Edit does.
type Entry struct {
	Key, Row []byte
	// Memo is what the tree's user has computed for the row.
	Memo  []byte
	Marks Marks
}

// Options are part of a tree's stored form, and so must not change.
type Options struct {
	// Marks is how many marks the user defines, at most 62.
	Marks int
	// Peers has the tree count the groups of rows that tie.
	Peers bool
	// Summarizer, if set, lets Fold take whole pages in one step.
	Summarizer Summarizer
}

// Tree edits one partition of a table at a time. Positions count from 0.
type Tree struct {
	env     operators.Env
	options Options
	table   *storage.Table

	root   *page
	totals []int // by mark
	lastID int64
	note   []byte
	// finger is the leaf that was last used, or nil, and base its first position.
	finger *page
	base   int

	memory
}

// NewTree returns an editor of the partitions in a table.
func NewTree(env operators.Env, table plan.TableID, options Options) *Tree {
	return &Tree{env: env, options: options, table: env.State.Table(table), totals: make([]int, int(FirstMark)+options.Marks)}
}

// A failure carries an error from any method up to Edit, as the value of a panic.
// Every step through a tree may read, and few formulas survive a check after each.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Edit calls edit, in which the other methods apply to the partition that has the
// given key, and then stores what has changed.
func (t *Tree) Edit(partition storage.Key, edit func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	t.open(partition)
	if err := edit(); err != nil {
		return err
	}
	t.save(t.root)
	return nil
}

// Note returns what SetNote was last given for the partition.
func (t *Tree) Note() []byte { return t.note }

// SetNote stores a few bytes with the partition.
func (t *Tree) SetNote(note []byte) { t.note, t.root.dirty = t.keep(note), true }

// Len returns the number of entries.
func (t *Tree) Len() int { return t.totals[Every] }

// At returns the entry at a position.
func (t *Tree) At(position int) Entry {
	p, i := t.locate(position)
	return p.items[i].Entry
}

// Find returns the position of the first entry at or after key, and whether it has that key.
func (t *Tree) Find(key []byte) (position int, found bool) {
	_, i, found := t.search(key)
	return t.base + i, found
}

// Count returns how many of the entries before a position have a mark.
func (t *Tree) Count(m Mark, position int) (n int) {
	if position >= t.Len() {
		return t.totals[m]
	}
	if m == Every {
		return position
	}
	p := t.top()
	for !p.leaf {
		i := 0
		for ; position >= p.items[i].counts[Every]; i++ {
			position, n = position-p.items[i].counts[Every], n+p.items[i].counts[m]
		}
		p = t.child(p, i)
	}
	for i := range p.items[:position] {
		n += int(p.items[i].Marks >> m & 1)
	}
	return n
}

// Nth returns the position of the entry that has a mark, and n others with it
// before it. If there is none it returns Len.
func (t *Tree) Nth(m Mark, n int) (position int) {
	if n >= t.totals[m] {
		return t.Len()
	}
	if m == Every {
		return n
	}
	p := t.top()
	for !p.leaf {
		i := 0
		for ; n >= p.items[i].counts[m]; i++ {
			position, n = position+p.items[i].counts[Every], n-p.items[i].counts[m]
		}
		p = t.child(p, i)
	}
	for i := 0; ; i++ {
		if n -= int(p.items[i].Marks >> m & 1); n < 0 {
			return position + i
		}
	}
}

// Next returns the first position from the given one on that has a mark, or Len.
func (t *Tree) Next(m Mark, position int) int { return t.Nth(m, t.Count(m, position)) }

// Group returns the number, from 0, of the group of peers that a position is in.
func (t *Tree) Group(position int) int { return t.Count(leader, position+1) - 1 }

// GroupStart returns the first position of a group of peers, or Len if there are fewer.
func (t *Tree) GroupStart(group int) int { return t.Nth(leader, group) }

// Insert adds an entry whose key is new, and returns its position. Its peers are
// the entries whose keys share its first orderLength bytes.
func (t *Tree) Insert(e Entry, orderLength int) int {
	e = Entry{t.keep(e.Key), t.keep(e.Row), t.keep(e.Memo), e.Marks.With(Every)}
	if t.options.Peers {
		position, _ := t.Find(e.Key)
		isPeer := func(at int) bool {
			return at >= 0 && at < t.Len() && bytes.HasPrefix(t.At(at).Key, e.Key[:orderLength])
		}
		if !isPeer(position - 1) {
			e.Marks = e.Marks.With(leader)
			if isPeer(position) {
				t.Mark(position, leader, false)
			}
		}
	}
	p, i, _ := t.search(e.Key)
	position := t.base + i
	p.items = slices.Insert(p.items, i, item{Entry: e})
	t.changed(p, 0, e.Marks, true)
	t.split(p, i)
	return position
}

// Remove deletes the entry at a position.
func (t *Tree) Remove(position int) {
	p, i := t.locate(position)
	marks := p.items[i].Marks
	p.items = slices.Delete(p.items, i, i+1)
	t.changed(p, marks, 0, true)
	t.prune(p)
	if marks.Has(leader) && position < t.Len() {
		t.Mark(position, leader, true)
	}
}

// SetRow replaces the row at a position.
func (t *Tree) SetRow(position int, row []byte) {
	p, i := t.locate(position)
	p.items[i].Row = t.keep(row)
	t.changed(p, 0, 0, true)
	t.split(p, -1)
}

// SetMemo replaces the memo at a position.
func (t *Tree) SetMemo(position int, memo []byte) {
	p, i := t.locate(position)
	p.items[i].Memo = t.keep(memo)
	t.changed(p, 0, 0, false)
	t.split(p, -1)
}

// Mark gives a mark to the entry at a position, or takes it away.
func (t *Tree) Mark(position int, m Mark, on bool) {
	p, i := t.locate(position)
	if e := &p.items[i]; e.Marks.Has(m) != on {
		before := e.Marks
		e.Marks ^= 1 << m
		t.changed(p, before, e.Marks, false)
	}
}

// locate returns the leaf that has a position, and the place in it.
func (t *Tree) locate(position int) (*page, int) {
	if p := t.finger; p != nil && position >= t.base && position < t.base+len(p.items) && !t.crowded() {
		return p, position - t.base
	}
	p, base := t.top(), 0
	for !p.leaf {
		i := 0
		for ; position >= base+p.items[i].counts[Every]; i++ {
			base += p.items[i].counts[Every]
		}
		p = t.child(p, i)
	}
	t.finger, t.base = p, base
	return p, position - base
}

// search puts the finger on the leaf where a key belongs, and returns its place there.
func (t *Tree) search(key []byte) (leaf *page, at int, found bool) {
	p, base := t.top(), 0
	for !p.leaf {
		// The first link takes all that is below the second, whatever its own key.
		i, found := searchItems(p.items[1:], key)
		if found {
			i++
		}
		for j := range p.items[:i] {
			base += p.items[j].counts[Every]
		}
		p = t.child(p, i)
	}
	t.finger, t.base = p, base
	at, found = searchItems(p.items, key)
	return p, at, found
}

func searchItems(items []item, key []byte) (int, bool) {
	low, high := 0, len(items)
	for low < high {
		if mid := (low + high) / 2; bytes.Compare(items[mid].Key, key) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low, low < len(items) && bytes.Equal(items[low].Key, key)
}
