package storage

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"unsafe"

	"github.com/weirdb/weir/storage/keysort"
)

// arena is the part of a segment that is in memory: a log of puts and deletes,
// free of pointers so that the collector never walks it.
//
// A write only appends. Each index is built when a read first needs it, so a
// table that is only written, as most are, pays for one sort per epoch. A skip
// list would charge every write for an order that few readers want.
//
//	record: key length (4) | value length + 1, or 0 for a delete, or void (4) | key | value
type arena struct {
	chunks [][]byte
	logged int // bytes of keys and values
	size   int // capacity of the chunks
	voids  int

	// entries is a series of sorted runs, each ending at an element of runs, and
	// then the writes that are not sorted yet. Runs at least halve in length, so
	// there are few, and an entry is merged a logarithmic number of times.
	entries []entry
	runs    []int
	spare   []entry

	// slots is an open-addressed hash table of the latest record of each key.
	slots []slot
	keys  int
}

// ref locates a record: chunk<<32 | offset. A later record has a greater ref.
type ref = uint64

type entry = keysort.Entry

// slot is empty if its hash is 0.
type slot struct {
	hash uint64
	ref  ref
}

const (
	recordHeader    = 8
	firstChunk      = 1 << 10
	largestChunk    = 1 << 20
	prefetchedBytes = 256
	// void marks the delete of a key that no older layer has, which needs no tombstone.
	void = math.MaxUint32
)

var slotSeed = maphash.MakeSeed()

// footprint returns the bytes that the arena occupies.
func (a *arena) footprint() int {
	return a.size + (cap(a.entries)+cap(a.spare))*int(unsafe.Sizeof(entry{})) + cap(a.slots)*int(unsafe.Sizeof(slot{}))
}

func (a *arena) write(key, value []byte, deleted bool) {
	need := recordHeader + len(key) + len(value)
	last := len(a.chunks) - 1
	if last < 0 || cap(a.chunks[last])-len(a.chunks[last]) < need {
		chunk := make([]byte, 0, max(need, min(max(a.size, firstChunk), largestChunk)))
		a.chunks, a.size, last = append(a.chunks, chunk), a.size+cap(chunk), last+1
	}
	chunk := a.chunks[last]
	e := keysort.New(key, ref(last)<<32|ref(len(chunk)))
	marker := uint64(len(value) + 1)
	if deleted {
		marker = 0
	}
	chunk = binary.LittleEndian.AppendUint64(chunk, marker<<32|uint64(len(key)))
	a.chunks[last] = append(append(chunk, key...), value...)
	a.logged += len(key) + len(value)
	a.entries = append(a.entries, e)
	if a.slots != nil {
		a.index(e.Ref)
	}
}

func (a *arena) key(r ref) []byte {
	record := a.chunks[r>>32][uint32(r):]
	return record[recordHeader:][:binary.LittleEndian.Uint32(record)]
}

func (a *arena) value(r ref) (value []byte, deleted bool) {
	record := a.chunks[r>>32][uint32(r):]
	marker := binary.LittleEndian.Uint32(record[4:])
	if marker == 0 || marker == void {
		return nil, true
	}
	return record[recordHeader+binary.LittleEndian.Uint32(record):][: marker-1 : marker-1], false
}

// prefetch asks for as much of a record as most have.
func (a *arena) prefetch(r ref) {
	record := a.chunks[r>>32][uint32(r):]
	prefetch(record[:min(len(record), prefetchedBytes)])
}

func (a *arena) marker(r ref) []byte { return a.chunks[r>>32][uint32(r)+4:] }

// annul takes back the put that is the latest record of a key which no older layer has.
func (a *arena) annul(r ref) {
	value, _ := a.value(r)
	a.logged -= len(a.key(r)) + len(value)
	a.voids++
	binary.LittleEndian.PutUint32(a.marker(r), void)
}

func (a *arena) compare(x, y entry) int {
	if c := x.CompareHead(y); c != 0 {
		return c
	}
	return bytes.Compare(a.key(x.Ref), a.key(y.Ref))
}

// search returns the part of a sorted run that is at or after key.
func (a *arena) search(run []entry, key []byte) []entry {
	head := keysort.New(key, 0)
	low, high := 0, len(run)
	for low < high {
		mid := (low + high) / 2
		if c := run[mid].CompareHead(head); c < 0 || c == 0 && bytes.Compare(a.key(run[mid].Ref), key) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return run[low:]
}

// runStart returns where run i begins; for len(runs), where the unsorted writes do.
func (a *arena) runStart(i int) int {
	if i == 0 {
		return 0
	}
	return a.runs[i-1]
}

// sort makes a run of the unsorted writes, and merges runs to keep them few; to
// a single one if whole. An arena that is one run already is only read.
func (a *arena) sort(whole bool) {
	if from := a.runStart(len(a.runs)); from < len(a.entries) {
		keysort.Sort(a.entries[from:], a.key)
		a.entries = a.entries[:from+len(a.latest(a.entries[from:]))]
		a.runs = append(a.runs, len(a.entries))
	}
	for n := len(a.runs); n > 1; n-- {
		from, mid := a.runStart(n-2), a.runStart(n-1)
		if !whole && mid-from > 2*(len(a.entries)-mid) {
			return
		}
		a.merge(from, mid)
		a.runs = append(a.runs[:n-2], len(a.entries))
	}
}

// latest drops from sorted entries all but the last write of each key.
func (a *arena) latest(entries []entry) []entry {
	kept := entries[:1]
	for _, e := range entries[1:] {
		if last := &kept[len(kept)-1]; a.compare(*last, e) == 0 {
			*last = e
		} else {
			kept = append(kept, e)
		}
	}
	return kept
}

// merge joins the last two runs, of which the later wins.
func (a *arena) merge(from, mid int) {
	a.spare = append(a.spare[:0], a.entries[from:mid]...)
	older, newer, out := a.spare, a.entries[mid:], a.entries[:from]
	for len(older) > 0 && len(newer) > 0 {
		switch c := a.compare(older[0], newer[0]); {
		case c < 0:
			out, older = append(out, older[0]), older[1:]
		case c == 0:
			older = older[1:]
		default:
			out, newer = append(out, newer[0]), newer[1:]
		}
	}
	a.entries = append(append(out, older...), newer...)
}

// seal leaves one run of what is to be written, and readies the arena for concurrent
// readers: no later read changes it.
func (a *arena) seal() {
	if a.sort(true); a.voids > 0 {
		a.entries = slices.DeleteFunc(a.entries, func(e entry) bool { return binary.LittleEndian.Uint32(a.marker(e.Ref)) == void })
		a.runs[0], a.voids = len(a.entries), 0
	}
	a.spare = nil
}

// find returns the latest record of key. While there are writes that no single
// run covers it uses the hash table, and builds that if need be.
func (a *arena) find(key []byte) (ref, bool) {
	if a.slots == nil {
		if len(a.entries) == 0 {
			return 0, false
		}
		if len(a.runs) == 1 && a.runs[0] == len(a.entries) {
			if rest := a.search(a.entries, key); len(rest) > 0 && bytes.Equal(a.key(rest[0].Ref), key) {
				return rest[0].Ref, true
			}
			return 0, false
		}
		a.slots = make([]slot, 16)
		for _, e := range a.entries {
			a.index(e.Ref)
		}
	}
	s, _ := a.probe(key)
	return s.ref, s.hash != 0
}

// probe returns key's slot, or the empty one where it belongs.
func (a *arena) probe(key []byte) (*slot, uint64) {
	hash, mask := maphash.Bytes(slotSeed, key)|1<<63, uint64(len(a.slots)-1)
	for i := hash; ; i++ {
		if s := &a.slots[i&mask]; s.hash == 0 || s.hash == hash && bytes.Equal(a.key(s.ref), key) {
			return s, hash
		}
	}
}

func (a *arena) index(r ref) {
	s, hash := a.probe(a.key(r))
	if s.hash == 0 {
		a.keys++
	}
	*s = slot{hash, max(s.ref, r)}
	if 3*a.keys <= 2*len(a.slots) {
		return
	}
	old := a.slots
	a.slots = make([]slot, 2*len(old))
	mask := uint64(len(a.slots) - 1)
	for _, s := range old {
		if s.hash != 0 {
			i := s.hash
			for a.slots[i&mask].hash != 0 {
				i++
			}
			a.slots[i&mask] = s
		}
	}
}
