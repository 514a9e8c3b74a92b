package codec

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// idBlock is how many consecutive row ids hash alike, so that the rows of a
// fetched or written batch mostly stay together.
const idBlock = batch.MaxRows

// Hasher hashes some columns of each row. Rows with equal keys hash alike, and
// no columns hash to 0. The hash picks a row's vnode, so it never changes.
type Hasher struct {
	columns []int
	hashes  []uint64
	// lent is the array of hashes, if that is from spare.
	lent *[batch.MaxRows]uint64
	key  []byte
}

// NewHasher hashes the listed columns, in that order.
func NewHasher(columns []int) *Hasher { return &Hasher{columns: columns} }

var spare = sync.Pool{New: func() any { return new([batch.MaxRows]uint64) }}

// Release ends the use of the last hashes, and lets other hashers have their memory. So
// a thousand actors need only as much as those that are running.
func (h *Hasher) Release() {
	if h.lent != nil {
		spare.Put(h.lent)
	}
	h.hashes, h.lent = nil, nil
}

// Hash returns a hash for each row of b, valid until the next call.
func (h *Hasher) Hash(b *batch.Batch) []uint64 {
	if h.hashes == nil {
		h.lent = spare.Get().(*[batch.MaxRows]uint64)
		h.hashes = h.lent[:]
	}
	h.hashes = slices.Grow(h.hashes[:0], b.Len())[:b.Len()]
	clear(h.hashes)
	for _, i := range h.columns {
		switch c := b.Columns[i]; c.Type() {
		case types.Int64, types.Time, types.Timestamp, types.Timestamptz:
			hashInts[int64](h.hashes, c)
		case types.Int32, types.Date:
			hashInts[int32](h.hashes, c)
		case types.Int16:
			hashInts[int16](h.hashes, c)
		case types.RowID:
			hashIDs(h.hashes, c)
		case types.Text, types.Bytea:
			for row := range h.hashes {
				h.hashes[row] = fold(h.hashes[row], c, row, xxhash.Sum64(c.Raw(row)))
			}
		default:
			encode := keyEncoder(c.Type())
			for row := range h.hashes {
				if h.key = h.key[:0]; !c.IsNull(row) {
					h.key = encode(h.key, c.Raw(row))
				}
				h.hashes[row] = fold(h.hashes[row], c, row, xxhash.Sum64(h.key))
			}
		}
	}
	return h.hashes
}

func hashInts[T int16 | int32 | int64](hashes []uint64, c *batch.Column) {
	values := batch.Values[T](c)
	if hashes = hashes[:len(values)]; !c.MayHaveNulls() {
		for row, v := range values {
			hashes[row] = mix(hashes[row], uint64(v))
		}
		return
	}
	for row, v := range values {
		hashes[row] = fold(hashes[row], c, row, uint64(v))
	}
}

// hashIDs computes once what the neighbours in a block have in common.
func hashIDs(hashes []uint64, c *batch.Column) {
	var stream, block, before, after uint64
	for row, id := range batch.Values[types.ID](c) {
		if row == 0 || id.Stream != stream || id.Sequence/idBlock != block || hashes[row] != before || c.MayHaveNulls() {
			stream, block, before = id.Stream, id.Sequence/idBlock, hashes[row]
			after = fold(before, c, row, mix(stream, block))
		}
		hashes[row] = after
	}
}

// fold adds one column's value to a row's hash.
func fold(hash uint64, c *batch.Column, row int, value uint64) uint64 {
	if c.IsNull(row) {
		value = 0x6a09e667f3bcc908
	}
	return mix(hash, value)
}

// mix multiplies into 128 bits and folds the halves, twice: one round leaves
// patterns in the low bits of ids that step by a round number.
func mix(hash, value uint64) uint64 {
	hi, lo := bits.Mul64(hash^value^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	hi, lo = bits.Mul64(hi^lo, 0xa0761d6478bd642f)
	return hi ^ lo
}
