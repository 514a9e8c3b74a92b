package ordered

import (
	"cmp"
	"encoding/binary"
	"unsafe"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// A partition is stored as
//
//	partition           →  last page id | note | page
//	partition | page id →  page
//
//	page   0 | n | { key | row | memo | marks }...
//	       1 | n | { key | summary | page id | a count for each mark }...

const (
	// workingBytes is how much of a partition is in memory before it is all
	// written and dropped. It is room for a few hundred pages.
	workingBytes = 2 << 20
	chunkBytes   = 32 << 10
	pageSize     = int(unsafe.Sizeof(page{}) + (pageItems+1)*unsafe.Sizeof(item{}))
)

// memory is what a tree holds during an Edit. Bytes are reused only by the next
// Edit, so that an entry stays valid when its page is dropped.
type memory struct {
	partition, key storage.Key
	value, chunk   []byte
	// pages are for reuse, beyond the first few that are used.
	pages []*page
	used  int
	// held counts the chunks and the used pages.
	held, limit int
}

// Size returns the bytes that the tree occupies.
func (t *Tree) Size() int {
	return cap(t.partition) + cap(t.key) + cap(t.value) + t.held + (len(t.pages)-t.used)*pageSize
}

// Release frees the tree's memory, between Edits.
func (t *Tree) Release() { t.memory, t.root, t.finger, t.note = memory{}, nil, nil, nil }

// keep returns a copy of b.
func (m *memory) keep(b []byte) []byte {
	if len(b) == 0 {
		return nil
	}
	if cap(m.chunk)-len(m.chunk) < len(b) {
		m.chunk = make([]byte, 0, max(chunkBytes, len(b)))
		m.held += cap(m.chunk)
	}
	start := len(m.chunk)
	m.chunk = append(m.chunk, b...)
	return m.chunk[start:len(m.chunk):len(m.chunk)]
}

// blank returns an empty page, with room for the item that makes it split.
func (m *memory) blank() *page {
	if m.used == len(m.pages) {
		m.pages = append(m.pages, &page{items: make([]item, 0, pageItems+1)})
	}
	m.used++
	m.held += pageSize
	return m.pages[m.used-1]
}

func (m *memory) crowded() bool { return m.held > m.limit }

func (t *Tree) keyOf(l *link) storage.Key {
	if l == nil {
		return t.partition
	}
	t.key = codec.AppendInt(append(t.key[:0], t.partition...), l.id)
	return t.key
}

func (t *Tree) open(partition storage.Key) {
	t.partition, t.chunk = append(t.partition[:0], partition...), t.chunk[:0]
	t.loadRoot()
}

// top returns the root, for a walk down. It is where memory is freed, so nothing
// may point to a page when it is called.
func (t *Tree) top() *page {
	if t.crowded() {
		check(t.env.Err())
		t.save(t.root)
		t.chunk = nil
		t.loadRoot()
	}
	return t.root
}

func (t *Tree) loadRoot() {
	for _, p := range t.pages[:t.used] {
		clear(p.items)
		*p = page{items: p.items[:0], first: link{counts: p.first.counts}}
	}
	t.finger, t.note, t.lastID, t.used, t.held = nil, nil, 0, 0, cap(t.chunk)
	t.root = t.blank()
	t.root.leaf = true
	stored, found, err := t.table.Get(t.partition)
	check(err)
	if found {
		in := codec.NewReader(t.keep(stored))
		t.lastID, t.note = in.Int(), in.Sized()
		t.decode(t.root, &in)
	}
	t.root.count(t.totals)
	t.limit = t.held + workingBytes
}

// child returns the page that item i of p links to.
func (t *Tree) child(p *page, i int) *page {
	l := p.items[i].link
	if l.child == nil {
		stored, found, err := t.table.Get(t.keyOf(l))
		if !found {
			check(cmp.Or(err, error(codec.ErrCorrupt)))
		}
		in := codec.NewReader(t.keep(stored))
		l.child = t.blank()
		l.child.parent, l.child.up = p, l
		t.decode(l.child, &in)
	}
	return l.child
}

func (t *Tree) decode(p *page, in *codec.Reader) {
	p.leaf = in.Uint() == 0
	n, marks := int(min(in.Uint(), pageItems)), len(t.totals)
	if p.leaf {
		for range n {
			p.items = append(p.items, item{Entry: Entry{in.Sized(), in.Sized(), in.Sized(), Marks(in.Uint())}})
		}
	} else {
		links, counts := make([]link, n), make([]int, n*marks)
		t.held += keymap.SliceSize(links) + keymap.SliceSize(counts)
		for i := range links {
			p.items = append(p.items, item{Entry{Key: in.Sized()}, &links[i]})
			links[i] = link{summary: in.Sized(), id: in.Int(), counts: counts[i*marks:][:marks]}
			for m := range marks {
				links[i].counts[m] = int(in.Uint())
			}
		}
	}
	check(in.Err())
}

// save writes the pages in or below p that have changed.
func (t *Tree) save(p *page) {
	for i := range p.items {
		if l := p.items[i].link; l != nil && l.child != nil {
			t.summarize(l)
			t.save(l.child)
		}
	}
	if !p.dirty {
		return
	}
	p.dirty, t.value = false, t.value[:0]
	if p.up == nil {
		if len(p.items) == 0 && len(t.note) == 0 {
			check(t.table.Delete(t.partition))
			return
		}
		t.value = codec.AppendSized(binary.AppendVarint(t.value, t.lastID), t.note)
	}
	t.value = p.encode(t.value)
	check(t.table.Put(t.keyOf(p.up), t.value))
}

func (p *page) encode(dst []byte) []byte {
	kind := byte(1)
	if p.leaf {
		kind = 0
	}
	dst = binary.AppendUvarint(append(dst, kind), uint64(len(p.items)))
	for i := range p.items {
		it := &p.items[i]
		if dst = codec.AppendSized(dst, it.Key); p.leaf {
			dst = binary.AppendUvarint(codec.AppendSized(codec.AppendSized(dst, it.Row), it.Memo), uint64(it.Marks))
			continue
		}
		dst = binary.AppendVarint(codec.AppendSized(dst, it.summary), it.id)
		for _, n := range it.counts {
			dst = binary.AppendUvarint(dst, uint64(n))
		}
	}
	return dst
}
