// Package entries puts the entries of a map or a JSON object in order, where they
// lie. It is not part of weir's public API.
package entries

import (
	"cmp"
	"slices"
	"sync"
)

// maxRetained is the most entries for which scratch space is kept.
const maxRetained = 1 << 12

type entry struct {
	key        []byte
	start, end int
}

var scratch = sync.Pool{New: func() any { return new([]entry) }}

// Sort orders the entries that lie end to end in dst[from:] by their keys. Of
// those with equal keys it keeps the last, and reports that there were some.
// split returns the key of the first entry in its argument, and the other entries.
func Sort(dst []byte, from int, split func([]byte) (key, rest []byte), compare func(a, b []byte) int) (_ []byte, duplicates bool) {
	if ascend(dst[from:], split, compare) {
		return dst, false
	}
	pooled := scratch.Get().(*[]entry)
	all, end := (*pooled)[:0], len(dst)
	for at := from; at < end; {
		key, rest := split(dst[at:])
		all = append(all, entry{key, at, end - len(rest)})
		at = end - len(rest)
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Or(compare(a.key, b.key), a.start-b.start) })
	for i, e := range all {
		if i+1 < len(all) && compare(e.key, all[i+1].key) == 0 {
			duplicates = true
		} else {
			dst = append(dst, dst[e.start:e.end]...)
		}
	}
	if clear(all); len(all) <= maxRetained {
		*pooled = all
		scratch.Put(pooled)
	}
	return append(dst[:from], dst[end:]...), duplicates
}

func ascend(rest []byte, split func([]byte) (key, rest []byte), compare func(a, b []byte) int) bool {
	var previous, key []byte
	for first := true; len(rest) > 0; first, previous = false, key {
		if key, rest = split(rest); !first && compare(previous, key) >= 0 {
			return false
		}
	}
	return true
}
