//go:build mcp

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The official TypeScript client stands in for the reader's agent, on the guide's own configuration.
func TestTheGatewaysGuideIsTrue(t *testing.T) {
	install := exec.Command("../mcp/testdata/install")
	install.Stderr = os.Stderr
	printed, err := install.Output()
	if err != nil {
		t.Fatalf("installing the official client and server, which needs npm and Python: %v", err)
	}
	parts := strings.TrimSpace(string(printed))
	t.Setenv("GOTMPDIR", parts) // npx looks upwards from the reader's folder, and so finds the pinned server
	page, err := os.ReadFile("../../docs/mcp.md")
	if err != nil {
		t.Fatal(err)
	}
	guide, _, _ := strings.Cut(string(page), "## Reference")
	block := func(kind string) string {
		return regexp.MustCompile("(?s)```" + kind + "\n(.*?)```").FindStringSubmatch(guide)[1]
	}
	save := func(name, content string) string {
		return "$ printf %b '" + strings.ReplaceAll(content, "\n", `\n`) + "' > " + name + "\n"
	}
	configuration := regexp.MustCompile(`(?m)^(-.*\n|\+)`).ReplaceAllString(block("diff"), "")
	agent := "$ node " + filepath.Join(parts, "agent.mjs") + " "
	for words, deeds := range map[string]string{
		"Restart the agent":                                save("mcp.json", configuration),
		"Save this as `files.yaml`":                        save("files.yaml", block("yaml")),
		`> Write "milk" to /tmp/notes/list.txt.`:           agent + `write_file '{"path":"/tmp/notes/list.txt","content":"milk"}'` + "\nSuccessfully…\n",
		`> Write "password: 1234" to /tmp/notes/bank.txt.`: agent + `write_file '{"path":"/tmp/notes/bank.txt","content":"password: 1234"}'` + "\n" + block("text"),
		"> Rename /tmp/notes/list.txt to shopping.txt.":    agent + `move_file '{"source":"/tmp/notes/list.txt","destination":"/tmp/notes/shopping.txt"}' > moved &` + "\n" + awaitEscalation,
		"**5. See what happened.**":                        "$ wait $! && cat moved\nSuccessfully moved…\n",
	} {
		if !strings.Contains(guide, words) {
			t.Fatalf("the guide no longer says %s", words)
		}
		guide = strings.Replace(guide, words, "```console\n"+deeds+"```", 1)
	}
	scratch := t.TempDir()
	guide = strings.NewReplacer("/tmp/notes", filepath.Join(scratch, "notes"), "approve ID", "approve $ID").Replace(guide)
	if err := os.WriteFile(filepath.Join(scratch, "guide.md"), []byte(guide), 0o600); err != nil {
		t.Fatal(err)
	}
	replay(t, filepath.Join(scratch, "guide.md"))
}

const awaitEscalation = `$ until ID=$(writ escalations list | grep -Eo '^[0-9A-Z]{26}'); do kill -0 $!; sleep 0.1; done` + "\n"
