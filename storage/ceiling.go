package storage

import "github.com/weirdb/weir/storage/keysort"

// ceilingSeeks is how many seeks in one epoch pay for finding a table's ceilings.
const ceilingSeeks = 8 * VnodeCount

// ceilings bound from above the keys of a table, in each vnode. Ids and times mostly rise, so
// most keys that are looked up and are new lie above all that earlier epochs wrote. The store
// would have to ask the filter of a file in each level to learn that, since files span vnodes.
type ceilings struct {
	// settled covers the layers beneath the mutable segment, and written that too.
	settled, written [VnodeCount]keysort.Entry
}

func (c *ceilings) raise(key Key) {
	if head, written := keysort.New(key, 0), &c.written[key.Vnode()]; head.CompareHead(*written) > 0 {
		*written = head
	}
}

// depth returns how many layers of the table's stack s may have a key from a given one on, in
// its vnode. It loses the layers' positions.
func (t *Table) depth(s *stack, from Key) (int, error) {
	if t.ceilings == nil {
		if t.seeks++; t.seeks < ceilingSeeks || t.shard.temporary {
			return len(s.layers), nil
		}
		found := new(ceilings)
		for _, l := range s.layers {
			if err := l.measure(found, t.shard.vnodes); err != nil {
				return 0, err
			}
		}
		found.settled, t.ceilings = found.written, found
	}
	if keysort.New(from, 0).CompareHead(t.ceilings.settled[from.Vnode()]) > 0 {
		return s.mutable, nil
	}
	return len(s.layers), nil
}
