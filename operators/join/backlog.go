package join

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage/budget"
)

// backlog holds copies of batches until the next Flush. It spares their rows the keys and
// the encoding of an agenda, but cannot spill, and so takes only what the budget allows.
type backlog struct {
	account *budget.Account
	// The first used of batches are held, and the others are for reuse. They occupy size bytes.
	batches    []*batch.Batch
	used, size int
}

// add reports whether it has taken a batch.
func (l *backlog) add(b *batch.Batch) bool {
	if !l.account.Keep(int64(l.size + b.Size())) {
		l.account.Set(int64(l.size))
		return false
	}
	if l.used == len(l.batches) {
		l.batches = append(l.batches, b.Part(0, 0))
		l.size += l.batches[l.used].Capacity()
	}
	held := l.batches[l.used]
	before := held.Capacity()
	held.AppendAll(b)
	l.used, l.size = l.used+1, l.size+held.Capacity()-before
	return true
}

// drain emits the batches, and keeps for the next epoch as many as this one needed.
func (l *backlog) drain(out operators.Output) error {
	clear(l.batches[l.used:])
	l.batches, l.used, l.size = l.batches[:l.used], 0, 0
	for _, b := range l.batches {
		if err := operators.Drain(b, out); err != nil {
			return err
		}
		l.size += b.Capacity()
	}
	if !l.account.Keep(int64(l.size)) {
		l.batches, l.size = nil, 0
		l.account.Set(0)
	}
	return nil
}
