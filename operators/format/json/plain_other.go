//go:build !amd64

package json

// Here strings are scanned a word at a time, and the functions below are never called.
var hasVectors = false

func countPlain(*byte) int     { panic("json: no vector instructions") }
func copyPlain(_, _ *byte) int { panic("json: no vector instructions") }
