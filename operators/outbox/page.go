// Package outbox keeps a sink's changes in the store until they have been delivered.
// It is not part of weir's public API.
//
// The operator writes them with the rest of their epoch, and a Reader takes them from
// committed snapshots at its own pace. So no barrier waits for a destination, and
// nothing leaves that a crash could take back.
//
// Changes are packed into pages, because keys are what the store charges for:
//
//	key:    vnode | epoch (8) | sequence (8)
//	value:  now() (8) | changes (4) | { op (1) | length | row }
//
// An update is one change of two rows, and stays within a page. The vnode is the writing
// actor's first. The order of changes is that of epoch, vnode and sequence.
//
// While a sink is being created, a query that retracts passes through results that were
// never true. So it is given epoch 0, the snapshot, with a page for each row under that
// row's own key, where a retraction can delete it. It is read once the sink has caught up.
package outbox

import (
	"encoding/binary"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

const (
	// SnapshotEpoch holds the rows that there were when the sink had caught up.
	SnapshotEpoch barrier.Epoch = 0

	epochBytes = 8
	pageHeader = 12
	// pageBytes is where a page ends. It is also the grain of a Position.
	pageBytes = 32 << 10
)

func startKey(key storage.Key, v storage.Vnode, e barrier.Epoch) storage.Key {
	return binary.BigEndian.AppendUint64(key.Start(v), uint64(e))
}

// epochOf reports false for a key that is no page's, but the sweeper's.
func epochOf(key storage.Key) (barrier.Epoch, bool) {
	if len(key.Parts()) < epochBytes {
		return 0, false
	}
	return barrier.Epoch(binary.BigEndian.Uint64(key.Parts())), true
}

type page []byte

// start reuses p's memory for an empty page.
func (p page) start(now int64) page {
	return append(binary.LittleEndian.AppendUint64(p[:0], uint64(now)), 0, 0, 0, 0)
}

func (p page) now() int64     { return int64(binary.LittleEndian.Uint64(p)) }
func (p page) changes() int64 { return int64(binary.LittleEndian.Uint32(p[8:])) }

func (p page) add(op batch.Op, row []byte) page {
	if op != batch.UpdateDelete {
		binary.LittleEndian.PutUint32(p[8:], uint32(p.changes()+1))
	}
	return codec.AppendSized(append(p, byte(op)), row)
}

func (p page) decode(rows codec.Rows, into *batch.Batch) error {
	for in := codec.NewReader(p[pageHeader:]); len(in.Rest()) > 0; {
		op, row := batch.Op(in.Uint()), in.Sized()
		if err := in.Err(); err != nil {
			return err
		}
		if err := rows.DecodeRow(op, row, into); err != nil {
			return err
		}
	}
	return nil
}
