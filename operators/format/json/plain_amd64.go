package json

import "golang.org/x/sys/cpu"

// hasVectors is set if countPlain and copyPlain can run.
var hasVectors = cpu.X86.HasAVX2

// countPlain returns how many bytes come before the next quote, backslash, control
// character or byte beyond ASCII. It reads up to vectorBytes from that byte on.
//
//go:noescape
func countPlain(src *byte) int

// copyPlain is countPlain, and writes to dst all that it reads.
//
//go:noescape
func copyPlain(dst, src *byte) int
