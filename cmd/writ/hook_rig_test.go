package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A developer has a home of their own, with a name that a shell would split, and runs hooks as a client does.
type developer struct {
	*testing.T
	home, data, mandate, settings string
}

const plainMandate = `id: desk
status: active
rules:
  - {id: no-web, type: sequence, decision: block, reason: Stay here., conditions: {mode: velocity, match_action_types: [WebFetch], max_count: 12, window_seconds: 3600, scope: agent}}
  - {id: one-task, type: sequence, decision: escalate, reason: One is enough., conditions: {mode: velocity, match_action_types: [Task], max_count: 1, window_seconds: 3600, scope: agent}}
`

func newDeveloper(t *testing.T) *developer {
	home := filepath.Join(t.TempDir(), "ann's $home")
	d := &developer{t, home, filepath.Join(home, ".writ"), filepath.Join(home, "mandate.yaml"), filepath.Join(home, ".claude", "settings.json")}
	d.must(os.Mkdir(home, 0o700))
	d.write(d.mandate, plainMandate)
	return d
}

func (d *developer) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *developer) write(path, text string) { d.must(os.WriteFile(path, []byte(text), 0o600)) }

func (d *developer) read(path string) string {
	data, err := os.ReadFile(path)
	d.must(err)
	return string(data)
}

func (d *developer) setStatus(status string) {
	d.write(d.mandate, strings.Replace(plainMandate, "active", status, 1))
}

func (d *developer) exec(input io.Reader, env []string, program string, args ...string) (status int, out, said string) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{"HOME=" + d.home, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), quickExit}, env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	return exitStatus(cmd.Run()), stdout.String(), stderr.String()
}

// writ runs a command that must end with this status, and returns all that it printed.
func (d *developer) writ(want int, args ...string) string {
	d.Helper()
	status, out, said := d.exec(nil, nil, "writ", args...)
	if status != want {
		d.Fatalf("writ %s exited with %d:\n%s%s", args, status, out, said)
	}
	return out + said
}

func (d *developer) install(args ...string) string {
	d.Helper()
	return d.writ(0, append([]string{"hook", "install", "--mandate", d.mandate}, args...)...)
}

type fields = map[string]any

func event(tool string, input any, changes ...fields) fields {
	e := fields{"hook_event_name": "PreToolUse", "session_id": "one", "cwd": "/app", "permission_mode": "default", "tool_name": tool, "tool_input": input, "tool_use_id": rand.Text()}
	for _, change := range changes {
		maps.Copy(e, change)
	}
	return e
}

func encoded(e fields) io.Reader {
	data, _ := json.Marshal(e)
	return strings.NewReader(string(data))
}

func (d *developer) command(moment string) string {
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	d.must(json.Unmarshal([]byte(d.read(d.settings)), &settings))
	return settings.Hooks[moment][0].Hooks[0].Command
}

// strayEnv is what a client may have inherited. None of it may reach the hook.
var strayEnv = []string{"WRIT_DATA=/dev/null/data", "WRIT_WORKSPACE=other", "WRIT_SERVER=none", "WRIT_API_KEY=none", "WRIT_KAFKA=none", "WRIT_SIGNING_KEY=/dev/null/key"}

// hook runs the installed command. It returns "run", or else "deny", "ask" or "fail" with the reason.
func (d *developer) hook(e fields) string {
	return verdict(d.exec(encoded(e), strayEnv, "/bin/sh", "-c", d.command(e["hook_event_name"].(string))))
}

func verdict(status int, out, said string) string {
	var reply struct {
		HookSpecificOutput struct{ HookEventName, PermissionDecision, PermissionDecisionReason string }
	}
	switch r := &reply.HookSpecificOutput; {
	case status == 0 && out == "":
		return "run"
	case status == 0 && json.Unmarshal([]byte(out), &reply) == nil && r.HookEventName == "PreToolUse":
		return r.PermissionDecision + ": " + r.PermissionDecisionReason
	case status == 2 && out == "" && said != "" && !strings.Contains(said, "goroutine "):
		return "fail: " + said
	}
	return fmt.Sprintf("the client would run the call after exit %d: %s%s", status, out, said)
}

// expect checks how got begins, and what else it holds.
func (d *developer) expect(got, begins string, holds ...string) {
	d.Helper()
	for _, part := range append(holds, "") {
		if !strings.HasPrefix(got, begins) || !strings.Contains(got, part) {
			d.Errorf("got %q, want %q with %q", got, begins, holds)
			return
		}
	}
}

// crowd runs twenty hooks at once, and counts their verdicts.
func (d *developer) crowd(eventOf func(i int) fields) string { return d.crowdIn(20, eventOf) }

// crowdIn is crowd with only so many of the twenty running at a time.
func (d *developer) crowdIn(lanes int, eventOf func(i int) fields) string {
	verdicts, counts := make([]string, 20), map[string]int{}
	var running sync.WaitGroup
	for lane := range lanes {
		running.Go(func() {
			for i := lane; i < len(verdicts); i += lanes {
				verdicts[i] = d.hook(eventOf(i))
			}
		})
	}
	running.Wait()
	for _, v := range verdicts {
		if strings.HasPrefix(v, "deny") || strings.HasPrefix(v, "ask") {
			v, _, _ = strings.Cut(v, ":")
		}
		counts[v]++
	}
	return fmt.Sprint(counts)
}

func (d *developer) rows(sql string) string {
	d.Helper()
	var reply struct{ Rows [][]any }
	d.must(json.Unmarshal([]byte(d.writ(0, "query", "--json", "--data", d.data, sql)), &reply))
	return fmt.Sprint(reply.Rows)
}

func (d *developer) switches() string {
	return d.rows("SELECT type FROM events WHERE type IN ('policy.paused', 'policy.resumed') ORDER BY seq")
}
