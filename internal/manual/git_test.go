package manual

import (
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/source"
)

// A runner is a checkout of the guide's files, and what GitHub would give its jobs.
type runner struct {
	t           *testing.T
	dir         string
	expressions []string // in pairs: each ${{ … }}, and its value
}

func (r *runner) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *runner) write(name, text string) {
	r.check(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o700))
}

func (r *runner) read(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.check(err)
	return string(text)
}

func (r *runner) edit(name, old, text string) {
	r.write(name, strings.Replace(r.read(name), old, text, 1))
}

func (r *runner) shell(script string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, append([]string{"HOME=" + r.dir, "PATH=" + filepath.Join(r.dir, "bin") + ":" + os.Getenv("PATH")}, env...)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// admin runs a command on the server's data folder.
func (r *runner) admin(script string) string {
	output, err := r.shell(script, "WRIT_DATA=data")
	if err != nil {
		r.t.Fatalf("%s: %s", script, output)
	}
	return output
}

// job runs the steps of one, and returns its log.
func (r *runner) job(name string, passes bool) string {
	r.t.Helper()
	expand := strings.NewReplacer(r.expressions...).Replace
	job := source.Parse("policy.yml", []byte(r.read(".github/workflows/policy.yml")), new(source.Report)).Get("jobs").Get(name)
	env, script := []string{"GITHUB_REPOSITORY=shop/policy", "GITHUB_SHA=4f2a", "RUNNER_TEMP=.", "GITHUB_STEP_SUMMARY=summary.md"}, ""
	if given := job.Get("env"); given != nil {
		for _, variable := range given.Items {
			env = append(env, variable.Key+"="+expand(variable.Text))
		}
	}
	for _, step := range job.Get("steps").Items {
		if run := step.Get("run"); run != nil {
			script += expand(run.Text) + "\n"
		}
	}
	log, err := r.shell(script, env...)
	if (err == nil) != passes {
		r.t.Fatalf("the job %s: %v\n%s", name, err, log)
	}
	return log
}

func (r *runner) says(text, want string) {
	r.t.Helper()
	if !strings.Contains(text, want) {
		r.t.Errorf("%s is not in\n%s", want, text)
	}
}

func TestTheCIJobWorks(t *testing.T) {
	r := &runner{t: t, dir: t.TempDir()}
	page, err := os.ReadFile("../../docs/git.md")
	r.check(err)
	for _, m := range regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		r.write(m[1], m[2])
	}
	self, err := os.Executable()
	r.check(err)
	for _, installer := range []string{"bin/git", "bin/go"} {
		r.write(installer, "#!/bin/sh\n") // Writ is installed already
	}
	r.write("bin/gh", "#!/bin/sh\ncp \"$5\" comment.md\n")
	r.check(os.Symlink(self, filepath.Join(r.dir, "bin/writ")))

	auditor, admin := r.admin("writ keys create --role auditor 2> /dev/null"), r.admin("writ keys create --role admin 2> /dev/null")
	host := node.New(node.Config{Folder: folder.Folder{Path: filepath.Join(r.dir, "data")}, Logger: slog.New(slog.DiscardHandler), Announce: func(string) {}, Clock: time.Now})
	defer host.Close()
	server := httptest.NewServer(api.New(host, host.Logger, "test"))
	defer server.Close()
	r.expressions = []string{
		"${{ vars.WRIT_SERVER }}", server.URL, "${{ vars.WRIT_SOURCE }}", "source.git", "${{ secrets.WRIT_AUDITOR_KEY }}", auditor, "${{ secrets.WRIT_ADMIN_KEY }}", admin,
	}

	r.job("check", true)
	r.job("impact", true)
	r.says(r.read("comment.md"), "dry run of 5 changes")
	r.job("apply", true)
	r.says(r.read("summary.md"), "Applied 5 changes")
	r.says(r.admin(`writ query --json "SELECT line FROM events WHERE type = 'policy.ratified'"`), "shop/policy@4f2a")

	// The next pull request changes a tool and its rule together, and would stop too much.
	r.write("calls.jsonl", strings.Repeat(`{"agent":"ada","tool":"refund","arguments":{"amount":5,"currency":"USD","fee":9,"card":"private"}}`+"\n", 11))
	r.admin("writ decide calls.jsonl")
	r.edit("policy/tools/refund.yaml", "  amount:", "  fee: {type: number}\n  amount:")
	r.edit("policy/mandates/refunds.yaml", "rules:\n", "rules:\n  - {type: argument, tool: refund, decision: block, on_missing: ignore, conditions: {field: fee, operator: \">\", value: 8}}\n")
	r.job("check", true)
	r.says(r.admin(regexp.MustCompile("(?m)^writ validate .* --tools .*\nwrit backtest .*").FindString(string(page))), "11 stricter")
	log := r.job("impact", false)
	r.says(log, "stricter: 11, past the maximum of 10")
	if r.says(r.read("comment.md"), "**11 stricter**"); strings.Contains(log+r.read("comment.md"), "private") {
		t.Error("an argument got into the log or the comment")
	}

	r.edit("policy/mandates/refunds.yaml", "value: 8", "value: 9")
	r.job("impact", true)
	r.job("apply", true)
	r.says(r.read("summary.md"), "Applied 2 changes")
	r.edit("policy/mandates/refunds.yaml", "field: fee", "field: fees")
	r.says(r.job("check", false), "policy/mandates/refunds.yaml:4: error")
}
