package window

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// ranking is a function of a row's position and of its peers'.
type ranking struct {
	*partition
	name    string
	buckets int
}

func (r *ranking) compute(position int, to result) error {
	switch r.name {
	case plan.RowNumber:
		batch.Append(to.column, int64(position+1))
		return nil
	case plan.Ntile:
		batch.Append(to.column, int32(r.bucket(position)))
		return nil
	}
	switch peers, group := r.peersOf(position); r.name {
	case plan.Rank:
		batch.Append(to.column, int64(peers.from+1))
	case plan.DenseRank:
		batch.Append(to.column, int64(group+1))
	case plan.PercentRank:
		fraction(peers.from, max(r.Len()-1, 1), peers.from == 0, to)
	default:
		fraction(peers.to, r.Len(), peers.to == r.Len(), to)
	}
	return nil
}

// fraction gives part/whole. Two rows may keep their fractions by chance while
// others do not, so the whole is a witness, unless the value is free of it.
func fraction(part, whole int, free bool, to result) {
	if batch.Append(to.column, float64(part)/float64(whole)); free {
		whole = 0
	}
	to.witness(whole)
}

// bucket deals the rows out evenly, and those left over to the first buckets.
func (r *ranking) bucket(position int) int {
	size, larger := r.Len()/r.buckets, r.Len()%r.buckets
	if position < larger*(size+1) {
		return position/(size+1) + 1
	}
	return (position-larger)/size + 1
}

// The ranks of a stretch all move by the same amount, but for those of its first
// or last peers, which low and high answer for. Buckets ascend, before and after.
func (r *ranking) steady(_ stretch, low, high int) bool {
	return r.name != plan.Ntile || r.bucket(low) == r.bucket(high)
}
