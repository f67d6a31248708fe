package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/schemas"
)

const capRule = "- {type: argument, tool: refund, decision: block,\n   conditions: {field: amount, operator: exists}}"

func treeOf(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

// open returns a folder's bundle, the ids of its policies and the place and code of each error.
func open(t *testing.T, tree fs.FS) (b *Bundle, ids, errs []string) {
	t.Helper()
	folder, problems, err := Load(tree, "p")
	if err == nil {
		b, err = Read(folder)
	}
	if err != nil {
		t.Fatal(err)
	}
	tools := schemas.Registry{}
	for _, tool := range b.Tools {
		tools.Put(tool)
	}
	policies, err := b.Compile(tools)
	for _, p := range policies {
		ids = append(ids, p.ID())
	}
	for _, d := range Merge(problems, source.ErrorsIn(err)) {
		errs = append(errs, fmt.Sprintf("%s:%d %s", d.File, d.Line, d.Code))
	}
	return b, ids, errs
}

func TestEachFileFindsItsPlace(t *testing.T) {
	b, ids, errs := open(t, treeOf(map[string]string{
		"tools/refund.yaml":   "properties: {amount: {type: number}}",
		"tools.json":          `{"tools":[{"name":"refund","inputSchema":{"properties":{"amount":{"type":"number"}}}},{"name":"ping","inputSchema":{}}]}`,
		"Departments.YML":     "\ufeffdepartments:\r\n  support: [ada, 7, ada]\r\n  finance: [ada]\r\n  closed:\r\nagents: [cy, ada]",
		"a/b/cap.yml":         capRule,
		"a/b/cap.yml~":        capRule,
		"a/b/.cap.yml.swp":    capRule,
		"a/tools.yaml":        "id: nested",
		"shadow.json":         `{"id":"nested","mode":"shadow"}`,
		"tests/cap.yaml":      "{policies: [../a/b/cap.yml], steps: []}",
		"README.md":           capRule,
		"calls.jsonl":         `{"decision":"block"}`,
		"Makefile":            "all:",
		".yamllint.yaml":      "rules: {braces: enable}",
		".drafts/broken.yaml": capRule + "]",
	}))
	got := fmt.Sprint(ids, len(b.Tools), b.Scenarios, b.Roster.Agents, len(b.Roster.Departments), errs)
	if want := "[cap nested nested] 2 [p/tests/cap.yaml] map[7:[support] ada:[support finance] cy:[]] 3 []"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryErrorOfEveryFileComesAtOnce(t *testing.T) {
	tree := treeOf(map[string]string{
		".hidden.yaml":     capRule,
		"a.yaml":           "id: twin",
		"agents.yaml":      "ada: [support]",
		"b.yaml":           "\nid: twin",
		"c.yaml":           "id: c\ncolour: red\nmode: loud",
		"cap.yaml":         capRule, // its tool may be in the broken file
		"cap.yaml.txt":     "id: x\nrules:\n" + capRule,
		"departments.yaml": "departments:\n  support: ada, bo\nteams: {}",
		"departments.yml":  "{}",
		"empty.yaml":       "",
		"gone.yaml~":       capRule,
		"latin.yaml":       "id: a\ndescription: caf\xe9",
		"slash.yaml":       "id: /",
		"steps.yaml":       "id: s\nsteps: []",
		"tools/a.yaml":     "{name: ping, schema: {}}",
		"tools/b.yaml":     "tools:\n- {name: ping, schema: {type: object}}",
		"tools/broken.yml": "a: b: c",
		"tools/rule.yaml":  "{type: action_type, decision: block, action_types: [x]}",
	})
	tree["linked"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("tools")}
	_, _, got := open(t, tree)
	want := []string{
		"p/.hidden.yaml:1 misplaced", "p/agents.yaml:1 misplaced", "p/b.yaml:2 duplicate_id", "p/c.yaml:2 unknown_key", "p/c.yaml:3 bad_value",
		"p/cap.yaml.txt:3 misplaced", "p/departments.yaml:2 wrong_type", "p/departments.yaml:3 unknown_key", "p/departments.yml:1 misplaced",
		"p/empty.yaml:1 syntax", "p/gone.yaml~:1 misplaced", "p/latin.yaml:2 syntax", "p/linked:1 unreadable", "p/slash.yaml:1 bad_name", "p/steps.yaml:2 unknown_key",
		"p/tools/b.yaml:2 duplicate_tool", "p/tools/broken.yml:1 syntax", "p/tools/rule.yaml:1 bad_tool",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAFolderHasLimits(t *testing.T) {
	many := map[string]string{}
	for i := range limit.FolderMaxFiles + 1 {
		many[fmt.Sprint(i, ".yaml")] = "id: a"
	}
	if _, _, err := Load(treeOf(many), "p"); !errors.Is(err, fault.TooLarge) {
		t.Errorf("loading: %v", err)
	}
	if _, err := Read(&Folder{Files: many}); !errors.Is(err, fault.TooLarge) {
		t.Errorf("reading: %v", err)
	}
	clear(many)
	for i := range 20 {
		many[fmt.Sprint(i, ".yaml")] = "{id: &a " + strings.Repeat("a", 10*limit.KiB) + ", agents: [" + strings.Repeat("*a, ", 100) + "]}"
	}
	if _, err := Read(&Folder{Files: many}); !errors.Is(err, fault.TooLarge) {
		t.Errorf("aliases: %v", err)
	}
}
