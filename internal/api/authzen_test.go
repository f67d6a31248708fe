package api_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

const (
	evaluate     = "POST /access/v1/evaluation"
	evaluateMany = "POST /access/v1/evaluations"

	tillAndOrder = `"subject":{"type":"agent","id":"till"},"resource":{"type":"order","id":"7"}`
)

func refundOf(agent, amount string) string {
	return `{` + strings.Replace(tillAndOrder, "till", agent, 1) + `,"action":{"name":"refund","properties":{"amount":` + amount + `}}}`
}

// refunds is a request with an evaluation for each amount. An empty amount stands for one with no action.
func refunds(semantic string, amounts ...string) string {
	items := make([]string, len(amounts))
	for i, amount := range amounts {
		if items[i] = `{}`; amount != "" {
			items[i] = `{"action":{"name":"refund","properties":{"amount":` + amount + `}}}`
		}
	}
	return fmt.Sprintf(`{%s,"options":{"evaluations_semantic":%q,"other":1},"evaluations":[%s]}`, tillAndOrder, semantic, strings.Join(items, ","))
}

func (r *reply) decisions() (all string) {
	for i := 0; r.at("evaluations", i) != nil; i++ {
		all += fmt.Sprint(r.at("evaluations", i, "decision"), " ")
	}
	return strings.TrimSpace(all)
}

func TestAnEvaluationIsASealedDecisionOnExactNumbers(t *testing.T) {
	r := newRig(t)
	r.govern()
	key := r.key(workspace.Agent, "till")
	for amount, want := range map[string]bool{"50": true, "50.00000000000000000001": false, `"5"`: false} {
		got := r.ask(key.Secret, evaluate, refundOf("till", amount)).expect(200, "")
		if got.at("decision") != want {
			t.Errorf("%s: %s", amount, got.text)
		}
		r.ask(r.admin, fmt.Sprint("GET decisions/", got.at("context", "decision_id")), "").expect(200, "").says("key:" + key.ID)
	}
	r.ask(key.Secret, evaluate, refundOf("kiosk", "5")).expect(403, "forbidden")
}

func TestAShortCircuitedEvaluationIsNotDecided(t *testing.T) {
	r := newRig(t)
	r.govern()
	for _, c := range []struct {
		request, want string
		sealed        int64
	}{
		{refunds("execute_all", "1", "99", "", "2"), "true false false true", 3},
		{refunds("", "99", "1"), "false true", 2},
		{refunds("deny_on_first_deny", "1", "99", "2"), "true false", 2},
		{refunds("deny_on_first_deny", "1", "", "2"), "true false", 1},
		{refunds("deny_on_first_deny", "1", "2"), "true true", 2},
		{refunds("permit_on_first_permit", "99", "", "1", "2"), "false false true", 2},
	} {
		size := r.size()
		got := r.ask(r.admin, evaluateMany, c.request).expect(200, "")
		if sealed := (r.size() - size) / 2; got.decisions() != c.want || sealed != c.sealed || got.at("decision") != nil {
			t.Errorf("%s: got %q with %d sealed, want %q with %d", c.request, got.decisions(), sealed, c.want, c.sealed)
		}
	}
	r.ask(r.admin, evaluateMany, refunds("execute_all", "")).says(`"error":{"code":"malformed","message":"the evaluation has no action","status":400}`)
}

func TestABoundKeyIsDeniedOnlyTheEvaluationsOfOthers(t *testing.T) {
	r := newRig(t)
	got := r.ask(r.key(workspace.Agent, "till").Secret, evaluateMany, `{"evaluations":[`+refundOf("kiosk", "1")+`,`+refundOf("till", "1")+`]}`)
	if got.decisions() != "false true" || got.at("evaluations", 0, "context", "error", "status") != 403.0 {
		t.Error(got.text)
	}
}

func TestAResendUsesItsApprovalWhateverItsTimeAndRequestID(t *testing.T) {
	r := newRig(t)
	r.ask(r.admin, "POST policies", `{"policy":{"id":"ask","rules":[{"type":"action_type","action_types":["wire"],"decision":"escalate"}]}}`).expect(200, "")
	key, sent := r.key(workspace.Agent, "").Secret, 0
	send := func(ip string) *reply {
		sent++
		request := r.request(key, evaluate, strings.NewReader(fmt.Sprintf(`{%s,"action":{"name":"wire"},"nonce":%d,"context":{"time":"09:0%[2]d","ip":%q}}`, tillAndOrder, sent, ip)))
		request.Header.Set("X-Request-ID", "one for all")
		return r.send(request).expect(200, "")
	}
	first := send("a")
	id, _ := first.at("context", "escalation_id").(string)
	if first.at("decision") != false || id == "" || first.header.Get("X-Request-ID") != "one for all" {
		t.Fatal(first.text, first.header)
	}
	r.ask(r.admin, "POST escalations/"+id+"/resolve", `{"resolution":"approved","reason":"Fine."}`).expect(200, "")
	if got := fmt.Sprint(send("b").at("decision"), send("a").at("decision"), send("a").at("decision")); got != "false true false" {
		t.Errorf("another call, the resend and a second resend got %s", got)
	}
}

func TestARequestThatAuthZENRefusesSealsNothing(t *testing.T) {
	r := newRig(t)
	size, good := r.size(), refundOf("till", "5")
	for _, c := range [][3]string{
		{evaluate, "", "not strict JSON"},
		{evaluate, `{` + tillAndOrder + `}`, "no action"},
		{evaluate, refundOf("till", `5,"amount":6`), "not strict JSON"},
		{evaluate, refundOf("till", strings.Repeat("1", limit.CallMaxBytes)), "1 MiB"},
		{evaluateMany, `{"evaluations":[]}`, "no subject"},
		{evaluateMany, `{"evaluations":[` + good + `,5]}`, "evaluations[1] must be an object"},
		{evaluateMany, refunds("first", "1"), "evaluations_semantic must be"},
		{evaluateMany, refunds("", make([]string, limit.BatchRequestMaxCalls+1)...), "1000 evaluations"},
		{evaluateMany, `{"context":{"a":"` + strings.Repeat("a", 40*limit.KiB) + `"},` + refunds("", make([]string, limit.BatchRequestMaxCalls)...)[1:], "defaults written out"},
	} {
		r.ask(r.admin, c[0], c[1]).expect(400, "malformed").says(c[2])
	}
	form := r.request(r.admin, evaluate, strings.NewReader(good))
	form.Header.Set("Content-Type", "text/plain")
	r.send(form).expect(400, "malformed")

	stranger := r.request("", evaluate, strings.NewReader(good))
	stranger.Header.Set("X-Request-ID", "r1")
	if got := r.send(stranger).expect(401, "unauthenticated"); got.header.Get("X-Request-ID") != "r1" {
		t.Error("an error lacks the request's id")
	}
	if r.size() != size {
		t.Error("a refused request was recorded")
	}
}

// An absentWriter takes the calls that a node would forward, and fails them.
type absentWriter struct {
	api.Host
	calls atomic.Int64
}

func (h *absentWriter) Decide(_ context.Context, _ *workspace.Workspace, _ *workspace.Caller, _ string, calls []*events.Call) ([]workspace.Outcome, error) {
	h.calls.Add(int64(len(calls)))
	return nil, fault.Overloaded.Errorf("too many calls are waiting")
}

func TestEvaluationsGoToTheWriter(t *testing.T) {
	r := newRig(t)
	writer := &absentWriter{Host: r.node}
	r.serve(writer)
	r.ask(r.admin, evaluate, refundOf("till", "5")).expect(500, "overloaded")
	r.ask(r.admin, evaluateMany, refunds("execute_all", "1", "2")).expect(500, "overloaded")
	r.ask(r.admin, evaluateMany, refunds("permit_on_first_permit", "1", "2")).expect(500, "overloaded")
	if got := writer.calls.Load(); got != 4 {
		t.Errorf("the writer was asked %d times, not 4", got)
	}
}

func TestTheConfigurationNamesTheAddressThatWasUsed(t *testing.T) {
	r := newRig(t)
	const route = "GET /.well-known/authzen-configuration"
	if got := r.ask("", route, ""); got.at("policy_decision_point") != r.server.URL || got.at("access_evaluations_endpoint") != r.server.URL+"/access/v1/evaluations" {
		t.Error(got.text)
	}
	proxied := r.request("", route, nil)
	proxied.Header.Set("X-Forwarded-Proto", "https, http")
	proxied.Header.Set("X-Forwarded-Host", "writ.example")
	r.send(proxied).says(`"access_evaluation_endpoint":"https://writ.example/access/v1/evaluation"`)
}

func TestTheAuthZENPagesRuleReadsTheResource(t *testing.T) {
	r := newRig(t)
	rule := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile("../../docs/authzen.md")))[1]
	r.ask(r.admin, "POST policies", fmt.Sprintf(`{"source":%q}`, rule)).expect(200, "")
	record := func(status string) string {
		return `{"resource":{"type":"record","id":"1","properties":{"status":"` + status + `"}}}`
	}
	got := r.ask(r.admin, evaluateMany, `{`+tillAndOrder+`,"action":{"name":"write"},"evaluations":[`+record("active")+`,`+record("archived")+`]}`)
	if got.decisions() != "true false" {
		t.Error(got.text)
	}
}
