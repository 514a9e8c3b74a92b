// Package heaptest measures Go's heap for tests. It is not part of weir's public API.
package heaptest

import "runtime"

// Live returns the bytes that are still reachable.
func Live() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
