// Command writ decides the actions of AI agents by ratified rules, and seals every decision in a
// ledger that an outsider can verify.
package main

import (
	"context"
	"crypto/ed25519"
	"os"
	"runtime/debug"

	"github.com/writ-ledger/writ/internal/cli"
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == "hook" && os.Args[2] == "run" {
		hurry()
	}
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}

// hurry is for a process that lives for one call, while an agent waits. It ends before the collector is due,
// and has another core build the table that the first signature needs.
func hurry() {
	debug.SetGCPercent(800)
	go ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
}
