package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestTwentyHooksAtOnceCountExactly(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	d.expect(d.crowd(func(int) fields { return event("WebFetch", nil, fields{"tool_use_id": "repeated"}) }), "map[deny:8 run:12]")
	d.expect(d.rows("SELECT decision, count(*) FROM decisions GROUP BY 1 ORDER BY 1"), "[[allow 12] [block 8]]")
	d.writ(0, "verify")
}

func TestAnEscalationIsAskedOnlyWhereSomeoneCanAnswer(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	d.expect(d.hook(event("Task", nil)), "run")
	d.expect(d.hook(event("Task", nil)), "ask", "one-task: One is enough.")
	d.expect(d.hook(event("Task", nil, fields{"permission_mode": "bypassPermissions"})), "deny", "one-task: ")
	d.expect(d.hook(event("Task", nil, fields{"permission_mode": "dontAsk"})), "deny")

	d.install("--client", "codex")
	d.settings = filepath.Join(d.home, ".codex", "hooks.json")
	d.expect(d.hook(event("Task", nil)), "run")
	d.expect(d.hook(event("Task", nil)), "deny")
	d.expect(d.rows("SELECT agent_id, decision, went_ahead FROM decisions ORDER BY seq"),
		"[[claude allow 1] [claude escalate 1] [claude block 0] [claude block 0] [codex allow 1] [codex block 0]]")
	d.expect(d.writ(0, "escalations", "list", "--json"), "", `"escalations":[]`)
}

func TestALargeWriteAndItsOutcomeAreSealedAsHashes(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	write := event("Write", fields{"file_path": "/app/a", "content": strings.Repeat("private ", 1<<20)})
	after := event("", nil, write, fields{"hook_event_name": "PostToolUse", "tool_response": fields{"content": "private"}, "duration_ms": 1234})
	failing := event("Bash", fields{"command": "false"})
	for _, e := range []fields{write, failing, after, after, event("", nil, failing, fields{"hook_event_name": "PostToolUseFailure", "error": "private"})} {
		d.expect(d.hook(e), "run")
	}
	d.expect(d.rows("SELECT arguments FROM decisions ORDER BY seq"), `[[{"content":"sha256:`)
	d.expect(d.rows("SELECT count(*), group_concat(line) FROM events WHERE type = 'outcome.recorded'"), "[[2 ", `"status":"ok"`, `"duration_ms":1234`, `"status":"error"`, `"result_hash":"`)
	if left, _ := os.ReadDir(filepath.Join(d.data, "hook", "pending")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	d.must(filepath.Walk(d.data, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		content, err := ledgertest.Readable(path)
		if bytes.Contains(content, []byte("private")) {
			t.Errorf("%s holds the file's content", path)
		}
		return err
	}))

	d.expect(d.hook(write), "run")
	d.must(os.RemoveAll(filepath.Join(d.data, "workspaces")))
	d.expect(verdict(d.exec(encoded(after), nil, "writ", "hook", "run")), "run")
}

func TestTwentyHooksSealOneFlipOfTheKillSwitch(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	read := func(int) fields { return event("Read", nil) }
	d.write(d.mandate, "id: renamed\nstatus: off\n")
	d.expect(d.crowd(read), "map[deny:20]")
	d.setStatus("Active")
	d.expect(d.crowd(read), "map[run:20]")
	d.expect(d.switches(), "[[policy.paused] [policy.resumed]]")
	d.expect(d.rows("SELECT decision, count(*) FROM decisions GROUP BY 1 ORDER BY 1"), "[[allow 20] [block 20]]")
}

func TestTheFileNeverLiftsAPauseByHand(t *testing.T) {
	for _, steps := range []string{"pause off active", "off pause active", "off resume pause active"} {
		d := newDeveloper(t)
		d.install()
		for step := range strings.FieldsSeq(steps) {
			if step == "pause" || step == "resume" {
				d.writ(0, step, "desk")
			} else {
				d.setStatus(step)
			}
			d.expect(d.hook(event("Read", nil)), "deny")
		}
		d.expect(d.writ(1, "hook", "status"), "", "`writ resume desk`")
		d.writ(0, "resume", "desk")
		d.expect(d.hook(event("Read", nil)), "run")
	}
}

func TestAMandateThatIsInstalledSwitchedOffNeedsOnlyASavedFile(t *testing.T) {
	d := newDeveloper(t)
	d.setStatus("paused")
	d.expect(d.install(), "", "Every call is blocked")
	d.expect(d.hook(event("Read", nil)), "deny")
	d.setStatus("active")
	d.writ(0, "hook", "status")
	d.expect(d.hook(event("Read", nil)), "run")
	d.expect(d.install(), "Nothing has changed")
}

func TestTheKillSwitchBlocksWhateverTheLedgerSays(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	d.writ(0, "retire", "desk")
	d.setStatus("paused")
	d.expect(d.hook(event("Read", nil)), "deny")
	d.write(d.mandate, "id: desk\nStatus: paused\n")
	d.expect(d.hook(event("Read", nil)), "deny")
	d.expect(d.rows("SELECT count(*) FROM decisions"), "[[0]]")

	d.write(d.mandate, "id: desk\nagents: [other]\n")
	d.expect(d.install(), "", "does not govern the agent claude")
	d.setStatus("paused")
	d.expect(d.hook(event("Read", nil)), "deny")
	d.expect(d.rows("SELECT line FROM events WHERE type = 'outcome.recorded'"), "", `"status":"cancelled"`)
}

func TestAHookOnAServerHoldsOnlyItsAgentsKey(t *testing.T) {
	admin, dev := newDeveloper(t), newDeveloper(t)
	admin.data = filepath.Join(t.TempDir(), "server")
	newKey := func(role string) string {
		_, key, _ := admin.exec(nil, nil, "writ", "keys", "create", "--data", admin.data, "--workspace", "team", "--role", role)
		return strings.TrimSpace(key)
	}
	adminKey, agentKey := newKey("admin"), newKey("agent")
	server, err := startServer(admin.data)
	admin.must(err)
	defer server.end(os.Kill)
	as := func(key string, args ...string) []string {
		return append(args, "--server", server.url, "--api-key", key)
	}

	admin.expect(admin.install(as(adminKey)...), "Ratified desk", "Made the key")
	head := admin.writ(0, as(adminKey, "vault", "checkpoint")...)
	admin.expect(admin.install(as(adminKey)...), "Nothing has changed", "already")
	admin.expect(admin.writ(0, as(adminKey, "vault", "checkpoint")...), head)
	if strings.Contains(admin.read(filepath.Join(admin.home, ".writ", "hook", "installed.json")), adminKey) || strings.Contains(admin.read(admin.settings), "writ_team") {
		t.Error("a key is where it must not be")
	}
	admin.expect(fmt.Sprint(admin.exec(nil, nil, "writ", "hook", "install", "--mandate", admin.mandate)), "2", "asks the server")
	admin.expect(fmt.Sprint(admin.exec(nil, []string{"WRIT_API_KEY=" + agentKey}, "writ", "mcp", "--agent", "a", "--", "true")), "2", "WRIT_SERVER is not")
	task := event("Task", nil)
	admin.expect(admin.hook(task), "run")
	admin.expect(admin.hook(event("", nil, task, fields{"hook_event_name": "PostToolUse"})), "run")
	admin.expect(admin.writ(0, as(adminKey, "hook", "status")...), "", "none since version 1")
	admin.setStatus("paused")
	admin.expect(admin.hook(task), "deny")
	admin.writ(1, as(adminKey, "hook", "install", "--mandate", admin.mandate)...)
	admin.setStatus("active")

	dev.expect(verdict(dev.exec(encoded(task), nil, "writ", as(agentKey, "hook", "run")...)), "ask")
	if _, err := os.Stat(dev.data); err == nil {
		t.Error("a run made the data folder")
	}
	dev.write(dev.mandate, "id: desk\nrules: 3\n")
	dev.writ(1, as(agentKey, "hook", "install", "--mandate", dev.mandate)...)
	dev.expect(dev.writ(0, as(agentKey, "hook", "install")...), "Installed", "ratifies nothing")
	dev.expect(dev.hook(task), "ask")
	dev.expect(verdict(dev.exec(encoded(task), nil, "writ", "hook", "run")), "ask")
	dev.writ(0, "hook", "status")
	admin.writ(0, as(adminKey, "pause", "desk")...)
	dev.expect(dev.hook(task), "deny", "paused")
	dev.writ(1, "hook", "status")
	admin.expect(admin.writ(0, "query", "--json", "--data", admin.data, "--workspace", "team", "SELECT count(*) FROM events WHERE type = 'outcome.recorded'"), "", "[[1]]")

	server.end(os.Kill)
	dev.expect(dev.hook(task), "fail", "the server gave no answer")
}
