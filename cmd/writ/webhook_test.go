package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const webhookSecret = "whsec_" + "YSBzZWNyZXQgdGhhdCBvbmx5IHRlc3RzIHVzZQ=="

type notice struct {
	Type, Text string
	Data       struct {
		EscalationID string `json:"escalation_id"`
	}
	id, body string
}

// A receiver checks signatures with the standard's own library, and answers with its status.
type receiver struct {
	t       *testing.T
	env     []string
	status  atomic.Int32
	notices chan notice
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, notices: make(chan notice, 100)}
	r.status.Store(http.StatusOK)
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		n := notice{id: request.Header.Get("webhook-id"), body: string(body)}
		if err := errors.Join(json.Unmarshal(body, &n), verifier.Verify(body, request.Header)); err != nil {
			t.Errorf("%s came with %v: %v", body, request.Header, err)
		}
		w.WriteHeader(int(r.status.Load()))
		r.notices <- n
	}))
	t.Cleanup(server.Close)
	r.env = []string{"WRIT_WEBHOOK=" + server.URL + "/T0/private-path", "WRIT_WEBHOOK_SECRET=" + webhookSecret}
	return r
}

func (r *receiver) expect(kind string) notice {
	r.t.Helper()
	select {
	case n := <-r.notices:
		if n.Type != kind {
			r.t.Fatalf("got %s, want %s", n.body, kind)
		}
		return n
	case <-time.After(2 * time.Minute):
		r.t.Fatalf("no %s came", kind)
		return notice{}
	}
}

const askAndBan = `{id: p, rules: [{type: action_type, action_types: wire, decision: escalate}, {type: action_type, action_types: drop, decision: block}]}`

func TestWebhooksAnnounceEachNoticeAcrossFailuresAndARestart(t *testing.T) {
	t.Parallel()
	data, r := t.TempDir(), newReceiver(t)
	writ := func(input string, args ...string) string {
		t.Helper()
		cmd := writCommand(data, args...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	serve := func() *serverProcess {
		server, err := startServer(data, r.env...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { server.end(os.Kill) })
		return server
	}
	const wire, drop = `{"agent":"<!channel> & co","tool":"wire","arguments":{"iban":"private-iban"}}` + "\n", `{"agent":"a","tool":"drop"}` + "\n"
	writ(askAndBan, "ratify", "-", "--yes")
	writ(drop, "decide") // before the address is known
	server := serve()

	writ(wire+wire+`{"agent":"a","tool":"ping"}`, "decide")
	opened := r.expect("escalation.opened")
	if !strings.Contains(opened.Text, "&lt;!channel&gt; &amp; co") || !strings.Contains(opened.Text, opened.Data.EscalationID) || strings.Contains(opened.body, "private-iban") {
		t.Errorf("the notice is %s", opened.body)
	}

	r.status.Store(http.StatusServiceUnavailable)
	writ("", "escalations", "approve", opened.Data.EscalationID, "--reason", "Checked.")
	failed := r.expect("escalation.approved")
	r.expect("escalation.approved")
	server.end(os.Kill)
	for len(r.notices) > 0 {
		r.expect("escalation.approved")
	}
	r.status.Store(http.StatusOK)
	serve()
	if again := r.expect("escalation.approved"); again != failed {
		t.Errorf("%+v came again as %+v", failed, again)
	}

	r.status.Store(http.StatusBadRequest)
	writ(drop+drop, "decide")
	if first, second := r.expect("call.blocked"), r.expect("call.blocked"); first.id == second.id {
		t.Error("a notice that the receiver refused for good held up the next")
	}
	if lines := writ("", "query", "SELECT line FROM events"); strings.Contains(lines, "private-path") || !strings.Contains(lines, "webhook.sent") {
		t.Errorf("the ledger has\n%s", lines)
	}
}

func TestAServerSealsAndAnnouncesTheExpiryOfBreakGlass(t *testing.T) {
	t.Parallel()
	data, r, charter := t.TempDir(), newReceiver(t), filepath.Join(t.TempDir(), "c.yaml")
	text, err := os.ReadFile("../../examples/charters/librarian.yaml")
	text = append(text, "break_glass: {enabled: true, expires_after: 1s, attestation: {approver_role: chief, requires_reason: true}, temporary_grants: [sh], notifications: [{target: R&D, on_events: [open, expire]}], evidence: {required: []}}\n"...)
	if err = errors.Join(err, os.WriteFile(charter, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	writ := func(args ...string) string {
		out, err := writCommand(data, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	writ("charter", "seal", charter)
	writ("ratify", charter, "--yes")
	server, err := startServer(data, r.env...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.end(os.Kill) })
	writ("break-glass", "open", strings.Fields(writ("break-glass", "request", "--agent", "librarian", "--task", "t"))[0], "--reason", "It is down.")
	if n := r.expect("breakglass.opened"); !strings.Contains(n.Text, "For R&amp;D:") || !strings.Contains(n.Text, "It is down.") {
		t.Errorf("the notice is %s", n.body)
	}
	r.expect("breakglass.expired")
}

func TestAWebhookNeedsAnAddressAndASecret(t *testing.T) {
	t.Parallel()
	for want, env := range map[string][]string{
		"WRIT_WEBHOOK_SECRET": {"WRIT_BLOCK_WEBHOOK=http://127.0.0.1:1/private-path", "WRIT_WEBHOOK_SECRET=private"},
		"must look like":      {"WRIT_ESCALATION_WEBHOOK=127.0.0.1:1/private-path", "WRIT_WEBHOOK_SECRET=" + webhookSecret},
	} {
		if _, err := startServer(t.TempDir(), env...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("with %s: %v", env, err)
		}
	}
}
