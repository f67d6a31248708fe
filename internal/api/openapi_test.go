package api_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/modeltest"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A contract is the served document, and the operations that have been held to it.
type contract struct {
	*rig
	document *reply
	checked  []string
}

// closeObjects makes a field that the document does not name an error.
func closeObjects(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	closeObjects(s.Items)
	for _, inner := range s.Properties {
		closeObjects(inner)
	}
	for _, inner := range s.Defs {
		closeObjects(inner)
	}
}

// validate holds instance to the schema at a place in an operation.
func (c *contract) validate(operation string, instance any, place ...any) {
	c.t.Helper()
	method, path, _ := strings.Cut(operation, " ")
	found := c.document.at(slices.Concat([]any{"paths", path, strings.ToLower(method)}, place, []any{"content", "application/json", "schema"})...)
	if found == nil {
		c.t.Errorf("%s has no schema at %v", operation, place)
		return
	}
	text, used := string(must(json.Marshal(found))), map[string]any{}
	for queue := references.FindAllStringSubmatch(text, -1); len(queue) > 0; queue = queue[1:] { // all of them would take long to resolve
		if name := queue[0][1]; used[name] == nil {
			used[name] = c.document.at("components", "schemas", name)
			queue = append(queue, references.FindAllStringSubmatch(string(must(json.Marshal(used[name]))), -1)...)
		}
	}
	whole := must(json.Marshal(map[string]any{"allOf": []any{found}, "$defs": used}))
	var schema jsonschema.Schema
	must(0, json.Unmarshal([]byte(references.ReplaceAllString(string(whole), "#/$$defs/$1")), &schema))
	closeObjects(&schema)
	if err := must(schema.Resolve(nil)).Validate(instance); err != nil {
		c.t.Errorf("%s, at %v: %v", operation, place, err)
	}
}

var references = regexp.MustCompile(`#/components/schemas/(\w+)`)

var parameter = regexp.MustCompile(`\{\w+\}`)

// try holds a request and its reply to the document.
func (c *contract) try(status int, route, id, body string) *reply {
	c.t.Helper()
	if !strings.Contains(route, " /") {
		route = strings.Replace(route, " ", " "+api.Prefix, 1)
	}
	got := c.ask(c.admin, parameter.ReplaceAllString(route, id), body)
	route, _, _ = strings.Cut(route, "?")
	switch {
	case got.status != status:
		c.t.Errorf("%s: got %d %s", route, got.status, got.text)
	case status != 200:
		c.validate(route, got.tree, "responses", "default")
	default:
		c.validate(route, got.tree, "responses", "200")
		c.checked = append(c.checked, route)
		if body != "" && body != pastCall {
			var sent any
			must(0, json.Unmarshal([]byte(body), &sent))
			c.validate(route, sent, "requestBody")
		}
	}
	return got
}

func (c *contract) tryCharters() {
	const glass = "break_glass: {enabled: true, expires_after: 5m, attestation: {approver_role: chief, requires_reason: false}, temporary_grants: [sh], notifications: [], evidence: {required: []}}\n"
	text := string(must(os.ReadFile("../../examples/charters/librarian.yaml"))) + glass
	sealed := c.try(200, "POST charters/seal", "", fmt.Sprintf(`{"source":%q}`, text)).at("source")
	c.try(422, "POST policies", "", fmt.Sprintf(`{"source":%q}`, text))
	c.try(200, "POST policies", "", fmt.Sprintf(`{"source":%q}`, sealed))
	grant, _ := c.try(200, "POST break-glass", "", `{"agent_id":"librarian","task_id":"t"}`).at("id").(string)
	admin := c.admin
	c.admin, _ = c.try(200, "POST keys", "", `{"role":"approver","charter_role":"chief"}`).at("key").(string)
	c.try(200, "POST break-glass/{id}/open", grant, `{}`)
	c.admin = admin
	c.try(409, "POST certificates", "", `{"task_id":"t"}`)
	c.try(200, "POST intercept", "", `{"agent_id":"librarian","action_type":"sh","session_id":"s","model":"small-1","task_id":"t","resource":"/srv/handbook/a"}`)
	c.try(200, "GET break-glass", "", "")
	c.try(200, "POST break-glass/{id}/close", grant, `{"reason":"Done."}`)
	certificate, _ := c.try(200, "POST certificates", "", `{"task_id":"t"}`).at("certificate_id").(string)
	c.try(200, "GET certificates/{id}", certificate, "")
	c.try(200, "GET audit?session_id=s", "", "")
}

func (c *contract) tryDrafts() {
	looser := strings.Replace(deskPolicy, `"value":50`, `"value":70`, 1)
	generated := c.try(200, "POST test/generate", "", `{"path":"p.json","policy":`+looser+`}`).at("scenario")
	c.try(200, "POST probe", "", `{"accept":["split"],"policy":`+looser+`}`)
	c.try(200, "POST backtest/sweep", "", `{"vary":"big","values":[1,70],"policy":`+looser+`}`)
	c.try(200, "POST suggest", "", `{}`)
	c.try(200, "POST author", "", `{"describe":"few rows","contract":true}`)
	c.try(200, "POST ask", "", `{"question":"q","agent_id":"a","action":"unregistered"}`)
	c.try(200, "POST diff", "", `{"policy":`+looser+`}`)
	c.try(200, "POST diff", "", `{"before":{"policy":`+deskPolicy+`},"policy":`+looser+`}`)
	scenarios := fmt.Sprintf(`"scenarios":[{"source":%q,"files":{"p.json":%q}}]`, generated, looser)
	c.try(422, "POST policies", "", `{`+scenarios+`,"policy":`+deskPolicy+`}`)
	c.try(400, "POST second-key", "", `{}`)
	c.try(200, "POST second-key", "", `{"required":false}`)
	proposal, _ := c.try(200, "POST policies", "", `{"propose":true,`+scenarios+`,"policy":`+looser+`}`).at("proposed").(string)
	c.try(200, "GET proposals", "", "")
	offered := must(json.Marshal(c.try(200, "GET proposals/{id}", proposal, "").at("policy")))
	c.try(200, "POST backtest", "", `{"samples_of":"till","samples_skip":1,"policy":`+string(offered)+`}`)
	c.try(200, "GET policies/{id}?version=1", "desk", "")
	c.try(200, "GET policies/{id}/receipt?version=1", "desk", "")
	c.try(200, "POST policies", "", `{"policy":{"id":"daily","rules":[{"type":"sequence","decision":"block","conditions":{"mode":"velocity","match_action_types":["refund"],"max_count":99,"period":"day","scope":"workspace"}}]}}`)
	c.try(200, "GET budgets", "", "")
	c.try(200, "GET status", "", "")
	c.try(200, "POST policies", "", fmt.Sprintf(`{"dry_run":true,"proposal":%q}`, proposal))
	c.try(200, "POST proposals/{id}/withdraw", proposal, "")
	c.try(200, "GET policies/{id}/receipt", "desk", "")
}

func TestEveryRouteKeepsToTheServedDocument(t *testing.T) {
	endpoint := modeltest.Start(t, modeltest.Says(`{"description":"d","rules":[{"id":"r","rule":"args.rows < 5","on_fail":"BLOCK","reason":"r"}]}`), modeltest.Says(`{"arguments":[]}`))
	r := newRigWith(t, must(model.New(model.Settings{URL: endpoint.URL, Name: "scripted", Wait: time.Minute, GuardWait: time.Second})))
	c := &contract{rig: r, document: r.ask("", "GET /openapi.json", "")}
	if c.document.at("openapi") != "3.1.0" {
		t.Fatalf("got %.200s", c.document.text)
	}
	stricter := strings.Replace(deskPolicy, `"value":50`, `"value":1`, 1)
	retried := `{"agent_id":"till","action_type":"refund","session_id":"s1","request_id":"r1","metadata":{"amount":60}}`

	c.try(200, "POST tools", "", refundTool)
	c.try(200, "POST agents", "", `{"agent_id":"till","departments":["front"]}`)
	c.try(200, "POST import", "", pastCall)
	c.try(200, "POST validate", "", `{"policy":`+deskPolicy+`}`)
	c.try(422, "POST validate", "", `{"policy":{"id":"p","colour":1}}`)
	c.try(200, "POST compile", "", `{"policy":{"id":"p","packs":["own"]},"packs":{"own":{"a.yaml":"{id: c, description: d, constraints: [{id: k, rule: case.a, on_fail: allow, reason: r}]}"}}}`)
	c.try(200, "POST policies", "", `{"policy":{"id":"packs","packs":["session"]}}`)
	c.try(200, "POST case", "", `{"agent_id":"till","case":{"a":[1]}}`)
	c.try(400, "POST case", "", `{"agent_id":"till","case":[1]}`)
	c.try(413, "POST case", "", `{"agent_id":"till","case":{"a":"`+strings.Repeat("x", 70_000)+`"}}`)
	c.try(200, "POST intake/skip", "", `{"through":4}`)
	c.try(400, "POST intake/skip", "", `{"partition":1}`)
	c.try(400, "GET case", "", "")
	c.try(200, "GET case?agent_id=till", "", "")
	c.try(200, "POST policies", "", `{"dry_run":true,"policy":`+deskPolicy+`}`)
	c.try(200, "POST policies", "", `{"policy":`+deskPolicy+`}`)
	c.try(200, "POST policies", "", `{"policy":`+deskPolicy+`}`)
	c.try(200, "POST intercept", "", retried)
	c.try(200, "POST intercept/batch", "", batchOf(smallCall, retried, strings.Replace(retried, "60", "61", 1), `{"agent_id":"a","action_type":"unknown"}`))
	c.try(200, "POST backtest", "", `{"from":"30d","max_stricter":0,"policy":`+stricter+`}`)
	c.try(200, "POST policies", "", `{"policy":`+stricter+`}`)
	const asking = `{"id":"ask","rules":[{"type":"action_type","action_types":["wire"],"decision":"escalate"}]}`
	c.try(200, "POST policies", "", `{"policy":`+asking+`}`)
	c.try(200, "POST policies", "", `{"policy":{"mode":"shadow",`+strings.Replace(asking[1:], "escalate", "block", 1)+`}`)
	const wire = `{"agent_id":"till","action_type":"wire"}`
	escalation, _ := c.try(200, "POST intercept", "", wire).at("escalation_id").(string)
	c.try(403, "POST escalations/{id}/resolve", escalation, `{"resolution":"approved","reason":"Mine."}`)
	c.try(200, "POST escalations/{id}/resolve", escalation, `{"resolution":"rejected","reason":"No."}`)
	c.try(200, "POST intercept", "", wire)
	for _, route := range []string{"GET escalations", "GET escalations/{id}", "GET escalations/{id}/status", "GET escalations/{id}/session"} {
		c.try(200, route, escalation, "")
	}
	c.try(200, "GET policies/{id}/shadow", "ask", "")
	c.try(200, "POST preflight", "", `{"steps":[`+wire+`,`+smallCall+`]}`)
	allowed, _ := c.try(200, "POST intercept", "", `{"agent_id":"a","action_type":"ping"}`).at("decision_id").(string)
	c.try(200, "POST decisions/{id}/outcome", allowed, `{"status":"ok","duration_ms":3}`)
	c.try(200, "POST test", "", fmt.Sprintf(`{"source":%q}`, `{policies: [{id: p, rules: []}], steps: [{agent: a, tool: t, expect: block}, {agent: a, tool: t, expect: allow}]}`))
	c.tryCharters()
	c.tryDrafts()
	c.try(200, evaluate, "", refundOf("till", "5"))
	c.try(200, evaluateMany, "", refundOf("till", "5"))
	c.try(200, evaluateMany, "", `{"options":{"evaluations_semantic":"execute_all"},"evaluations":[{},`+refundOf("till", "5")+`]}`)
	const folder = `{"folder":{"name":"p","files":{"tools/pay.yaml":"type: object","departments.yaml":"departments: {back: [till]}","ask.yaml":"{id: ask, rules: []}"}}`
	c.try(200, "POST apply/preview", "", folder+`,"prune":true}`)
	c.try(200, "POST backtest", "", folder+`,"prune":true}`)
	c.try(200, "POST apply", "", folder+`,"note":"4f2a"}`)
	c.try(422, "POST apply", "", `{"folder":{"files":{"a.yaml":"{id: a, colour: red}"}}}`)
	c.try(200, "GET tools/{name}", "refund", "")
	c.try(200, "POST /api/sentinel/enforcement/tools", "", `{"tools":[{"name":"refund","inputSchema":{"type":"object","properties":{"x":{"$ref":"#/gone"}}}}]}`)
	c.try(200, "POST vault/rotate", "", "")
	for _, d := range c.try(200, "GET decisions", "", "").at("decisions").([]any) {
		c.try(200, "GET decisions/{id}", d.(map[string]any)["decision_id"].(string), "")
	}
	c.try(200, "GET activity", "", "")
	c.try(404, "GET decisions/{id}", "none", "")
	c.try(200, "POST keys", "", `{"role":"agent","agent_id":"till","name":"till's"}`)
	c.try(200, "POST keys/{id}/revoke", r.key(workspace.Approver, "").ID, "")
	for _, route := range []string{
		"GET tools", "GET agents", "GET keys", "GET policies", "GET policies/{id}", "POST policies/{id}/pause", "POST policies/{id}/resume",
		"POST policies/{id}/retire", "GET verify", "GET verify?replay=true", "GET vault/consistency?from=2", "GET policies/{id}?at=0s", "GET vault/key", "GET vault/checkpoint", "POST clock/reset", "POST intake/reset", "GET /healthz", "GET /readyz",
		"GET /.well-known/authzen-configuration",
	} {
		c.try(200, route, "desk", "")
	}
	for _, path := range []string{api.Prefix + "export", "/metrics"} {
		media, _, _ := strings.Cut(r.ask(r.admin, "GET "+path, "").header.Get("Content-Type"), ";")
		if c.document.at("paths", path, "get", "responses", "200", "content", media) != nil {
			c.checked = append(c.checked, "GET "+path)
		}
	}

	for _, route := range api.Routes() {
		if !slices.Contains(c.checked, route) {
			t.Errorf("%s was not held to the document", route)
		}
	}
}

func TestTheReferenceListsEveryRouteWithItsRoles(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/api.md")))
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(GET|POST) (\\S+)` \\| ([a-z, ]+) \\|").FindAllStringSubmatch(page, -1) {
		if !strings.HasPrefix(row[2], "/") {
			row[2] = api.Prefix + row[2]
		}
		route, roles := row[1]+" "+row[2], slices.Compact(append([]string{"admin"}, strings.Split(row[3], ", ")...))
		if listed = append(listed, route); strings.Join(roles, " ") != rights[route] {
			t.Errorf("the page gives %s to %q, but it is for %q", route, roles, rights[route])
		}
	}
	for _, route := range api.Routes() {
		if !slices.Contains(listed, route) {
			t.Errorf("the page lacks %s", route)
		}
	}
}
