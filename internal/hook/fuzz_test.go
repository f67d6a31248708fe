package hook

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func FuzzEvent(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls"}}`,
		`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"a.txt","content":"x"}}`,
		`{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":"*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"}`,
		`{"hook_event_name":"PostToolUse","tool_name":"mcp__fs__put","tool_input":{"path":"a","edits":[{"newText":"x"}]},"tool_response":{},"duration_ms":1.5}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		input := bytes.NewReader(data)
		e, err := ReadEvent(input)
		if input.Len() > 0 {
			t.Fatal("the client would get a broken pipe")
		} else if err != nil {
			return
		}
		arguments, err := e.arguments()
		if err != nil {
			return
		}
		if !arguments.Is(value.Object) || !jsontext.Value(arguments.AppendJSON(nil)).IsValid() {
			t.Fatalf("the arguments are %s", arguments.AppendJSON(nil))
		}
		given, _ := value.Parse(e.Input, limit.CallMaxLevels)
		if path := given.Get("file_path"); path.Is(value.String) {
			if content := arguments.Get("content"); arguments.Get("file_path").Text != path.Text || content.Is(value.String) && e.Tool == "Write" && content.Text != digest(given.Get("content").Text) {
				t.Fatalf("%s became %s", e.Input, arguments.AppendJSON(nil))
			}
		}
	})
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"", "{ }\n", "\ufeff{\"a\": 1}", "{\r\n\t\"z\" : [1.50, \"\\u00e9\"]\r\n}\r\n", `{"hooks": {"PreToolUse": [ ], "Stop": []}}`,
		"{\n  \"hooks\": {\n    \"PreToolUse\": [\n      " + theirs + ", null\n    ]\n  }\n}\n",
		`{"ho\u006fks":{"PreToolUse":[{"hooks":[]}]}}`, `{"":{ },"hooks":{ }}`, `{"hooks":{"PreToolUse":[{"hooks":{"a":{"command":1}}}]}}`,
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	in := Installation{Client: Claude, Binary: "/bin/writ", Settings: filepath.Join(dir, "settings.json"), Route: Route{Workspace: "default"}}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(in.Settings, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := ReadSettings(in.Settings)
		if err != nil {
			if fault.Of(err) != fault.Malformed {
				t.Fatal(err)
			}
			return
		}
		before, traces, installed := s.text, s.traces(), s.hasEntries()
		if s.add(in.entries(Dir{dir})); !s.holds(Dir{dir}, &in) || !jsontext.Value(strings.TrimPrefix(s.text, byteOrderMark)).IsValid() {
			t.Fatalf("installing gave %q", s.text)
		}
		if s.remove(traces); s.hasEntries() || !installed && s.text != before {
			t.Fatalf("uninstalling gave %q", s.text)
		}
	})
}
