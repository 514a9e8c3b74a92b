package outbox

import (
	"cmp"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Position is a place between two pages: after all the epochs below Epoch, and after
// so many Changes of that one.
type Position struct {
	Epoch   barrier.Epoch
	Changes int64
}

// Compare orders positions.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Epoch, q.Epoch), cmp.Compare(p.Changes, q.Changes))
}

// Totals count the changes and the bytes that have entered an outbox, and that have left it.
type Totals struct {
	Written, Trimmed           int64
	WrittenBytes, TrimmedBytes int64
	// Delivered is the epoch below which all are known to have been delivered.
	Delivered barrier.Epoch
}

// ReadTotals returns the committed totals of an outbox.
func ReadTotals(snapshot *storage.Snapshot, op *plan.Outbox) (Totals, error) {
	written, err := operators.ReadTally(snapshot, op.Written)
	if err != nil {
		return Totals{}, err
	}
	trimmed, err := operators.ReadTally(snapshot, op.Trimmed)
	return Totals{written.Count, trimmed.Count, written.Sum, trimmed.Sum, trimmed.Noted}, err
}

// Chunk is some consecutive changes of one epoch.
type Chunk struct {
	*batch.Batch
	Epoch barrier.Epoch
	// Now is now() at some moment of the epoch, in µs since 1970. It is 0 in the snapshot.
	Now int64
}

// Reader reads an outbox in order. It holds nothing of the store between calls, so each
// may have a later snapshot, as long as what lies ahead has not been trimmed.
type Reader struct {
	Position
	// Passed counts the changes before Position, since the outbox began.
	Passed int64
	// Chunk holds what the last Read has read.
	Chunk Chunk

	node *plan.Node
	op   *plan.Outbox
	rows codec.Rows
	// last is the key of the page before Position, unless that is between two epochs.
	last, prefix storage.Key
}

// NewReader returns a reader of the outbox at the root of a plan, at the given position,
// or at the first after it if that is within a page or beyond its epoch's end.
func NewReader(snapshot *storage.Snapshot, root *plan.Node, at Position) (*Reader, error) {
	r := ReadFrom(root, SnapshotEpoch)
	totals, err := ReadTotals(snapshot, r.op)
	r.Passed = totals.Trimmed
	for more := true; err == nil && more && r.Compare(at) < 0; {
		more, err = r.walk(snapshot, at.Epoch, func() bool { return r.Compare(at) >= 0 }, func(page) error { return nil })
	}
	if r.Epoch < at.Epoch {
		r.Epoch = at.Epoch
	}
	return r, err
}

// Release lets go of the chunk's memory.
func (r *Reader) Release() { r.Chunk = Chunk{Batch: batch.New(r.node.Types()[:r.op.Visible])} }

// Read fills Chunk with about a batch of changes, and reports false if there are none.
// The chunk is the last of its epoch if Changes is 0 afterwards.
func (r *Reader) Read(snapshot *storage.Snapshot) (bool, error) {
	r.Chunk.Reset()
	return r.walk(snapshot, ^barrier.Epoch(0), r.Chunk.Full, func(p page) error {
		r.Chunk.Epoch, r.Chunk.Now = r.Epoch, p.now()
		return p.decode(r.rows, r.Chunk.Batch)
	})
}

// walk visits the next pages of one epoch, which is at most through, until there are enough.
func (r *Reader) walk(snapshot *storage.Snapshot, through barrier.Epoch, enough func() bool, visit func(page) error) (found bool, err error) {
	lanes, err := r.lanes(snapshot)
	if err != nil {
		return false, err
	}
	cursor, err := snapshot.Scan(r.op.Pages, nil)
	if err != nil {
		return false, err
	}
	defer cursor.Close()
	if len(r.last) == 0 {
		next, found, err := r.nextEpoch(cursor, lanes)
		if err != nil || !found || next > through {
			return false, err
		}
		r.Epoch = next
	}
	for v := range lanes.All() {
		r.prefix = startKey(r.prefix, v, r.Epoch)
		from := r.prefix
		if len(r.last) > 0 && v < r.last.Vnode() {
			continue
		} else if len(r.last) > 0 && v == r.last.Vnode() {
			from = append(r.last, 0) // the least key above it
		}
		for cursor.Seek(r.prefix, from); cursor.Next(); {
			if enough() {
				return true, nil
			}
			p := page(cursor.Value())
			if len(p) < pageHeader {
				return false, codec.ErrCorrupt
			}
			if err := visit(p); err != nil {
				return false, err
			}
			r.last, r.Changes, r.Passed = append(r.last[:0], cursor.Key()...), r.Changes+p.changes(), r.Passed+p.changes()
		}
		if err := cursor.Err(); err != nil {
			return false, err
		}
	}
	r.last, r.Position = r.last[:0], Position{Epoch: r.Epoch + 1}
	return true, nil
}

// lanes returns the vnodes that may have pages from the reader's epoch on. After the
// snapshot those are the few that have a tally, and looking into the others would only
// meet what has been trimmed.
func (r *Reader) lanes(snapshot *storage.Snapshot) (lanes storage.Vnodes, err error) {
	if r.Epoch == SnapshotEpoch {
		return storage.AllVnodes, nil
	}
	err = snapshot.Each(r.op.Written, func(key storage.Key, _ []byte) error {
		lanes |= 1 << key.Vnode()
		return nil
	})
	return lanes, err
}

func (r *Reader) nextEpoch(cursor *storage.Cursor, lanes storage.Vnodes) (least barrier.Epoch, found bool, err error) {
	for v := range lanes.All() {
		r.prefix = startKey(r.prefix, v, r.Epoch)
		if !cursor.Seek(r.prefix[:len(r.prefix)-epochBytes], r.prefix).Next() {
			if err := cursor.Err(); err != nil {
				return 0, false, err
			}
		} else if e, ok := epochOf(cursor.Key()); ok && (!found || e < least) {
			least, found = e, true
		}
	}
	return least, found, nil
}
