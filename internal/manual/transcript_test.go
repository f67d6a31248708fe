// Package manual holds the tests of the README and the docs.
package manual

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/cli"
)

// Under the name writ, the test binary is Writ.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "writ" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
	}
	m.Run()
}

func TestTheREADMEsTranscriptIsTrue(t *testing.T) { replay(t, "../../README.md") }

func TestThePreflightTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/preflight.md") }

func TestTheContractsTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/contracts.md") }

func TestTheChartersTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/charters.md") }

func TestTheAuditorsTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/auditors.md") }

func TestTheSigningKeysTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/signing-key.md") }

type step struct{ command, output string }

// steps reads a page's console blocks. A command follows "$ ", and goes on after a backslash.
func steps(page string) (all []step) {
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				all = append(all, step{command: command})
			} else if last := &all[len(all)-1]; strings.HasSuffix(last.command, "\\\n") {
				last.command += line
			} else {
				last.output += line
			}
		}
	}
	return all
}

// pattern takes … alone for any lines, and within a line for any text.
func pattern(output string) *regexp.Regexp {
	expression := "^"
	for line := range strings.Lines(output) {
		if line == "…\n" {
			expression += `(?:.*\n)*`
		} else {
			expression += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		}
	}
	return regexp.MustCompile(expression + "$")
}

// replay runs a page's commands in one shell, in a folder that stands for a clone and a home.
func replay(t *testing.T, path string) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	replayWith(t, path, self, "../../examples")
}

func replayWith(t *testing.T, path, writ, examples string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	must(err)
	home := t.TempDir()
	must(os.Symlink(writ, filepath.Join(home, "writ")))
	must(os.CopyFS(filepath.Join(home, "examples"), os.DirFS(examples)))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(listener.Close())

	const divider = "--- next ---"
	all, script := steps(string(page)), "set -e\ntrap 'kill $! 2> /dev/null || true; wait' EXIT\n"
	for _, s := range all {
		script += strings.ReplaceAll(s.command, "127.0.0.1:7433", listener.Addr().String()) + "echo '" + divider + "'\n"
	}
	shell := exec.Command("sh", "-c", script)
	shell.Dir, shell.Env = home, []string{"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "WRIT_LISTEN=" + listener.Addr().String()}
	printed, err := shell.CombinedOutput()
	outputs := strings.Split(string(printed), divider+"\n")
	if err != nil || len(all) == 0 {
		t.Fatalf("after %d of %d commands: %v\n%s", len(outputs)-1, len(all), err, outputs[len(outputs)-1])
	}
	for i, s := range all {
		if !pattern(s.output).MatchString(outputs[i]) {
			t.Errorf("$ %sprints:\n%sbut the page says:\n%s", s.command, outputs[i], s.output)
		}
	}
}
