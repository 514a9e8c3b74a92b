package storage

import (
	"sync/atomic"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Quota limits what the temporary shards of one statement or transaction spill, together.
type Quota struct {
	// Limit is in bytes. If it is negative there is none.
	Limit int64
	used  atomic.Int64
}

// Within counts the shard's spills against q, until it is closed.
func (s *Shard) Within(q *Quota) *Shard {
	s.quota = q
	return s
}

// take records n more bytes, or fewer. A nil Quota allows anything.
func (q *Quota) take(n int) error {
	if q == nil || q.used.Add(int64(n)) <= q.Limit || q.Limit < 0 {
		return nil
	}
	return sqlerr.New(sqlerr.ConfigurationLimitExceeded, "the statement needs more than its %d kB of scratch space", q.Limit>>10).
		WithHint("Raise temp_file_limit.")
}
