// Package ballast spaces out the collections of a process that makes much garbage and keeps little.
//
// The collector runs each time that the heap has doubled, which is very often for a heap of a few megabytes.
// Ballast counts as live. Unlike a higher GOGC, it adds no more than its own size to a heap that is large.
package ballast

import (
	"runtime"

	"github.com/writ-ledger/writ/internal/limit"
)

const ballastBytes = 32 * limit.MiB

// Hold keeps the ballast until release is called.
func Hold() (release func()) {
	weight := make([]byte, ballastBytes)
	return func() { runtime.KeepAlive(weight) }
}
