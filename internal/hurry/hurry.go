// Package hurry, once imported, shortens `writ hook run`, for which an agent waits before each tool call.
//
// Half of such a run passes before main, while the drivers set themselves up on one core. This package
// imports next to nothing, so it is set up ahead of them and can put another core to work meanwhile.
package hurry

import (
	"crypto/ed25519"
	"os"
	"runtime/debug"
)

func init() {
	if len(os.Args) < 3 || os.Args[1] != "hook" || os.Args[2] != "run" {
		return
	}
	debug.SetGCPercent(800) // so the run is over before a collection is due
	go func() {             // the first signature, and the first check of one, each build a table
		key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		ed25519.Verify(ed25519.PublicKey(key[ed25519.SeedSize:]), nil, make([]byte, ed25519.SignatureSize))
	}()
}
