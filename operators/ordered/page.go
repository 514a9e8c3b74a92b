package ordered

import (
	"math/bits"
	"slices"
)

// A page splits beyond either limit. Larger ones would make a change to one row
// write more, and smaller ones would make trees deeper.
const (
	pageItems = 64
	pageBytes = 4 << 10
)

// page is a node of the tree, as it is held in memory during an Edit.
type page struct {
	// up is the link that leads here from parent. Both are nil at the root.
	parent *page
	up     *link
	leaf   bool
	dirty  bool
	items  []item
	// first is room for up, in a page that is new.
	first link
}

// An item is an entry, in a leaf. In other pages it is a link, with Key at or
// below all the keys that the link leads to, and above those before them.
type item struct {
	Entry
	*link
}

type link struct {
	id     int64
	counts []int // by mark
	// summary is of the rows below, unless stale is set. Then child is loaded.
	summary []byte
	stale   bool
	child   *page
}

// changed notes that an entry of leaf p, which had the marks before, has those after.
func (t *Tree) changed(p *page, before, after Marks, rowsDiffer bool) {
	for ; p.up != nil; p = p.parent {
		p.dirty = true
		if before == after && (!rowsDiffer || t.options.Summarizer == nil) {
			return
		}
		recount(p.up.counts, before, after)
		p.up.stale = p.up.stale || rowsDiffer
	}
	p.dirty = true
	recount(t.totals, before, after)
}

func recount(counts []int, before, after Marks) {
	for rest := uint64(before ^ after); rest != 0; rest &= rest - 1 {
		m := bits.TrailingZeros64(rest)
		counts[m] += int(after>>m&1) - int(before>>m&1)
	}
}

// count sets counts to those of all the entries in or below p.
func (p *page) count(counts []int) {
	clear(counts)
	for i := range p.items {
		if p.leaf {
			recount(counts, 0, p.items[i].Marks)
			continue
		}
		for m, n := range p.items[i].counts {
			counts[m] += n
		}
	}
}

func (p *page) overfull() bool {
	size := 0
	for i := range p.items {
		it := &p.items[i]
		if size += len(it.Key) + len(it.Row) + len(it.Memo); !p.leaf {
			size += len(it.summary)
		}
	}
	// However huge its keys, an inner page must branch.
	return len(p.items) > pageItems || size > pageBytes && (len(p.items) > 3 || p.leaf && len(p.items) > 1)
}

func (p *page) place() int {
	return slices.IndexFunc(p.parent.items, func(it item) bool { return it.link == p.up })
}

// split halves p if it is too full. Added is the place of its new item, or -1.
func (t *Tree) split(p *page, added int) {
	if !p.overfull() {
		return
	}
	t.finger = nil
	if p.up == nil {
		// The root keeps its key, so its items move down.
		lower := t.newPage(p, p.leaf, p.items)
		clear(p.items)
		p.leaf, p.dirty, p.items = false, true, append(p.items[:0], item{link: lower.up})
		p = lower
	}
	parent, place, half := p.parent, p.place(), len(p.items)/2
	if p.leaf && added == len(p.items)-1 && place == len(parent.items)-1 {
		half = added // rows that arrive in order leave full pages behind
	}
	low := p.items[half].Key
	if p.leaf {
		low = separator(p.items[half-1].Key, low)
	}
	upper := t.newPage(parent, p.leaf, p.items[half:])
	p.items = slices.Delete(p.items, half, len(p.items))
	p.count(p.up.counts)
	p.dirty, p.up.stale, parent.dirty = true, true, true
	parent.items = slices.Insert(parent.items, place+1, item{Entry{Key: low}, upper.up})
	t.split(parent, place+1)
}

// separator returns the shortest prefix of above that is greater than below.
func separator(below, above []byte) []byte {
	n := 0
	for n < len(below) && below[n] == above[n] {
		n++
	}
	return above[:n+1]
}

// newPage returns a page of the items, and in it a link for parent to take.
func (t *Tree) newPage(parent *page, leaf bool, items []item) *page {
	t.lastID++
	t.root.dirty = true
	p := t.blank()
	p.parent, p.leaf, p.dirty, p.items = parent, leaf, true, append(p.items, items...)
	p.first = link{id: t.lastID, counts: append(p.first.counts[:0], t.totals...), stale: true, child: p}
	p.up = &p.first
	p.count(p.up.counts)
	p.adopt()
	return p
}

// adopt makes p the parent of the loaded pages that it links to.
func (p *page) adopt() {
	for i := range p.items {
		if l := p.items[i].link; l != nil && l.child != nil {
			l.child.parent = p
		}
	}
}

// prune removes p if it is empty, and the levels that no longer branch. Pages
// that are merely sparse are not merged: no path gets longer by a deletion.
func (t *Tree) prune(p *page) {
	for ; len(p.items) == 0 && p.up != nil; p = p.parent {
		place := p.place()
		p.parent.items = slices.Delete(p.parent.items, place, place+1)
		check(t.table.Delete(t.keyOf(p.up)))
		t.finger = nil
	}
	for root := t.root; !root.leaf && len(root.items) == 1; root.adopt() {
		only := t.child(root, 0)
		check(t.table.Delete(t.keyOf(only.up)))
		root.leaf, root.items, only.items, t.finger = only.leaf, only.items, root.items, nil
	}
}
