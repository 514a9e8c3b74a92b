package ordered

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Change is the last thing that happened to a key of a partition.
type Change struct {
	// Key is the row's order, in OrderLength bytes, and then its stream key.
	Key         []byte
	OrderLength int
	// Row is all the columns, unless the row has left.
	Row  []byte
	Left bool
}

// Changes collects an operator's input, and gives it back by partition and in
// order, so that each page is visited once. They wait in a temporary table, which
// spills, and in which a later change to a key replaces an earlier one:
//
//	partition | order | stream key  →  the lengths of the first two | op | row
type Changes struct {
	env                         operators.Env
	hasher                      *codec.Hasher
	partitions, order, identity codec.Keys
	rows                        codec.Rows
	types                       []types.Type

	shard *storage.Shard // nil while there are no changes
	table *storage.Table
	count int

	// During Drain the cursor is one change ahead, if there is more.
	cursor    *storage.Cursor
	more      bool
	partition storage.Key

	key     storage.Key
	value   []byte
	decoded *batch.Batch
	firsts  firsts
}

// NewChanges collects the changes of a node. A partition is the rows that agree
// on its columns and on the vnode of distribution.
func NewChanges(env operators.Env, input *plan.Node, distribution, partition []int, order []plan.SortKey) *Changes {
	of := input.Types()
	return &Changes{
		env: env, types: of, hasher: codec.NewHasher(distribution), rows: codec.WholeRows(of), decoded: batch.New(of),
		partitions: codec.NewKeys(of, partition), order: codec.NewOrderedKeys(of, order), identity: codec.NewKeys(of, input.Key),
	}
}

// Len returns the number of rows added since the last Drain.
func (c *Changes) Len() int { return c.count }

// Filter reports whether a row that has a key in a partition is wanted. A nil one wants all.
type Filter func(partition storage.Key, key []byte) bool

// layout says where the parts of a row's key end.
type layout struct{ partitionEnd, orderEnd, end int }

// Add collects the rows of b that are wanted.
func (c *Changes) Add(b *batch.Batch, wanted Filter) error {
	for row, hash := range c.hasher.Hash(b) {
		l := c.place(b, row, hash)
		if err := c.put(c.key, l, b, row, wanted); err != nil {
			return err
		}
	}
	return nil
}

// place sets key to that of a row.
func (c *Changes) place(b *batch.Batch, row int, hash uint64) (l layout) {
	c.key = c.partitions.Append(c.key.Start(storage.VnodeOf(hash)), b, row)
	l.partitionEnd = len(c.key)
	c.key = c.order.Append(c.key, b, row)
	l.orderEnd = len(c.key)
	c.key = c.identity.Append(c.key, b, row)
	l.end = len(c.key)
	return l
}

func (c *Changes) put(key storage.Key, l layout, b *batch.Batch, row int, wanted Filter) error {
	if wanted != nil && !wanted(key[:l.partitionEnd], key[l.partitionEnd:]) {
		return nil
	}
	op := b.Ops[row].Alone()
	c.value = binary.AppendUvarint(c.value[:0], uint64(l.partitionEnd))
	if c.value = append(binary.AppendUvarint(c.value, uint64(l.orderEnd-l.partitionEnd)), byte(op)); !op.Retracts() {
		c.value = c.rows.Append(c.value, b.Columns, row)
	}
	if c.shard == nil {
		c.shard = c.env.State.Temporary()
		c.table = c.shard.Table(0)
	}
	c.count++
	return c.table.Put(key, c.value)
}

// Drain calls visit for each partition that has changes, which it reads with
// Next, and then forgets them all.
func (c *Changes) Drain(visit func(partition storage.Key) error) error {
	if c.shard == nil {
		return nil
	}
	defer c.Close()
	c.cursor = c.table.Scan(nil)
	for c.more = c.cursor.Next(); c.more; {
		in := codec.NewReader(c.cursor.Value())
		c.partition = append(c.partition[:0], c.cursor.Key()[:in.Uint()]...)
		if err := cmp.Or(visit(c.partition), c.env.Err()); err != nil {
			return err
		}
		for c.inPartition() {
			c.more = c.cursor.Next()
		}
	}
	return c.cursor.Err()
}

func (c *Changes) inPartition() bool { return c.more && bytes.HasPrefix(c.cursor.Key(), c.partition) }

// Next returns the next change of the partition in hand, valid until the next call.
func (c *Changes) Next() (Change, bool) {
	if !c.inPartition() {
		return Change{}, false
	}
	c.key, c.value = append(c.key[:0], c.cursor.Key()...), append(c.value[:0], c.cursor.Value()...)
	c.more = c.cursor.Next()
	in := codec.NewReader(c.value)
	return Change{Key: c.key[in.Uint():], OrderLength: int(in.Uint()), Left: batch.Op(in.Uint()).Retracts(), Row: in.Rest()}, true
}

// OrderLength returns what a Change would have for a row.
func (c *Changes) OrderLength(row []byte) (int, error) {
	defer c.decoded.Reset()
	if err := c.rows.DecodeRow(batch.Insert, row, c.decoded); err != nil {
		return 0, err
	}
	c.key = c.order.Append(c.key[:0], c.decoded, 0)
	return len(c.key), nil
}

// Size returns the bytes of the buffers. The table has an account of its own.
func (c *Changes) Size() int {
	return cap(c.partition) + cap(c.key) + cap(c.value) + c.decoded.Capacity() + c.firsts.size()
}

// Release frees the buffers, and keeps the changes.
func (c *Changes) Release() {
	c.partition, c.key, c.value, c.decoded, c.firsts = nil, nil, nil, batch.New(c.types), firsts{}
}

// Close forgets the changes.
func (c *Changes) Close() {
	if c.shard != nil {
		c.shard.Close()
	}
	c.shard, c.table, c.cursor, c.count = nil, nil, nil, 0
}
