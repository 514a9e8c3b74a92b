package system

import (
	"fmt"
	"os"

	"github.com/weirdb/weir/storage/budget"
)

// shares lists the process against all of the budget, and each pool against its share. Unlike
// weir.memory it names no owner, and has the pools that nobody uses.
func shares(s *scan) error {
	s.add("process", resident(), s.db.Budget.Total())
	for _, pool := range budget.Pools() {
		s.add(pool.String(), s.db.Budget.Used(pool), s.db.Budget.Limit(pool))
	}
	return nil
}

// resident returns the bytes of the process that are in memory, or NULL where there is no /proc.
func resident() any {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return nil
	}
	var mapped, pages int64
	if _, err := fmt.Sscan(string(statm), &mapped, &pages); err != nil {
		return nil
	}
	return pages * int64(os.Getpagesize())
}
