package cli

import (
	"strings"
	"testing"
)

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("out of order") }

func TestAPanicInTheHookBlocksWithAReason(t *testing.T) {
	var out, said strings.Builder
	home := t.TempDir()
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	status := Run(t.Context(), []string{"hook", "run"}, Env{Stdin: panickingReader{}, Stdout: &out, Stderr: &said, Getenv: getenv})
	if status != exitCannot || out.Len() > 0 || said.String() != "writ: the hook crashed: out of order\n" {
		t.Errorf("exit %d: %s%s", status, &out, &said)
	}
}

// On Windows, HOME need not be the system's home.
func TestOtherCommandsFindTheHooksDecisions(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
	run := func(input string, args ...string) string {
		var out, said strings.Builder
		getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
		if status := Run(t.Context(), args, Env{strings.NewReader(input), &out, &said, getenv}); status != exitDone {
			t.Fatalf("%s: exit %d: %s", args, status, &said)
		}
		return out.String()
	}
	run("", "hook", "install")
	run(`{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Glob"}`, "hook", "run")
	if listed := run("", "decisions"); !strings.Contains(listed, "Glob") {
		t.Errorf("the call is not among %s", listed)
	}
}
