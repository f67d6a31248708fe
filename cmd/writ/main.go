// Command writ decides the actions of AI agents by ratified rules, and seals every decision in a
// ledger that an outsider can verify.
package main

import (
	"context"
	"os"

	"github.com/writ-ledger/writ/internal/cli"
	_ "github.com/writ-ledger/writ/internal/hurry"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
