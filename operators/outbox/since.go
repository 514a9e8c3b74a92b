package outbox

import (
	"slices"
	"sort"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// ReadFrom returns a reader at the start of an epoch, whose Passed counts from there.
func ReadFrom(root *plan.Node, e barrier.Epoch) *Reader {
	op := root.Op.(*plan.Outbox)
	r := &Reader{node: root, op: op, rows: codec.WholeRows(root.Types()[:op.Visible]), Position: Position{Epoch: e}}
	r.Release()
	return r
}

// Clone returns a reader at the same place, with a chunk of its own.
func (r *Reader) Clone() *Reader {
	clone := ReadFrom(r.node, r.Epoch)
	clone.Position, clone.Passed, clone.last = r.Position, r.Passed, slices.Clone(r.last)
	return clone
}

// Since returns the least epoch from which on no change is from before a time, in µs since
// 1970. It is at least from, and at most one past the snapshot's own, which is last.
func Since(snapshot *storage.Snapshot, root *plan.Node, from, last barrier.Epoch, time int64) (_ barrier.Epoch, failure error) {
	recent := func(i int) bool {
		seen, now := false, time
		_, err := ReadFrom(root, from+barrier.Epoch(i)).walk(snapshot, last, func() bool { return seen }, func(p page) error {
			seen, now = true, p.now()
			return nil
		})
		if err != nil {
			failure = err
		}
		return now >= time
	}
	if from > last || recent(0) {
		return from, failure
	}
	return from + barrier.Epoch(sort.Search(int(last+1-from), recent)), failure
}

// Oldest returns the first epoch from the given one on that has changes which are not known to
// have been delivered, and the Now of a Chunk of it. It decodes no row.
func Oldest(snapshot *storage.Snapshot, root *plan.Node, from barrier.Epoch) (e barrier.Epoch, now int64, found bool, err error) {
	totals, err := ReadTotals(snapshot, root.Op.(*plan.Outbox))
	if err != nil {
		return 0, 0, false, err
	}
	r := ReadFrom(root, max(from, totals.Delivered))
	_, err = r.walk(snapshot, ^barrier.Epoch(0), func() bool { return found }, func(p page) error {
		e, now, found = r.Epoch, p.now(), true
		return nil
	})
	return e, now, found, err
}
