//go:build !amd64

package storage

func prefetch([]byte) {}
