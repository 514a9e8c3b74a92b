package main

// Pebble's block cache comes from C's allocator, and any thread may fill it. With an
// arena for each thread, glibc grows every one of them to nearly the size of the cache.
// It also learns from a large block to keep the next in an arena, and never returns it.
// Both have to be ruled out before Go starts its threads.

/*
#include <malloc.h>

#ifdef __GLIBC__
__attribute__((constructor)) static void weir_bound_malloc(void) {
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
}
#endif
*/
import "C"
