package storage

// prefetch starts to bring some bytes into the processor's cache, and does not wait for them.
//
//go:noescape
func prefetch(bytes []byte)
