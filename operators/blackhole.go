package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Blackhole is a sink that keeps only enough to tell whether two results agree:
//
//	Count = sum of sign(r)    Sum = sum of sign(r) * hash(r)
//
// Neither depends on the order of the changes or on those that were undone.
type Blackhole struct {
	hasher *codec.Hasher
	table  *storage.Table
	key    storage.Key
	tally  Tally
}

// NewBlackhole returns the operator of a Blackhole node.
func NewBlackhole(env Env, op *plan.Blackhole) *Blackhole {
	key := storage.Key{}.Start(env.State.Vnodes().First())
	return &Blackhole{hasher: codec.NewHasher(codec.Leading(op.Visible)), table: env.State.Table(op.Totals), key: key}
}

// Push implements Operator.
func (s *Blackhole) Push(_ Port, b *batch.Batch, _ Output) error {
	for row, hash := range s.hasher.Hash(b) {
		sign := b.Ops[row].Sign()
		s.tally.Count += sign
		s.tally.Sum += sign * int64(hash)
	}
	return nil
}

// Flush implements Operator.
func (s *Blackhole) Flush(Epoch, Output) error { return s.tally.Save(s.table, s.key) }

// Close implements Operator.
func (*Blackhole) Close() {}
