package mcp

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// Windows has no signals for a group. What the server has started sees its input end.
func signalGroup(leader *os.Process, _ syscall.Signal) { _ = leader.Kill() }
