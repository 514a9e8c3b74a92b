//go:build !linux

package weirtest

import "syscall"

// dieWithParent can do nothing here: a test that panics or times out leaves its server running.
func dieWithParent() *syscall.SysProcAttr { return nil }
