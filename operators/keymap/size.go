package keymap

import (
	"unsafe"

	"github.com/weirdb/weir/storage/budget"
)

// largestCache keeps numbers, and offsets into a column, within 32 bits.
const largestCache = 1 << 30

// Keep charges an account for a cache of size bytes, made of a Map and slices,
// and reports whether the cache may stay. Those grow in steps, between two calls,
// so the next step is charged before it is taken.
func Keep(account *budget.Account, size int) bool {
	if account.Keep(int64(size+size/2)) && size < largestCache {
		return true
	}
	account.Set(int64(size))
	return false
}

// SliceSize returns the bytes that a slice's array occupies.
func SliceSize[T any](s []T) int {
	var element T
	return cap(s) * int(unsafe.Sizeof(element))
}
