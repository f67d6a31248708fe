//go:build stack

package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestEscalationsAndTheirWebhooksOutlastATakeover(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	h := newHost(t, sharedKafka(t), sharedClickHouse(t)).with(r.env...)
	h.run(askAndBan, "ratify", "-", "--yes")
	agent, approver := strings.TrimSpace(h.run("", "keys", "create", "--role", "agent")), strings.TrimSpace(h.run("", "keys", "create", "--role", "approver"))
	writer, follower := h.another().serve(), h.another().serve()
	type reply struct {
		Decision, Status string
		Recorded         bool
		DecisionID       string `json:"decision_id"`
		EscalationID     string `json:"escalation_id"`
	}
	ask := func(p *peer, key, path, body string) (got reply) {
		t.Helper()
		status, text := p.send(t.Context(), "/v1/enforce/"+path, key, body)
		if err := json.Unmarshal([]byte(text), &got); err != nil || status != http.StatusOK {
			t.Fatalf("%s: %d %s", path, status, text)
		}
		return got
	}
	const first, second, yes = `{"agent":"a","tool":"wire"}`, `{"agent":"b","tool":"wire"}`, `{"resolution":"approved","reason":"Checked."}`
	approved, pending := ask(writer, agent, "intercept", first).EscalationID, ask(follower, agent, "intercept", second).EscalationID
	ask(follower, approver, "escalations/"+approved+"/resolve", yes)
	allowed := ask(follower, agent, "intercept", `{"agent":"a","tool":"ping"}`).DecisionID
	if !ask(follower, agent, "decisions/"+allowed+"/outcome", `{"status":"ok"}`).Recorded {
		t.Error("the outcome was not recorded")
	}
	writer.stop()

	ask(follower, approver, "escalations/"+pending+"/resolve", yes)
	for seen := map[string]bool{}; len(seen) < 4; { // with no call to make the follower the writer
		eventually(t, "a notice comes", func() bool { return len(r.notices) > 0 })
		n := <-r.notices
		seen[n.Type+n.Data.EscalationID] = true
	}
	for _, call := range []string{first, second} {
		if once, twice := ask(follower, agent, "intercept", call), ask(follower, agent, "intercept", call); once.Decision != "allow" || twice.Decision != "escalate" {
			t.Errorf("%s got %+v, then %+v", call, once, twice)
		}
	}
}
