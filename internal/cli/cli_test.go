package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/writ-ledger/writ/internal/limit"
)

const call = `{"agent":"till","tool":"refund"}` + "\n"

// runIn runs a command on a data folder, and returns its status and its complaints.
func runIn(t *testing.T, data string, stdin io.Reader, stdout io.Writer, args ...string) (int, string) {
	var stderr strings.Builder
	return Run(t.Context(), append(args, "--data", data), Env{stdin, stdout, &stderr, func(string) string { return "" }}), stderr.String()
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	data := t.TempDir()
	for _, args := range [][]string{{"version"}, {"version", "--json"}, {"decide"}} {
		status, stderr := runIn(t, data, strings.NewReader(strings.Repeat(call, 3*limit.BatchRequestMaxCalls)), fullDisk{}, args...)
		if status != exitCannot || !strings.Contains(stderr, "the disk is full") {
			t.Errorf("%s: status %d, %q", args, status, stderr)
		}
	}
	var decided strings.Builder
	if runIn(t, data, nil, &decided, "query", "--json", "SELECT count(*) BETWEEN 1 AND 1000 FROM decisions"); !strings.Contains(decided.String(), "[[1]]") {
		t.Errorf("decide went on after its first batch of answers was lost: %s", decided.String())
	}
}

func TestDecideAnswersEveryLineOfALargeFileInOrder(t *testing.T) {
	const before = limit.BatchRequestMaxCalls + 5
	input := strings.Repeat(call, before) + strings.Repeat("x", limit.CallMaxBytes+1) + "\n" + call
	var stdout strings.Builder
	status, _ := runIn(t, t.TempDir(), strings.NewReader(input), &stdout, "decide")
	lines := strings.Split(strings.TrimSpace(stdout.String()), "\n")
	if status != exitNo || len(lines) != before+2 || !strings.Contains(lines[before], `"too_large"`) || strings.Count(stdout.String(), `"allow"`) != before+1 {
		t.Errorf("status %d, %d lines", status, len(lines))
	}
}

func TestInputThatBreaksOffIsNotTakenForItsEnd(t *testing.T) {
	for command, line := range map[string]string{"decide": call, "import": `{"time":"2026-03-01","agent":"till","tool":"refund"}` + "\n"} {
		input := io.MultiReader(strings.NewReader(line), iotest.ErrReader(errors.New("the cable came out")))
		if status, stderr := runIn(t, t.TempDir(), input, io.Discard, command, "-"); status != exitCannot || !strings.Contains(stderr, "the cable came out") {
			t.Errorf("%s: status %d, %q", command, status, stderr)
		}
	}
}

func TestOutNeverReplacesAFileThatIsRead(t *testing.T) {
	dir := t.TempDir()
	policy, tools := filepath.Join(dir, "desk.yaml"), filepath.Join(dir, "tools.json")
	if err := errors.Join(
		os.WriteFile(policy, []byte("{id: desk, rules: [{id: r, type: action_type, action_types: [refund], decision: block}]}"), 0o600),
		os.WriteFile(tools, []byte(`{"tools":[]}`), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{policy, tools} {
		if status, stderr := runIn(t, t.TempDir(), nil, io.Discard, "compile", policy, "--tools", tools, "--out", out); status != exitCannot || !strings.Contains(stderr, "is to be read") {
			t.Errorf("%s: status %d, %q", out, status, stderr)
		}
	}
}
