package writ_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	writ "github.com/writ-ledger/writ/sdk/go"
)

func TestToolsAreRegisteredListedAndShown(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	const name, first = "../pay? 100%", `{"properties":{"iban":{"type":"string"}},"type":"object"}`
	for i, want := range []writ.Registration{{Name: name, Version: 1, Changed: true}, {Name: name, Version: 1}, {Name: name, Version: 2, Changed: true}} {
		schema := []any{json.RawMessage(first), json.RawMessage(first), map[string]any{"type": "object"}}[i]
		if got := must(r.client.RegisterTool(ctx, name, schema)); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if tools := must(r.client.ListTools(ctx)); len(tools) != 2 || tools[0].Version != 2 || tools[1].Name != "refund" {
		t.Errorf("listed %v", tools)
	}
	if tool := must(r.client.GetTool(ctx, name, 1)); string(tool.Schema) != first || len(tool.History) != 2 || !strings.Contains(string(tool.Paths), "iban") {
		t.Errorf("showed %+v", tool)
	}
	if tool := must(r.client.GetTool(ctx, name, 0)); tool.Version != 2 {
		t.Errorf("the current version is %d", tool.Version)
	}
	if _, err := r.client.GetTool(ctx, "..", 0); codeOf(err) != "not_found" {
		t.Errorf("got %v", err)
	}
}

func TestInterceptReturnsEveryVerdict(t *testing.T) {
	r := newRig(t)
	for amount, want := range map[json.Number]string{"500": "allow", "500.00000000000000000001": "escalate", "5001": "block"} {
		got := must(r.client.Intercept(t.Context(), call(amount)))
		if got.Decision != want || got.Allowed() != (want == "allow") || (got.EscalationID != "") != (want == "escalate") {
			t.Errorf("%s: got %+v", amount, got)
		}
	}
	own := call("1")
	own.RequestID = `inv "7"`
	if first, again := must(r.client.Intercept(t.Context(), own)), must(r.client.Intercept(t.Context(), own)); first.Replayed || !again.Replayed {
		t.Errorf("got %+v and %+v", first, again)
	}
	own.Session = "another"
	if _, err := r.client.Intercept(t.Context(), own); codeOf(err) != "conflict" || len(r.field("intercept", "request_id")) != 6 {
		t.Errorf("a conflict must come back without a retry: got %v", err)
	}
}

func TestPreflightCarriesBudgetsAndWritesNothing(t *testing.T) {
	r := newRig(t)
	r.Run(`{id: budget, rules: [{type: sequence, decision: block,
  conditions: {mode: sum, tool: refund, field: amount, max_sum: 100, window_seconds: 600}}]}`, "ratify", "-", "--yes")
	plan := must(r.client.Preflight(t.Context(), call("60.1"), call("60")))
	if plan.Decision != "block" || plan.Steps[0].Limits[0].Remaining != "39.9" || !strings.Contains(plan.Steps[1].Advice[0].Text, "39.9") {
		t.Errorf("got %+v", plan)
	}
	if got := r.query("SELECT count(*) FROM decisions"); got != "[[0]]" {
		t.Errorf("%s decisions were sealed", got)
	}
}

func TestARetryWaitsAsToldAndKeepsItsRequestID(t *testing.T) {
	r := newRig(t)
	r.fail("intercept", answer(http.StatusServiceUnavailable, "", "Retry-After", "2"), loseReply)
	began := time.Now()
	got := must(r.client.Intercept(t.Context(), call("1")))
	if time.Since(began) < 2*time.Second {
		t.Error("the retry came before Retry-After")
	}
	if ids := r.field("intercept", "request_id"); !got.Replayed || len(ids) != 3 || ids[0] != ids[2] || r.query("SELECT count(*) FROM decisions") != "[[1]]" {
		t.Errorf("got %+v under %v", got, ids)
	}
}

func TestRetriesEnd(t *testing.T) {
	r := newRig(t)
	r.client.Retries = 1
	busy := `{"ok":false,"error":{"code":"overloaded","message":"later"}}`
	for _, faults := range [][]fault{
		{answer(503, busy), answer(503, busy)},
		{answer(503, busy, "Retry-After", "3600")},
		{answer(429, busy, "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))},
	} {
		r.fail("intercept", faults...)
		if _, err := r.client.Intercept(t.Context(), call("1")); codeOf(err) != "overloaded" {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheKeyIsNeverShown(t *testing.T) {
	r := newRig(t)
	shown := fmt.Sprintf("%v %+v %#v", r.client, *r.client, *r.client)
	for _, echo := range []fault{answer(400, "<p>"+r.Key), answer(401, `{"ok":false,"error":{"code":"no","message":"`+r.Key+`"}}`)} {
		r.fail("intercept", echo)
		_, err := r.client.Intercept(t.Context(), call("1"))
		shown += fmt.Sprintf("%s %#v", err.Error(), err)
	}
	for _, settings := range [][2]string{{r.URL, r.Key + "\nx"}, {r.Key, r.Key}, {"http://me:" + r.Key + "@" + r.URL[len("http://"):], r.Key}} {
		_, err := writ.New(settings[0], settings[1])
		shown += err.Error()
	}
	if strings.Contains(shown, r.Key) {
		t.Error(shown)
	}
}
