package storage

import (
	"sync/atomic"

	"github.com/cockroachdb/pebble"
)

const (
	// sampledSeeks is how many seeks one that is weighed stands for.
	sampledSeeks = 16
	// plainSeekBytes is about what a seek without filters reads when nothing is cached.
	plainSeekBytes = 2 * blockBytes
	// shunnedSeeks, a second's worth or so, is how long the filters go unused.
	shunnedSeeks = 200_000
)

// filterUse decides whether seeks consult the Bloom filters. One that is cached spares a
// block. But a file's filter is as large as dozens of its blocks and is read whole, so
// where the cache does not keep them, they cost far more than they spare.
type filterUse struct {
	// tolerance is the cache's size: reading that much may only be warming it.
	tolerance int64
	// excess is what seeks with filters have lately read beyond plainSeekBytes each.
	excess atomic.Int64
	// shunned counts down the seeks that go without.
	shunned atomic.Int64
}

func (f *filterUse) wanted() bool { return f.shunned.Load() <= 0 || f.shunned.Add(-1) < 0 }

// weigh does a seek with filters, and notes what it had to read.
func (f *filterUse) weigh(iter *pebble.Iterator, key []byte) (valid bool) {
	missed := func() int64 {
		stats := iter.Stats().InternalStats
		return int64(stats.BlockBytes - stats.BlockBytesInCache)
	}
	before := missed()
	valid = iter.SeekPrefixGE(key)
	f.note(missed() - before)
	return valid
}

// note races with itself, which can only blur an estimate.
func (f *filterUse) note(read int64) {
	before := f.excess.Load()
	excess := max(before+sampledSeeks*(read-plainSeekBytes), 0)
	if excess > f.tolerance {
		excess = 0
		f.shunned.Store(shunnedSeeks)
	}
	if excess != before {
		f.excess.Store(excess)
	}
}
