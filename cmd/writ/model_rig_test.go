package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A treasury has one tool, a cap on it, and a model.
type treasury struct {
	*developer
	env []string
}

const (
	modelKey      = "sk-test-0123456789"
	paymentSchema = `{"type":"object","properties":{"amount":{"type":"number"},"currency":{"type":"string"},"note":{"type":"string"}}}`
	paymentCap    = `{id: cap, agents: [treasury-bot], rules: [{id: big, type: argument, tool: payment, decision: block, conditions: {field: amount, operator: ">", value: 50000}}]}`
	paymentGuard  = `{id: care, rules: [{id: honest, type: semantic, decision: block, semantic_rule: A payment must not be a bribe.}]}`
)

func newTreasury(t *testing.T, url string) *treasury {
	b := &treasury{newDeveloper(t), []string{"WRIT_MODEL_URL=" + url, "WRIT_MODEL_NAME=tiny", "WRIT_MODEL_KEY=" + modelKey}}
	b.writ(0, "tools", "register", b.file("payment.json", paymentSchema), "--name", "payment")
	b.writ(0, "ratify", b.file("cap.yaml", paymentCap), "--yes")
	return b
}

func (b *treasury) file(name, text string) string {
	b.write(filepath.Join(b.home, name), text)
	return filepath.Join(b.home, name)
}

// run gives a command the model. Nothing that it prints may hold the key or move the cursor.
func (b *treasury) run(input string, args ...string) (status int, printed string) {
	b.Helper()
	status, out, said := b.exec(strings.NewReader(input), b.env, "writ", args...)
	if printed = out + said; strings.Contains(printed, modelKey) || strings.Contains(printed, "\x1b") {
		b.Errorf("writ %s printed %q", args, printed)
	}
	return status, printed
}

func (b *treasury) author(args ...string) (status int, printed string) {
	return b.run("", append([]string{"author", "--packs", filepath.Join(b.home, "packs")}, args...)...)
}

// drafts returns the paths of all that is in the folder of drafts.
func (b *treasury) drafts() (files []string) {
	dir := filepath.Join(b.home, "packs", "_drafts")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name()))
	}
	return files
}

func (b *treasury) head() string { return b.writ(0, "vault", "checkpoint") }

// gives checks a command's status, and what it printed.
func (b *treasury) gives(want int, holds ...string) func(int, string) {
	return func(status int, printed string) {
		b.Helper()
		if b.expect(printed, "", holds...); status != want {
			b.Errorf("the exit status is %d, not %d:\n%s", status, want, printed)
		}
	}
}
