package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestARedactedValueIsJudgedAndLeftNowhere(t *testing.T) {
	t.Parallel()
	const secret = "private-4455667788"
	root, r := t.TempDir(), newReceiver(t)
	data := filepath.Join(root, "data")
	var said strings.Builder
	writ := func(input string, args ...string) string {
		t.Helper()
		cmd := writCommand(data, args...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if said.Write(out); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	expect := func(got string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
	const mandate = `{id: p, redact: [payee.iban], rules: [{type: metadata, decision: block, conditions: {field: payee.iban, operator: starts_with, value: XX}},
  {type: metadata, decision: escalate, conditions: {field: payee.iban, operator: starts_with, value: SA}}]}`
	expect(writ(mandate, "validate", "-"), "It redacts payee.iban.")
	expect(writ(mandate, "ratify", "-", "--yes"), `redact is set to [payee.iban]`)
	var key struct{ Key string }
	if out, err := writCommand(data, "keys", "create", "--role", "agent", "--json").Output(); err != nil || json.Unmarshal(out, &key) != nil {
		t.Fatal(string(out), err)
	}
	server, err := startServer(data, r.env...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.end(os.Kill) })

	wire := func(country string) string {
		return `{"agent":"a","tool":"wire","action_content":"Pay ` + country + secret + `","arguments":{"note":"kept-note","payee":{"iban":"` + country + secret + `"}}}`
	}
	decide := func(call string) string { return writ(call, "decide", "--server", server.url, "--api-key", key.Key) }
	expect(decide(wire("XX")), `"decision":"block"`)
	said.WriteString(r.expect("call.blocked").body)
	expect(decide(wire("SA")), `"decision":"escalate"`)
	opened := r.expect("escalation.opened")
	id := opened.Data.EscalationID
	expect(writ("", "escalations", "list")+writ("", "escalations", "show", id), "(redacted: payee.iban, action_content)", "judged, but not stored")
	writ("", "escalations", "approve", id, "--reason", "Checked.")
	said.WriteString(opened.body + r.expect("escalation.approved").body)
	expect(decide(wire("SA")), `"decision":"allow"`)
	writ(wire("DE"), "preflight")
	writ(`{"time":"2026-01-05","request_id":"r",`+wire("DE")[1:], "import", "-")
	expect(writ("", "backtest", "--policy", "p", "--json"), `"not_replayable":4`)
	expect(writ("", "query", "SELECT * FROM decisions"), "kept-note")
	writ("", "export", "--out", filepath.Join(root, "export"))
	writ("", "verify")

	search := func() (kept int) {
		if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, unread := ledgertest.Readable(path)
				if !errors.Is(unread, fs.ErrNotExist) { // the server may just have renamed it
					err = unread
				}
				if kept += bytes.Count(content, []byte("kept-note")); bytes.Contains(content, []byte(secret)) {
					t.Errorf("%s has the value", path)
				}
			}
			return err
		}); err != nil {
			t.Error(err)
		}
		return kept
	}
	search() // with the write-ahead logs
	if server.end(syscall.SIGTERM); search() < 3*4 {
		t.Error("the search does not find an argument that the ledger, the projection and the export keep")
	}
	if all := said.String() + server.log.String(); strings.Contains(all, secret) || !strings.Contains(all, `"stopping"`) {
		t.Errorf("the commands, the webhook and the server said:\n%s", all)
	}
}
