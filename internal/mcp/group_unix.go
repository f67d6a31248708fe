//go:build unix

package mcp

import (
	"os"
	"syscall"
)

func signalGroup(leader *os.Process, signal syscall.Signal) { _ = syscall.Kill(-leader.Pid, signal) }
