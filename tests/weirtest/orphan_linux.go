package weirtest

import "syscall"

// dieWithParent covers a test that panics or times out, and so runs no cleanup.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
