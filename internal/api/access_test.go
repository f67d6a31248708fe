package api_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
)

// rights says who may use each route, without looking at the table of routes.
var rights = map[string]string{
	"POST /v1/enforce/intercept":           "admin agent",
	"POST /v1/enforce/intercept/batch":     "admin agent",
	"POST /access/v1/evaluation":           "admin agent",
	"POST /access/v1/evaluations":          "admin agent",
	"POST /v1/enforce/tools":               "admin agent",
	"POST /api/sentinel/enforcement/tools": "admin agent",
	"GET /v1/enforce/tools":                "admin agent auditor",
	"GET /v1/enforce/tools/{name}":         "admin agent auditor",

	"POST /v1/enforce/preflight":                "admin agent auditor",
	"POST /v1/enforce/decisions/{id}/outcome":   "admin agent",
	"GET /v1/enforce/escalations":               "admin agent approver auditor",
	"GET /v1/enforce/escalations/{id}":          "admin agent approver auditor",
	"GET /v1/enforce/escalations/{id}/status":   "admin agent approver auditor",
	"GET /v1/enforce/escalations/{id}/session":  "admin approver auditor",
	"POST /v1/enforce/escalations/{id}/resolve": "admin approver",

	"GET /v1/enforce/break-glass":             "admin agent approver auditor",
	"POST /v1/enforce/break-glass":            "admin agent",
	"POST /v1/enforce/break-glass/{id}/open":  "admin agent approver",
	"POST /v1/enforce/break-glass/{id}/close": "admin agent approver",
	"POST /v1/enforce/certificates":           "admin agent approver",
	"GET /v1/enforce/certificates/{id}":       "admin approver auditor",
	"GET /v1/enforce/audit":                   "admin auditor",
	"POST /v1/enforce/charters/seal":          "admin auditor",

	"GET /v1/enforce/policies/{id}/shadow":  "admin auditor",
	"GET /v1/enforce/agents":                "admin auditor",
	"GET /v1/enforce/policies":              "admin auditor",
	"GET /v1/enforce/policies/{id}":         "admin auditor",
	"GET /v1/enforce/activity":              "admin auditor",
	"GET /v1/enforce/decisions":             "admin auditor",
	"GET /v1/enforce/decisions/{id}":        "admin auditor",
	"GET /v1/enforce/keys":                  "admin auditor",
	"GET /v1/enforce/export":                "admin auditor",
	"GET /v1/enforce/verify":                "admin auditor",
	"GET /v1/enforce/vault/key":             "admin auditor",
	"GET /v1/enforce/vault/checkpoint":      "admin auditor",
	"GET /metrics":                          "admin auditor",
	"POST /v1/enforce/compile":              "admin auditor",
	"GET /v1/enforce/case":                  "admin auditor",
	"POST /v1/enforce/case":                 "admin",
	"POST /v1/enforce/validate":             "admin auditor",
	"POST /v1/enforce/test":                 "admin auditor",
	"POST /v1/enforce/test/generate":        "admin auditor",
	"POST /v1/enforce/backtest/sweep":       "admin auditor",
	"POST /v1/enforce/suggest":              "admin auditor",
	"POST /v1/enforce/author":               "admin auditor",
	"POST /v1/enforce/ask":                  "admin auditor",
	"POST /v1/enforce/probe":                "admin auditor",
	"POST /v1/enforce/diff":                 "admin auditor",
	"GET /v1/enforce/proposals":             "admin auditor",
	"GET /v1/enforce/proposals/{id}":        "admin auditor",
	"GET /v1/enforce/budgets":               "admin auditor",
	"GET /v1/enforce/status":                "admin auditor",
	"GET /v1/enforce/policies/{id}/receipt": "admin auditor",
	"POST /v1/enforce/backtest":             "admin auditor",
	"POST /v1/enforce/apply/preview":        "admin auditor",

	"POST /v1/enforce/second-key":              "admin",
	"POST /v1/enforce/proposals/{id}/withdraw": "admin",
	"POST /v1/enforce/apply":                   "admin",
	"POST /v1/enforce/agents":                  "admin",
	"POST /v1/enforce/import":                  "admin",
	"POST /v1/enforce/policies":                "admin",
	"POST /v1/enforce/policies/{id}/pause":     "admin",
	"POST /v1/enforce/policies/{id}/resume":    "admin",
	"POST /v1/enforce/policies/{id}/retire":    "admin",
	"POST /v1/enforce/keys":                    "admin",
	"POST /v1/enforce/keys/{id}/revoke":        "admin",
	"POST /v1/enforce/intake/reset":            "admin",
	"POST /v1/enforce/intake/skip":             "admin",
	"GET /v1/enforce/vault/consistency":        "admin auditor",
	"POST /v1/enforce/vault/rotate":            "admin",
	"POST /v1/enforce/clock/reset":             "admin",
}

var anyID = strings.NewReplacer("{id}", "x", "{name}", "x")

func TestEveryRoleOnEveryRoute(t *testing.T) {
	r := newRig(t)
	if got, want := slices.Sorted(slices.Values(api.Routes())), slices.Sorted(maps.Keys(rights)); !slices.Equal(got, want) {
		t.Fatalf("the routes are\n%q\nbut rights are written down for\n%q", got, want)
	}
	for _, role := range []workspace.Role{workspace.Agent, workspace.Approver, workspace.Auditor, workspace.Admin} {
		key := r.key(role, "").Secret
		for route, roles := range rights {
			got := r.ask(key, anyID.Replace(route), "")
			if !slices.Contains(strings.Fields(roles), string(role)) {
				got.expect(403, "forbidden")
			} else if !slices.Contains([]int{200, 400, 404, 422}, got.status) {
				t.Errorf("%s as %s: %d %s", route, role, got.status, got.text)
			}
		}
	}
}

func TestEveryRouteRefusesABadKeyAlike(t *testing.T) {
	r := newRig(t)
	revoked := r.key(workspace.Admin, "")
	r.ask(r.admin, "POST keys/"+revoked.ID+"/revoke", "").expect(200, "")
	for _, route := range api.Routes() {
		route = anyID.Replace(route)
		if got := r.ask("", route, "").expect(401, "unauthenticated"); got.header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s has no challenge", route)
		}
		want := r.ask(revoked.Secret, route, "").expect(401, "unauthenticated")
		for _, key := range []string{"word", r.admin + "A", "writ_nowhere_SECRET", "writ_../workspaces/shop_SECRET"} {
			r.ask(key, route, "").expect(401, "unauthenticated").says(want.text)
		}
	}
	if names := must(r.node.Folder.Workspaces()); len(names) != 1 {
		t.Errorf("a stranger made a workspace: %q", names)
	}
}

func TestAKeyThatWasInUseLearnsOnlyThatItIsRevoked(t *testing.T) {
	r := newRig(t)
	for _, c := range [][2]string{
		{"POST intercept", smallCall},
		{"POST intercept", "not a call"},
		{"POST intercept", `{"agent":"kiosk","tool":"refund"}`},
		{"POST intercept/batch", batchOf(smallCall, smallCall)},
		{"POST intercept/batch", batchOf()},
		{evaluate, refundOf("till", "5")},
		{evaluateMany, `{"evaluations":[{}]}`},
	} {
		key := r.key(workspace.Agent, "till")
		r.ask(key.Secret, "POST intercept", smallCall).expect(200, "")
		r.ask(r.admin, "POST keys/"+key.ID+"/revoke", "").expect(200, "")
		r.ask(key.Secret, c[0], c[1]).expect(401, "unauthenticated")
	}
}

func TestAKeyComesInEitherHeader(t *testing.T) {
	r := newRig(t)
	for prefix, status := range map[string]int{"Bearer ": 200, "bearer  ": 200, "Basic ": 401, "": 401} {
		request := r.request("", "GET tools", nil)
		request.Header.Set("Authorization", prefix+r.admin)
		if got := r.send(request); got.status != status {
			t.Errorf("after %q: got %d, want %d", prefix, got.status, status)
		}
	}
	behindProxy := r.request(r.admin, "GET tools", nil)
	behindProxy.Header.Set("Authorization", "Bearer the-proxy's-own")
	r.send(behindProxy).expect(200, "")
}

func TestABoundKeyActsOnlyAsItsAgent(t *testing.T) {
	r := newRig(t)
	key := r.key(workspace.Agent, "till").Secret
	r.ask(key, "POST intercept", smallCall).expect(200, "")
	size, other := r.size(), strings.Replace(smallCall, "till", "Till", 1)
	r.ask(key, "POST intercept", other).expect(403, "forbidden")
	r.ask(key, "POST intercept/batch", batchOf(smallCall, other)).expect(403, "forbidden")
	if r.size() != size {
		t.Error("a refused request was recorded")
	}
}

func TestAKeyReachesOnlyItsWorkspace(t *testing.T) {
	r := newRig(t)
	r.govern()
	id := r.ask(r.admin, "POST intercept", smallCall).at("decision_id").(string)
	mine := r.key(workspace.Agent, "")
	depot := must(must(r.node.Create(t.Context(), "shop_depot")).CreateKey(t.Context(), owner, workspace.KeyRequest{Role: workspace.Admin})).Secret

	r.ask(depot, "GET decisions", "").says(`"decisions":[]`)
	for _, route := range []string{"GET decisions/" + id, "GET tools/refund", "POST policies/desk/pause", "POST keys/" + mine.ID + "/revoke"} {
		r.ask(depot, route, "").expect(404, "not_found")
	}
	r.ask(strings.Replace(depot, "shop_depot", "shop", 1), "GET decisions", "").expect(401, "unauthenticated")
	request := r.request(depot, "GET decisions", nil)
	request.Header.Set(api.WorkspaceHeader, "shop")
	r.send(request).expect(403, "forbidden")
}

func TestNoKeyOrArgumentIsLoggedOrSealedInALine(t *testing.T) {
	r := newRig(t)
	r.govern()
	const private = "4111-private"
	made := r.ask(r.admin, "POST keys", `{"role":"agent"}`).expect(200, "")
	key := made.at("key").(string)
	if made.header.Get("Cache-Control") != "no-store" {
		t.Error("the reply with a new key may be cached")
	}
	call := `{"agent":"till","tool":"refund","request_id":"r1","action_content":"` + private + `","arguments":{"amount":"` + private + `"}}`
	r.ask(key, "POST intercept", call).expect(200, "").says(`"decision":"block"`)
	r.ask(key, "POST intercept", strings.Replace(call, "refund", "other", 1)).expect(409, "conflict")
	r.ask(key, "POST intercept", `{"`+private+`":1}`).expect(400, "malformed")
	r.ask(key+"X", "POST intercept", call).expect(401, "unauthenticated")
	r.ask(r.admin, "POST import", `{"time":"`+private+`","agent":"till","tool":"refund"}`).expect(400, "malformed")
	r.ask(r.admin, "POST keys/"+key+"/revoke", "").expect(404, "not_found")
	r.ask("", "GET tools?api_key="+key, "").expect(401, "unauthenticated")

	seen := r.ask(r.admin, "GET keys", "").text
	for b, err := range r.shop.Log.Read(t.Context(), 0) {
		for _, entry := range must(b, err).Entries {
			seen += string(entry.Line) + "\n"
		}
	}
	log := r.logged()
	if !strings.Contains(log, `"route":"POST /v1/enforce/intercept","status":409`) {
		t.Errorf("the log lacks a refused request:\n%s", log)
	}
	for _, secret := range []string{private, strings.TrimPrefix(key, "writ_shop_"), strings.TrimPrefix(r.admin, "writ_shop_")} {
		if strings.Contains(seen+log, secret) {
			t.Errorf("%s got out:\n%s%s", secret, seen, log)
		}
	}
}
