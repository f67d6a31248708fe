package main

import (
	"database/sql"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

func TestWhateverIsBrokenBlocks(t *testing.T) {
	const workspace = ".writ/workspaces/default/"
	for name, c := range map[string]struct {
		removed       []string
		written, text string
		reason        string
	}{
		"no data folder":    {removed: []string{".writ"}, reason: "writ hook install"},
		"no workspace":      {removed: []string{".writ/workspaces"}, reason: "there is no workspace"},
		"no ledger":         {removed: []string{workspace + "ledger.db"}},
		"an emptied ledger": {removed: []string{workspace + "checkpoint", workspace + "cache", workspace + "ledger.db-wal"}, written: workspace + "ledger.db"},
		"a broken ledger":   {removed: []string{workspace + "ledger.db-wal"}, written: workspace + "ledger.db", text: strings.Repeat("junk", 4096)},
		"no signing key":    {removed: []string{".writ/signing.key"}, reason: "signing key"},
		"no mandate":        {removed: []string{"mandate.yaml"}, reason: "cannot read the mandate"},
		"an empty mandate":  {written: "mandate.yaml", reason: "mandate"},
		"a broken mandate":  {written: "mandate.yaml", text: "id: desk\nstatus: [", reason: "at line"},
		"a broken record":   {written: ".writ/hook/installed.json", text: "{", reason: "damaged"},
		"a newer record":    {written: ".writ/hook/installed.json", text: `{"v":2}`, reason: "upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeveloper(t)
			d.install()
			for _, path := range c.removed {
				d.must(os.RemoveAll(filepath.Join(d.home, path)))
			}
			if c.written != "" {
				d.write(filepath.Join(d.home, c.written), c.text)
			}
			d.expect(d.hook(event("Read", nil)), "fail: writ: ", c.reason)
			d.expect(verdict(d.exec(encoded(event("Read", nil)), nil, "writ", "hook", "run", "--json")), "fail: writ: ", c.reason)
			if name == "no data folder" || name == "no workspace" {
				if _, err := os.Stat(filepath.Join(d.home, c.removed[0])); err == nil {
					t.Errorf("the hook made %s", c.removed[0])
				}
			}
			d.writ(1, "hook", "status")
			d.writ(0, "hook", "uninstall")
			if text, _ := os.ReadFile(d.settings); strings.Contains(string(text), "hook") {
				t.Errorf("uninstalling left %s", text)
			}
		})
	}
}

func TestAnEventThatCannotBeJudgedBlocks(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	const head = `{"hook_event_name":"PreToolUse","tool_name":"Bash",`
	for _, input := range []string{
		"", "not JSON", "null", "[]", `{"hook_event_name":"Stop"}`, `{"hook_event_name":"PreToolUse"}`, head + `"tool_name":"Read"}`,
		head + `"tool_input":{"command":"ls","command":"rm"}}`, head + "\"tool_input\":{\"command\":\"\xff\"}}",
		head + `"tool_input":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}",
		head + `"tool_input":{"command":"` + strings.Repeat("x", 2<<20) + `"}}`,
	} {
		d.expect(verdict(d.exec(strings.NewReader(input), nil, "writ", "hook", "run")), "fail: writ: ")
	}
	d.expect(d.hook(event("Read", "no object")), "run")
}

func TestTheInstalledCommandBlocksWhenWritCannotSpeak(t *testing.T) {
	d := newDeveloper(t)
	d.install()
	for _, stand := range []string{filepath.Join(t.TempDir(), "gone"), "/bin/sh -c 'kill -9 $$'", "false"} {
		_, before, _ := strings.Cut(d.command("PreToolUse"), " hook run")
		d.expect(verdict(d.exec(nil, nil, "/bin/sh", "-c", stand+before)), "fail", "Writ gave no verdict")
		_, after, _ := strings.Cut(d.command("PostToolUse"), " hook run")
		d.expect(verdict(d.exec(nil, nil, "/bin/sh", "-c", stand+after)), "run")
	}
}

// Nothing here is ever released, so only the hook's own deadline can end it. The cases wait together.
func TestAHookThatIsKeptWaitingEndsByItself(t *testing.T) {
	locked, closing, other := newDeveloper(t), newDeveloper(t), newDeveloper(t)
	locked.install()
	ledger, err := sql.Open("sqlite", filepath.Join(locked.data, "workspaces", "default", "ledger.db"))
	locked.must(err)
	defer ledger.Close()
	ledger.SetMaxOpenConns(1)
	_, err = ledger.Exec("BEGIN IMMEDIATE")
	locked.must(err)

	closing.install()
	for _, dir := range []string{"default", "default/cache"} { // which a close writes to
		lock := flock.New(filepath.Join(closing.data, "workspaces", dir, ".lock"))
		closing.must(errors.Join(os.MkdirAll(filepath.Dir(lock.Path()), 0o700), lock.Lock()))
		defer lock.Close()
	}

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	other.must(err)
	defer silent.Close()
	endless, held, err := os.Pipe()
	other.must(err)
	defer held.Close()
	defer endless.Close()

	const advice = "run `writ hook status`"
	var waiting sync.WaitGroup
	waiting.Go(func() { locked.expect(locked.hook(event("Read", nil)), "fail", advice) })
	waiting.Go(func() { closing.expect(closing.hook(event("Read", nil)), "run") })
	waiting.Go(func() { other.expect(verdict(other.exec(endless, nil, "writ", "hook", "run")), "fail", advice) })
	waiting.Go(func() {
		other.expect(verdict(other.exec(encoded(event("Read", nil)), nil, "writ", "hook", "run", "--server", "http://"+silent.Addr().String(), "--api-key", "k")), "fail", advice)
	})
	waiting.Wait()
}
