package hook

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

func TestArgumentsLeaveWithoutTheContentsOfFiles(t *testing.T) {
	patch := "*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n@@\n-old\n+*** Add File: no\n *** kept in the file\n  *** Add File: c.go\r\n+new\n*** End Patch\n"
	outlined := `*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n*** Add File: c.go\n*** End Patch\n` + digest(patch)
	quoted := `"` + strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(patch) + `"`
	for _, c := range []struct{ tool, input, want string }{
		{"Write", `{"file_path":"a","content":"x"}`, `{"file_path":"a","content":"#"}`},
		{"write", `{"content":"x"}`, `{"content":"#"}`},
		{"Edit", `{"file_path":"a","old_string":"x","new_string":"x","replace_all":true}`, `{"file_path":"a","old_string":"#","new_string":"#","replace_all":true}`},
		{"MultiEdit", `{"edits":[{"old_string":"x","new_string":"x"}]}`, `{"edits":[{"old_string":"#","new_string":"#"}]}`},
		{"NotebookEdit", `{"notebook_path":"a","new_source":"x"}`, `{"notebook_path":"a","new_source":"#"}`},
		{"mcp__fs__edit_file", `{"path":"a","edits":[{"oldText":"x","newText":"x"}]}`, `{"path":"a","edits":[{"oldText":"#","newText":"#"}]}`},
		{"mcp__git__push_files", `{"message":"m","files":[{"path":"a","content":"x"}]}`, `{"message":"m","files":[{"path":"a","content":"#"}]}`},
		{"mcp__chat__send", `{"content":"x","n":9007199254740993.10}`, `{"content":"x","n":9007199254740993.10}`},
		{"apply_patch", `{"command":` + quoted + `}`, `{"command":"` + outlined + `"}`},
		{"apply_patch", quoted, `{"input":"` + outlined + `"}`},
		{"mcp__fs__edit_file", `{"patch":` + quoted + `}`, `{"patch":"` + outlined + `"}`},
		{"Write", `[1]`, `{"input":[1]}`},
		{"Write", `null`, `{}`},
		{"Write", ``, `{}`},
	} {
		got, err := (&Event{Tool: c.tool, Input: []byte(c.input)}).arguments()
		if want := strings.ReplaceAll(c.want, "#", digest("x")); err != nil || string(got.AppendJSON(nil)) != want {
			t.Errorf("%s %s: got %s (%v), want %s", c.tool, c.input, got.AppendJSON(nil), err, want)
		}
	}
}

func TestAnOutcomeHasTheStatusThatTheClientGives(t *testing.T) {
	for _, c := range []struct {
		client       Client
		fields, want string
	}{
		{Claude, `"PostToolUse","tool_name":"Bash","tool_response":{"stdout":"cut \ud83d","interrupted":false}`, workspace.StatusOK},
		{Claude, `"PostToolUse","tool_name":"Bash","tool_response":{"interrupted":true}`, workspace.StatusCancelled},
		{Claude, `"PostToolUseFailure","tool_name":"Bash","error":"Exit code 3"`, workspace.StatusError},
		{Claude, `"PostToolUseFailure","tool_name":"Bash","error":"","is_interrupt":true`, workspace.StatusCancelled},
		{Codex, `"PostToolUse","tool_name":"Bash","tool_response":""`, workspace.StatusUnknown},
		{Codex, `"PostToolUse","tool_name":"apply_patch","tool_response":"Success."`, workspace.StatusOK},
		{Codex, `"PostToolUse","tool_name":"mcp__a__b","tool_response":{"isError":true}`, workspace.StatusError},
	} {
		e, err := ReadEvent(strings.NewReader(`{"hook_event_name":` + c.fields + `}`))
		if h := (&Hook{Installation: Installation{Client: c.client}}); err != nil || h.status(e) != c.want {
			t.Errorf("%s: not %s (%v)", c.fields, c.want, err)
		}
	}
}

func TestSweepingKeepsWhatMayStillGetItsOutcome(t *testing.T) {
	h, e := &Hook{Dir: Dir{t.TempDir()}}, &Event{Session: "../s", UseID: "1"}
	h.await(e, "decision")
	for _, age := range []time.Duration{limit.OutcomeMaxAge - time.Hour, limit.OutcomeMaxAge + time.Hour} {
		h.Dir.sweep(time.Now().Add(age))
		if _, err := os.Stat(h.pending(e)); (err == nil) != (age < limit.OutcomeMaxAge) {
			t.Errorf("after %s: %v", age, err)
		}
	}
}
