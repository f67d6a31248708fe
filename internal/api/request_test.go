package api_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestACallIsStrictJSONAloneAndInABatch(t *testing.T) {
	r := newRig(t)
	size := r.size()
	for call, cause := range map[string]string{
		`{"agent":"a","agent":"b","tool":"t"}`:                    "agent",
		`{"agent":"a","tool":"t","arguments":{"n":1,"n":2}}`:      `\"n\"`,
		`{"agent":"a","tool":"t","arguments":{"n":1,"\u006e":2}}`: `\"n\"`,
		"{\"agent\":\"a\xff\",\"tool\":\"t\"}":                    "UTF-8",
		`{"agent":"\ud800","tool":"t"}`:                           "surrogate",
		`{"agent":"a","tool":"t",}`:                               "JSON",
		`{"agent":"a","tool":"t"} {}`:                             "JSON",
		`{"agent":"a","tool":"t","metdata":{}}`:                   "metadata",
		`{"agent":7,"tool":"t"}`:                                  "agent_id",
		`{"agent":"a"}`:                                           "action_type",
		`null`:                                                    "object",
	} {
		r.ask(r.admin, "POST intercept", call).expect(400, "malformed").says(cause)
		r.ask(r.admin, "POST intercept/batch", batchOf(smallCall, call)).expect(400, "malformed").says(cause)
	}
	if r.size() != size {
		t.Error("a refused request was recorded")
	}
}

func TestWhatARouteDoesNotKnowIsRefused(t *testing.T) {
	r := newRig(t)
	size := r.size()
	for _, c := range [][3]string{
		{"POST intercept/batch", ``, "calls"},
		{"POST intercept/batch", `{"calls":null}`, "list"},
		{"POST intercept/batch", `{"calls":[],"calls":[]}`, "strict JSON"},
		{"POST intercept/batch", `{"calls":[` + smallCall, "strict JSON"},
		{"POST intercept/batch", `{"calls":[` + smallCall + `],"dry_run":true}`, "dry_run"},
		{"POST intercept/batch?dry_run=true", batchOf(smallCall), "dry_run"},
		{"POST intercept?dry_run=true", smallCall, "dry_run"},
		{"POST policies?dry_run=true", `{"policy":{"id":"p","rules":[]}}`, "dry_run"},
		{"POST policies", `{"policy":{"id":"p","rules":[]},"dryrun":true}`, "dry_run"},
		{"POST policies", `{"policy":{"id":"p","id":"q","rules":[]}}`, "strict JSON"},
		{"POST policies", `{"policy":{"id":"p","rules":[]},"source":"id: p"}`, "once"},
		{"POST keys", `{"role":"agent","Role":"admin"}`, "Role"},
		{"POST agents", `{"agent_id":"a","departments":"sales"}`, "/departments"},
		{"POST agents", `[]`, "object"},
		{"POST tools", `{"name":"t","name":"u","schema":{}}`, "name"},
		{"POST import?dry_run=perhaps", pastCall, "dry_run"},
		{"GET decisions?agnet=a", ``, "agent"},
		{"GET decisions?agent=a&agent=b", ``, "once"},
		{"GET decisions?limit=ten", ``, "limit"},
		{"GET decisions?agent=a&agent_id=b", ``, "no parameter"},
		{"GET export?agent=", ``, "empty"},
		{"GET decisions?agent=%zz", ``, "query"},
		{"GET export?form=30d", ``, "from"},
		{"GET export?from=March", ``, "from"},
		{"GET export?agent_id=", ``, "empty"},
		{"GET vault/consistency", ``, "from"},
		{"GET verify?since=yesterday", ``, "checkpoint"},
		{"POST vault/rotate", `{"to":"new"}`, "verifier key"},
	} {
		r.ask(r.admin, c[0], c[1]).expect(400, "malformed").says(c[2])
	}
	if r.size() != size {
		t.Error("a refused request was recorded")
	}
}

func TestUnknownRoutesAndMethodsGetJSON(t *testing.T) {
	r := newRig(t)
	for _, route := range []string{"GET /", "GET nothing", "GET tools/", "POST policies//pause", "GET keys/../tools"} {
		r.ask(r.admin, route, "").expect(404, "not_found")
	}
	for route, allowed := range map[string]string{"GET intercept": "POST", "DELETE tools": "POST, GET", "POST /healthz": "GET", "PUT /openapi.json": "GET"} {
		if got := r.ask(r.admin, route, "").expect(405, "malformed").header.Get("Allow"); got != allowed {
			t.Errorf("%s allows %q, want %q", route, got, allowed)
		}
	}
}

func TestAnEmptyListIsNeverNull(t *testing.T) {
	r := newRig(t)
	for _, c := range [][3]string{
		{"GET tools", "", "tools"},
		{"GET agents", "", "agents"},
		{"GET policies", "", "policies"},
		{"GET decisions", "", "decisions"},
		{"POST backtest", `{"policy":{"id":"p","rules":[]}}`, "impact rules samples exceeded"},
		{"POST validate", `{"policy":{"id":"p","rules":[]}}`, "rules errors"},
		{"POST intercept/batch", batchOf(), "answers"},
		{"POST intercept", smallCall, "policies_triggered collective_limits"},
		{"POST agents", `{"agent_id":"a"}`, "departments"},
		{"POST tools", `{"name":"t","schema":{"type":"object"}}`, "warnings breaks"},
		{"GET tools/t", "", "paths"},
	} {
		got := r.ask(r.admin, c[0], c[1]).expect(200, "")
		for field := range strings.FieldsSeq(c[2]) {
			got.says(`"` + field + `":[]`)
		}
	}
}

func TestTheSentinelPathSharesTheRegistry(t *testing.T) {
	r := newRig(t)
	r.ask(r.admin, "POST /api/sentinel/enforcement/tools", refundTool).expect(200, "").says(`"changed":true`)
	r.ask(r.admin, "POST tools", refundTool).expect(200, "").says(`"changed":false`)
}

func TestEachCallOfABatchHasItsOwnOutcome(t *testing.T) {
	r := newRig(t)
	r.govern()
	call := func(id string, amount int) string {
		return fmt.Sprintf(`{"agent":"till","tool":"refund","request_id":%q,"arguments":{"amount":%d}}`, id, amount)
	}
	got := r.ask(r.admin, "POST intercept/batch", batchOf(call("r1", 5), call("r1", 6), call("r1", 5), call("r2", 51))).expect(200, "")
	outcomes := fmt.Sprintln(got.at("answers", 0, "decision"), got.at("answers", 1, "error", "code"), got.at("answers", 2, "replayed"), got.at("answers", 3, "decision"))
	if outcomes != "allow conflict true block\n" {
		t.Errorf("got %s", got.text)
	}
}

func TestEveryPolicyThatIsRatifiedCanBePaused(t *testing.T) {
	r := newRig(t)
	for id, escaped := range map[string]string{"a/b": "a%2Fb", "..": "%2E%2E", "//": "%2F%2F"} {
		r.ask(r.admin, "POST policies", `{"policy":{"id":"`+id+`","rules":[]}}`).expect(200, "")
		r.ask(r.admin, "POST policies/"+escaped+"/pause", "").expect(200, "").says(`"status":"paused"`)
	}
	r.ask(r.admin, "POST policies", `{"policy":{"id":"/","rules":[]}}`).expect(422, "invalid")
}

func TestAnInvalidPolicyGetsEveryErrorWithItsLine(t *testing.T) {
	r := newRig(t)
	for _, route := range []string{"POST validate", "POST policies", "POST backtest"} {
		got := r.ask(r.admin, route, `{"source":"id: p\ncolour: red\nrules: []\nshape: round\n"}`).expect(422, "invalid")
		if got.at("errors", 0, "line") != 2.0 || got.at("errors", 1, "line") != 4.0 {
			t.Errorf("%s: %s", route, got.text)
		}
	}
}
