// Package keysort sorts byte strings that lie elsewhere, by radix and in place.
// It is not part of weir's public API.
//
// Keys of one table share long stretches: a vnode, a hot group, the high bytes of a
// time. Comparisons would read those again and again, and follow a pointer to do it.
// Here each pass starts at the first bit in which its keys differ, and a key itself
// is read once for every 16 bytes that it shares with many others.
package keysort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Entry stands for a key. It has no pointer, so the collector never walks a list of them.
type Entry struct {
	// hi and lo are the head: the first bytes of the key, padded with zeros.
	hi, lo uint64
	// Ref tells the caller where the key is.
	Ref uint64
}

const (
	headBytes = 16
	// Up to fewEntries are sorted by insertion.
	fewEntries = 24
	digitBits  = 8
	// deepestPass bounds the stack. Only keys that are made to differ one at a time get there.
	deepestPass = 24
)

// New returns the entry of a key.
func New(key []byte, ref uint64) Entry {
	if len(key) < headBytes {
		var head [headBytes]byte
		copy(head[:], key)
		key = head[:]
	}
	return Entry{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:]), ref}
}

// CompareHead orders two entries as their keys are, or returns 0 if that takes the keys.
func (e Entry) CompareHead(other Entry) int {
	if e.hi != other.hi {
		return cmp.Compare(e.hi, other.hi)
	}
	return cmp.Compare(e.lo, other.lo)
}

// Sort orders entries by their keys, and those of one key by Ref.
func Sort(entries []Entry, key func(ref uint64) []byte) { sorter(key).sort(entries, 0, 0) }

type sorter func(ref uint64) []byte

// sort takes entries whose keys agree before offset, and whose heads start there.
func (key sorter) sort(entries []Entry, offset, pass int) {
	if len(entries) <= fewEntries {
		key.insert(entries)
		return
	}
	if pass == deepestPass {
		slices.SortFunc(entries, key.compare)
		return
	}
	var hi, lo uint64
	first := entries[0]
	for i := range entries {
		hi, lo = hi|(entries[i].hi^first.hi), lo|(entries[i].lo^first.lo)
	}
	if hi|lo == 0 {
		key.sortTails(entries, offset+headBytes, pass+1)
		return
	}
	d := digitAt(hi, lo, len(entries))
	var ends [1 << digitBits]int32
	distribute(entries, d, &ends)
	from := int32(0)
	for _, end := range ends[:d.mask+1] {
		if end-from > 1 {
			key.sort(entries[from:end], offset, pass+1)
		}
		from = end
	}
}

// sortTails takes entries with equal heads, and lends those to the bytes from offset on.
func (key sorter) sortTails(entries []Entry, offset, pass int) {
	head, longest := entries[0], 0
	for i := range entries {
		k := key(entries[i].Ref)
		entries[i], longest = New(k[min(offset, len(k)):], entries[i].Ref), max(longest, len(k))
	}
	if longest > offset {
		key.sort(entries, offset, pass)
	} else {
		slices.SortFunc(entries, key.compare)
	}
	for i := range entries {
		entries[i].hi, entries[i].lo = head.hi, head.lo
	}
}

func (key sorter) compare(x, y Entry) int {
	if c := x.CompareHead(y); c != 0 {
		return c
	}
	return cmp.Or(bytes.Compare(key(x.Ref), key(y.Ref)), cmp.Compare(x.Ref, y.Ref))
}

func (key sorter) insert(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0; at-- {
			before := &entries[at-1]
			if before.hi < e.hi || before.hi == e.hi && (before.lo < e.lo || before.lo == e.lo && key.compare(*before, e) < 0) {
				break
			}
			entries[at] = *before
		}
		entries[at] = e
	}
}

// digit is some adjacent bits of one word of a head.
type digit struct {
	inLo  bool
	shift uint
	mask  uint64
}

// digitAt returns the digit that starts at the highest of the given bits. It has about as
// many values as there are entries, so that few entries do not pay for many buckets.
func digitAt(hi, lo uint64, entries int) digit {
	width, top := min(bits.Len(uint(entries))-1, digitBits), bits.Len64(cmp.Or(hi, lo))
	return digit{inLo: hi == 0, shift: uint(max(top-width, 0)), mask: 1<<min(width, top) - 1}
}

func (d digit) of(e *Entry) uint8 {
	word := e.hi
	if d.inLo {
		word = e.lo
	}
	return uint8(word >> (d.shift & 63) & d.mask)
}

// distribute orders entries by a digit, and says where those of each value end.
//
// A sweep sends each entry that is not yet placed to its bucket, and takes whatever was
// there for the next sweep. Following each cycle to its end would move fewer entries, but
// every move would wait for the memory of the one before.
func distribute(entries []Entry, d digit, ends *[1 << digitBits]int32) {
	for i := range entries {
		ends[d.of(&entries[i])]++
	}
	var next [1 << digitBits]int32
	sum := int32(0)
	for v := range ends[:d.mask+1] {
		next[v], sum = sum, sum+ends[v]
		ends[v] = sum
	}
	for unplaced := len(entries); unplaced > 0; {
		for v, end := range ends[:d.mask+1] {
			unplaced -= int(end - next[v])
			for i := next[v]; i < end; i++ {
				to := &next[d.of(&entries[i])]
				entries[i], entries[*to] = entries[*to], entries[i]
				*to++
			}
		}
	}
}
