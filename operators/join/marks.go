package join

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
)

const (
	// markSlots is how many groups of a side can be marked at once.
	markSlots = 64
	// longestMark bounds the bytes of a mark's keys.
	longestMark = 256
)

// marks keeps scans of a group out of the tombstones before its first row and
// after its last, which a key that has lost millions of rows would otherwise wade
// through on every probe. They are small, and outlive the cache's evictions.
//
// A group hashes to one slot. Each delete is a vote for its group and against any
// other in that slot, so a group that has most of the slot's deletes holds it.
type marks []mark // empty until the first delete

type mark struct {
	group storage.Key
	votes int
	// low is the low-water mark: no row of the group lies before it.
	low storage.Key
	// rows is the number of the group's rows, once a whole scan has counted them.
	rows    int
	counted bool
}

func (m marks) slot(group storage.Key) *mark { return &m[xxhash.Sum64(group)%markSlots] }

// find returns a group's mark, or nil.
func (m marks) find(group storage.Key) *mark {
	if len(m) > 0 {
		if k := m.slot(group); bytes.Equal(k.group, group) {
			return k
		}
	}
	return nil
}

// littered reports that a group has lost more rows than a cached one can have.
func (m marks) littered(group storage.Key) bool {
	k := m.find(group)
	return k != nil && k.votes > largeGroupRows
}

// store follows the insert of a row.
func (m marks) store(group, key storage.Key) {
	if k := m.find(group); k != nil {
		if k.rows++; k.counted && k.rows == 1 || bytes.Compare(key, k.low) < 0 {
			k.setLow(key)
		}
	}
}

// remove follows the delete of a row.
func (m *marks) remove(group storage.Key) {
	if len(*m) == 0 {
		*m = make(marks, markSlots)
	}
	switch k := m.slot(group); {
	case bytes.Equal(k.group, group):
		k.votes++
		k.rows--
	case k.votes > 0:
		k.votes--
	case len(group) <= longestMark:
		*k = mark{group: append(k.group[:0], group...), low: append(k.low[:0], group...)}
	}
}

// setLow may cut the key short, for that only lowers the mark.
func (k *mark) setLow(key storage.Key) {
	k.low = append(k.low[:0], key[:min(len(key), longestMark)]...)
}

// scan calls visit on the rows of a group in order, until it says to stop or fails. It
// starts at from, and stops short of end unless that is nil.
func (m marks) scan(table *storage.Table, group, from, end storage.Key, visit func(key storage.Key, value []byte) (more bool, err error)) error {
	k := m.find(group)
	fromFirst := k != nil && bytes.Compare(from, k.low) <= 0
	if fromFirst {
		from = k.low
	}
	cursor, rows := table.ScanFrom(group, from).Until(end), 0
	for ; (k == nil || !k.counted || rows < k.rows) && cursor.Next(); rows++ {
		if fromFirst && rows == 0 {
			k.setLow(cursor.Key())
		}
		if more, err := visit(cursor.Key(), cursor.Value()); !more || err != nil {
			return err
		}
	}
	if fromFirst && end == nil {
		k.rows, k.counted = rows, true
	}
	return cursor.Err()
}

func (m marks) size() int {
	size := keymap.SliceSize(m)
	for i := range m {
		size += cap(m[i].group) + cap(m[i].low)
	}
	return size
}
