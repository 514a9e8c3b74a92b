package archive

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// An object of a segment is a chunk of storage's changes, as an S2 block, and then the
// CRC-32C of that block.

const (
	segmentsDir = "segments/"
	// uploads is how many objects are on their way to the store at once, and requests how
	// many small reads or deletes.
	uploads  = 4
	requests = 16
	// patience bounds a request for one object.
	patience = 15 * time.Second
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func epochPrefix(e barrier.Epoch) string { return fmt.Sprintf("%s%020d", segmentsDir, e) }

func objectKey(e ledger.Entry, s ledger.Segment, n int) string {
	return fmt.Sprintf("%s-%d-%d-%d", epochPrefix(e.Epoch), e.Term, s.Incarnation, n)
}

// chunkBytes lets the objects that are on their way take half of their pool.
func chunkBytes(memory *budget.Budget) int {
	return int(min(memory.Limit(budget.Flight)/(2*(uploads+1)), 8<<20))
}

// Upload stores what a node has sealed in an epoch, and counts it in the node's segment.
func (a *Archive) Upload(ctx context.Context, from *storage.Store, memory *budget.Budget, e ledger.Entry, s ledger.Segment) (ledger.Segment, error) {
	account := memory.Open(budget.Flight, "uploads")
	defer account.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(uploads)
	err := from.Export(e.Epoch, e.Dropped, chunkBytes(memory), func(chunk []byte) error {
		object, key := s2.Encode(make([]byte, s2.MaxEncodedLen(len(chunk))+crc32.Size), chunk), objectKey(e, s, s.Objects)
		object = binary.BigEndian.AppendUint32(object, crc32.Checksum(object, castagnoli))
		s.Objects, s.Bytes = s.Objects+1, s.Bytes+int64(len(object))
		account.Add(int64(cap(object)))
		group.Go(func() error {
			defer account.Add(-int64(cap(object)))
			return a.put(ctx, key, object)
		})
		return context.Cause(ctx)
	})
	if failure := group.Wait(); failure != nil {
		err = failure
	}
	return s, err
}

// open checks an object, and returns its chunk in the memory of buffer if that has room.
func (a *Archive) open(buffer, object []byte, key string) ([]byte, error) {
	if end := len(object) - crc32.Size; end >= 0 && crc32.Checksum(object[:end], castagnoli) == binary.BigEndian.Uint32(object[end:]) {
		return s2.Decode(buffer, object[:end])
	}
	return nil, sqlerr.New(sqlerr.DataCorrupted, "%s in %s has been altered: its checksum is wrong", key, a)
}

// Trim deletes the segments of all attempts at the epochs through e.
func (a *Archive) Trim(ctx context.Context, e barrier.Epoch) error {
	keys, err := a.objects.Keys(ctx, segmentsDir)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, key := range keys {
		if key < epochPrefix(e+1) {
			group.Go(func() error { return a.objects.Remove(ctx, key) })
		}
	}
	return group.Wait()
}

func (a *Archive) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, sqlerr.New(sqlerr.IOError, "cannot use the store %s: no answer within %v", a, patience))
}

func (a *Archive) put(ctx context.Context, key string, content []byte) error {
	ctx, cancel := a.limited(ctx)
	defer cancel()
	return a.objects.Put(ctx, key, content)
}

func (a *Archive) get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := a.limited(ctx)
	defer cancel()
	return a.objects.Get(ctx, key)
}
