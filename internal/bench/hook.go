package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	codingHome      = "/home/dev"
	codingDirectory = codingHome + "/app"
	sessionCalls    = 100
)

// codingCall returns ordinary work, which the built-in packs let pass.
func codingCall(random *rand.Rand) (tool string, input map[string]string) {
	file := fmt.Sprintf("%s/internal/part%d/file%d.go", codingDirectory, random.IntN(40), random.IntN(10))
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Append(nil, random.Uint64())))
	commands := []string{"go test ./... 2>&1 | tail -20", "git status --short && git diff --stat", "grep -n TODO " + file + " | head", "gofmt -l . && go vet ./..."}
	switch n := random.IntN(100); {
	case n < 45:
		return "Bash", map[string]string{"command": commands[n%len(commands)], "description": "Check the work so far"}
	case n < 70:
		return "Read", map[string]string{"file_path": file}
	case n < 95:
		return "Edit", map[string]string{"file_path": file, "old_string": hash, "new_string": hash}
	}
	return "Write", map[string]string{"file_path": file, "content": hash}
}

// A process is a command that a client would run for each tool call.
type process struct {
	name    string
	command []string
	session int    // the last one in its ledger, which its first calls continue
	millis  series // of every run
}

// run times the whole process, and returns what it printed.
func (p *process) run(session int, tool string, input map[string]string) (string, error) {
	event, _ := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": sessionID(session), "cwd": codingDirectory, "permission_mode": "default",
		"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("use-", len(p.millis)),
	})
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Stdin = bytes.NewReader(event)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if p.millis = append(p.millis, time.Since(start).Seconds()*1000); err != nil {
		return "", fmt.Errorf("%s: %w: %s", p.name, err, out)
	}
	return string(out), nil
}

func sessionID(n int) string { return fmt.Sprintf("5e551011-0000-4000-8000-%012d", n) }

func (b *bench) hook() error {
	floor := &process{name: "a program that commits one row", command: []string{filepath.Join(b.dir, "onerow"), filepath.Join(b.dir, "onerow.db")}}
	build := exec.Command("go", "build", "-trimpath", "-o", floor.command[0], "./onerow")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building onerow: %w: %s", err, said)
	}
	small, err := b.hookOn(b.calls / 1000)
	if err != nil {
		return err
	}
	large, err := b.hookOn(b.calls / 10)
	if err != nil {
		return err
	}
	all, random, perRound := []*process{floor, small, large}, newRandom(), max(b.calls/5000, 1)
	for n := range b.rounds * perRound {
		tool, input := codingCall(random)
		for _, i := range random.Perm(len(all)) {
			if out, err := all[i].run(all[i].session+(n+sessionCalls/2)/sessionCalls, tool, input); err != nil {
				return err
			} else if out != "" {
				return fmt.Errorf("%s stopped ordinary work: %s", all[i].name, out)
			}
		}
	}

	fmt.Printf("The hook, one whole process for each call; means of %d runs, which add to the ledgers\n", len(floor.millis))
	for _, p := range all {
		fmt.Printf("  %-46s %6.2f ms (median %.2f, longest %.0f)\n", p.name, p.millis.mean(), p.millis.median(), slices.Max(p.millis))
	}
	// A median would hide the runs that write a cache.
	against := func(what string, other *process, target float64) {
		ratio := large.millis.mean() / other.millis.mean()
		fmt.Printf("  %-46s %5.2f×  target ≤ %g: %s\n", what, ratio, target, outcome(ratio <= target))
	}
	against("the larger ledger against the smaller", small, 1.5)
	against("the larger ledger against one row", floor, 4)

	for _, p := range []*process{small, large} { // the first session's state must have survived
		if out, err := p.run(0, "Bash", map[string]string{"command": "git push"}); err != nil {
			return err
		} else if !strings.Contains(out, `"deny"`) {
			return fmt.Errorf("%s let a session that has read a credential push", p.name)
		}
	}
	return nil
}

// hookOn installs the starter mandate in a new data folder, and fills its ledger with so many calls.
func (b *bench) hookOn(calls int) (*process, error) {
	data := fmt.Sprint("hook-", calls)
	settings := filepath.Join(b.dir, data+".json")
	if _, err := output(b.writ, b.in(data, "hook", "install", "--settings", settings)...); err != nil {
		return nil, err
	}
	var lines strings.Builder
	encoder, random := json.NewEncoder(&lines), newRandom()
	own := []string{codingHome + "/.writ", codingHome + "/.writ/signing.key", codingHome + "/.claude/settings.json", codingHome + "/.writ/mandate.yaml", codingHome + "/.writ/packs", "/usr/local/bin/writ"}
	for n := range calls {
		tool, input := codingCall(random)
		if n == 0 {
			tool, input = "Read", map[string]string{"file_path": codingDirectory + "/.env"}
		}
		if err := encoder.Encode(map[string]any{
			"agent_id": "claude", "action_type": tool, "session_id": sessionID(n / sessionCalls), "request_id": fmt.Sprintf("request-%018d", n), "on_escalate": "ask",
			"metadata": map[string]any{"arguments": input, "cwd": codingDirectory, "home": codingHome, "writ_paths": own},
		}); err != nil {
			return nil, err
		}
	}
	file, err := b.file(data+".jsonl", lines.String())
	if err != nil {
		return nil, err
	}
	answers, err := output(b.writ, b.in(data, "decide", file)...)
	if allowed := strings.Count(answers, `"decision":"allow"`); err == nil && allowed != calls {
		err = fmt.Errorf("%d of %d ordinary calls were allowed", allowed, calls)
	}
	command := append([]string{b.writ}, b.in(data, "hook", "run", "--client", "claude", "--settings", settings)...)
	return &process{name: fmt.Sprintf("hook run, %d calls in the ledger", calls), command: command, session: (calls - 1) / sessionCalls}, err
}

func (s series) mean() (sum float64) {
	for _, figure := range s {
		sum += figure
	}
	return sum / float64(len(s))
}
