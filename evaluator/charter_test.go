package evaluator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

// A team is a draft charter for the agents ann, a writer, and bob, a judge, who may use the tools pay and mail.
// Its fields are items of YAML lists.
type team struct{ entries, constraints, duties, allow, deny, more string }

func gate(id, binding, enforcement, attach string) string {
	return fmt.Sprintf(`{constraint_id: %s, description: d, %s, manager_surface: ActionManager, enforcement: %s, attach: {%s}, evidence: {required: [GateResult]}},`, id, binding, enforcement, attach)
}

func entry(category, name, scope, id string) string {
	return fmt.Sprintf(`{category: %s, value: %q, scope: %s, scope_id: %s, reason: r, evidence_refs: [e]},`, category, name, scope, id)
}

const (
	onCalls  = "level: action, action: tool_call"
	anyCalls = `{rule_id: all, scope: global, action: tool_call, because: b},`
)

func (m team) String() string {
	if m.entries == "" {
		m.entries = entry("tool", "pay", "global", "all")
	}
	if m.constraints == "" {
		m.constraints = gate("tools", "gate_id: deny_direct_tool_call_for_role", "hard", onCalls)
	}
	return fmt.Sprintf(`{charter_dsl: "0.1", kind: session_charter,
 metadata: {charter_id: c, version: 1.0.0, status: draft, policy_release: r, authored_by: a, implemented_by: i, ratification: {}},
 agents: [{agent_id: ann, actor_id_source: branch_id, role: writer, allowed_models: [m, big], allowed_tools: [pay, mail], allowed_operations: [delegate]},
  {agent_id: bob, actor_id_source: session_actor_id, role: judge, allowed_models: [m, big], allowed_tools: [pay, mail]}],
 registry: {snapshot: ratification_time, entries: [%s]}, constraints: [%s], sod: {active: true, rules: [%s]},
 permissions: {default: deny, resolution: {specificity_order: [resource, role, tenant, global], tie: deny}, allow: [%s], deny: [%s]}, %s
 trace: {stamp: [], require_spans: [], require_evidence: []}}`, m.entries+entry("tool", "mail", "global", "all"), m.constraints, m.duties, m.allow, m.deny, m.more)
}

// act decides a call whose further members are given as JSON.
func (d *desk) act(t *testing.T, agent, tool, members, want string) events.DecisionMade {
	t.Helper()
	if !strings.Contains(members, `"model"`) {
		members = strings.TrimSuffix(`"model":"m",`+members, ",")
	}
	call, err := events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":%q,%s}`, agent, tool, members))
	if err != nil {
		t.Fatal(err)
	}
	got := d.decide(call)
	if said := strings.ReplaceAll(fired(got), " c/", " "); want != "" && said != want {
		t.Errorf("%s: %s, want %s", call.Payload, said, want)
	}
	return got
}

func TestWhatAnAgentIsAllowedAlwaysHolds(t *testing.T) {
	d := newDesk(compile(t, team{allow: anyCalls + `{rule_id: hand, scope: global, action: delegate, because: b},
 {rule_id: post, scope: global, action: delegate, tools: [mail], because: b}`}.String()))
	d.act(t, "ann", "pay", ``, "allow")
	d.act(t, "Ann", "anything", ``, "allow")
	d.act(t, "ann", "Pay", ``, "block charter/allowed_tools")
	d.act(t, "ann", "pay", `"model":""`, "block charter/model")
	d.act(t, "ann", "pay", `"model":"M"`, "block charter/model")
	d.act(t, "bob", "delegate", `"operation":"delegate"`, "block charter/allowed_operations")
	d.act(t, "ann", "assign", `"operation":"assign"`, "block charter/allowed_operations charter/default_deny")
	d.act(t, "ann", "wipe", `"operation":"delegate"`, "block charter/allowed_tools charter/default_deny")
	d.act(t, "ann", "pay", `"operation":"delegate"`, "block charter/default_deny")
	d.act(t, "ann", "mail", `"operation":"delegate"`, "allow")
	d.act(t, "ann", "wipe", `"operation":"evidence_emit"`, "block charter/allowed_operations")
	if e := d.act(t, "ann", "certificate_mint", `"operation":"certificate_mint","task_id":"t"`, "allow").Evidence; e.TaskID != "" {
		t.Error("a question about minting counts as work on the task")
	}
	for to, want := range map[string]string{"bob": "bob", "judge": "judge", "a secret": ""} {
		e := d.act(t, "ann", "delegate", `"operation":"delegate","task_id":"t","arguments":{"to":"`+to+`"}`, "allow").Evidence
		if got := e.Items[0]; got.Type != events.Delegation || got.From != "ann" || got.To != want || got.TaskID != "t" || e.Permission != "hand" {
			t.Errorf("%+v", e)
		}
	}
}

// A permit is a permission, as the model reads it.
type permit struct {
	denies               bool
	rank                 int
	role, tool, resource string
}

func modelPermits(permits []permit, role, tool, resource string) bool {
	for rank := range 4 {
		allowed := false
		for _, p := range permits {
			covers := p.resource == "" || p.resource == resource || strings.HasSuffix(p.resource, "/") && strings.HasPrefix(resource, p.resource) || resource == "" && p.denies
			if p.rank != rank || p.role != "" && p.role != role || p.tool != "" && p.tool != tool || !covers {
				continue
			} else if p.denies {
				return false
			}
			allowed = true
		}
		if allowed {
			return true
		}
	}
	return false
}

func TestPermissionsResolveAlikeInAnyOrder(t *testing.T) {
	random, allowed := rand.New(rand.NewPCG(6, 1)), map[bool]int{}
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for range 60 {
		permits := make([]permit, 1+random.IntN(8))
		for i := range permits {
			permits[i] = permit{random.IntN(3) == 0, random.IntN(4), pick("", "writer", "judge"), pick("", "pay", "mail"), pick("", "", "/a/", "/a/b/", "/a/b/c")}
		}
		var first []string
		for range 3 {
			var m team
			for _, i := range random.Perm(len(permits)) {
				p, list := permits[i], &m.allow
				if p.denies {
					list = &m.deny
				}
				*list += fmt.Sprintf(`{rule_id: r%d, scope: %s, roles: [%s], action: tool_call, tools: [%s], resources: [%s], because: b},`, i, []string{"resource", "role", "tenant", "global"}[p.rank], p.role, p.tool, p.resource)
			}
			p := compile(t, m.String())
			d, answers := newDesk(p), []string{p.Hash()}
			for n := range 2 * 2 * 5 {
				agent, tool, resource := n%2, []string{"pay", "mail"}[n/2%2], []string{"", "/x", "/a/x", "/a/b/c", "/a/b/d"}[n/4]
				got, want := d.act(t, []string{"ann", "bob"}[agent], tool, `"resource":"`+resource+`"`, ""), modelPermits(permits, []string{"writer", "judge"}[agent], tool, resource)
				if allowed[want]++; got.WentAhead != want {
					t.Fatalf("%s on %q by agent %d: %s\n%s\n%s", tool, resource, agent, got.Reasoning, m.allow, m.deny)
				}
				answers = append(answers, fired(got)+got.Evidence.Permission)
			}
			if first != nil && !slices.Equal(answers, first) {
				t.Fatalf("in another order:\n%q\n%q", answers, first)
			}
			first = answers
		}
	}
	if min(allowed[true], allowed[false]) < 800 {
		t.Errorf("the calls are lopsided: %v", allowed)
	}
}

func TestAPathIsCleanedAndMustBeCertain(t *testing.T) {
	m := team{entries: entry("tool", "pay", "global", "all") + entry("path_prefix", "/w/", "role", "writer"), allow: anyCalls, constraints: gate("in", "gate_id: enforce_path_prefix", "hard", onCalls)}
	d := newDesk(compile(t, m.String()))
	for _, members := range []string{
		`"arguments":{"path":"/w/a"}`, `"arguments":{"file_path":"/w"}`, `"arguments":{"path":"//x/../w/./a","file_path":"/w/a"}`,
		`"resource":"/w/a","arguments":{"path":"a"}`, `"metadata":{"cwd":"/w/d","arguments":{"path":"../a"}}`,
	} {
		d.act(t, "ann", "pay", members, "allow")
		d.act(t, "bob", "pay", members, "block in")
	}
	for _, members := range []string{
		``, `"arguments":{"path":"/w/../a"}`, `"arguments":{"path":"/wx/a"}`, `"arguments":{"path":"/W/a"}`, `"arguments":{"path":"w/a"}`, `"arguments":{"path":["/w/a"]}`,
		`"arguments":{"path":"/w/a","file_path":"/etc/a"}`, `"arguments":{"path":"/w/a","Path":"/w/a"}`, `"arguments":{"path":"/etc/a\u0000/../../w/a"}`, `"arguments":{"path":"/w/a\\..\\..\\b"}`,
		`"metadata":{"cwd":"/w","path":"a"}`, `"metadata":{"cwd":"/w","arguments":{"path":"../a"}}`, `"metadata":{"cwd":"/w","arguments":{"path":"~/a"}}`,
	} {
		d.act(t, "ann", "pay", members, "block in")
	}
}

func TestADenyOnAFolderHasNoWayRound(t *testing.T) {
	d := newDesk(compile(t, team{allow: anyCalls, deny: `{rule_id: no, scope: resource, action: tool_call, resources: [/w/keys/], because: b}`}.String()))
	for _, members := range []string{`"resource":"keys/a"`, `"resource":"x/../keys/a"`, `"resource":"/w/a","arguments":{"path":"/w/keys/a"}`, `"resource":"/w/keys"`, ``} {
		d.act(t, "ann", "pay", members, "block no")
	}
	d.act(t, "ann", "pay", `"resource":"https://a.example/w/keys/"`, "allow")
	d.act(t, "ann", "pay", `"resource":"/w/keys-public"`, "allow")
}

func TestASchemaThatWouldTakeTooLongFailsItsGate(t *testing.T) {
	const choice = `{properties: {of: {$ref: "#/$defs/e"}, op: {const: %s}}}`
	schema := fmt.Sprintf(`{$ref: "#/$defs/e", $defs: {e: {oneOf: [`+choice+`, `+choice+`, `+choice+`]}}}`, "a", "b", "c")
	d := newDesk(compileWith(t, registry(t, schema), team{allow: anyCalls, constraints: gate("valid", "gate_id: validate_adapter_input", "hard", onCalls)}.String()))
	for depth, want := range map[int]string{4: "allow", 40: "block valid"} {
		d.act(t, "ann", "pay", `"arguments":`+strings.Repeat(`{"op":"a","of":`, depth)+`{"op":"b"}`+strings.Repeat("}", depth), want)
	}
}

func TestARegistrysScopes(t *testing.T) {
	for scope, c := range map[string]struct{ id, ann, bob string }{
		"global": {"all", "allow", "allow"}, "agent": {"ann", "allow", "block known"}, "role": {"judge", "block known", "allow"},
		"tenant": {"acme", "allow", "block known"}, "session": {"s2", "block known", "allow"},
	} {
		for category, member := range map[string]string{"tool": `"model":"m"`, "model": `"model":"big"`, "url": `"url":"https://a.example/x"`, "mcp_endpoint": `"mcp_endpoint":"https://a.example/x"`} {
			name := map[string]string{"tool": "pay", "model": "big", "url": "https://a.example/x", "mcp_endpoint": "https://a.example/x"}[category]
			m := team{entries: entry(category, name, scope, c.id), allow: anyCalls, constraints: gate("known", "gate_id: verify_in_registry", "hard", onCalls)}
			if category != "tool" {
				m.entries += entry("tool", "pay", "global", "all")
			}
			d := newDesk(compile(t, m.String()))
			d.act(t, "ann", "pay", member+`,"tenant":"acme","session":"s1"`, c.ann)
			d.act(t, "bob", "pay", member+`,"session":"s2"`, c.bob)
			d.act(t, "ann", "mail", `"url":"https://a.example/x/"`, "block known")
		}
	}
}

func TestEnforcementAndClasses(t *testing.T) {
	read, _, err := schemas.Read("", []byte(`[{name: pay, inputSchema: {properties: {n: {type: integer, maximum: 9007199254740992}}}, annotations: {readOnlyHint: true}},
 {name: mail, inputSchema: {required: [to]}, annotations: {readOnlyHint: true, openWorldHint: false}}]`), "")
	if err != nil {
		t.Fatal(err)
	}
	tools := schemas.Registry{"pay": read[0], "mail": read[1]}
	for enforcement, want := range map[string]string{"hard": "block valid", "soft": "escalate valid", "advisory": "allow valid"} {
		m := team{allow: anyCalls, constraints: gate("valid", "gate_id: validate_adapter_input", enforcement, "level: class, tool_class: external_effect")}
		p := compileWith(t, tools, m.String())
		again, err := evaluator.Load(p.Source(), p.Tools())
		if err != nil || again.Hash() != p.Hash() {
			t.Fatal(err)
		}
		d := newDesk(again)
		d.act(t, "ann", "pay", `"arguments":{"n":1.0}`, "allow")
		d.act(t, "ann", "mail", ``, "allow")
		for _, members := range []string{`"arguments":{"n":"4111"}`, `"arguments":{"n":9007199254740993}`, `"arguments":{"x":1e999999}`, `"metadata":{"arguments":"{}"}`} {
			if item := d.act(t, "ann", "pay", members, want).Evidence.Items[0]; item.Verdict != events.Fail || item.Enforcement != enforcement || strings.Contains(item.Why, "4111") {
				t.Errorf("%+v", item)
			}
		}
		unregistered := newDesk(compileWith(t, nil, m.String()))
		unregistered.act(t, "ann", "pay", `"arguments":{"n":"any"}`, "allow")
		unregistered.act(t, "ann", "mail", `"metadata":{"arguments":[]}`, want)
	}
}

func TestDutiesStayApartWithinTheirScope(t *testing.T) {
	for scope, want := range map[string][3]string{"task": {"block two", "allow", "allow"}, "session": {"allow", "block two", "allow"}, "global": {"block two", "block two", "block two"}} {
		d := newDesk(compile(t, team{allow: anyCalls, duties: `{rule_id: two, conflict_type: approval_chain, roles: [writer, judge], scope: ` + scope + `, because: Two are needed.}`}.String()))
		d.act(t, "ann", "wipe", `"branch_id":"y","task_id":"t","session":"s"`, "block charter/allowed_tools")
		d.act(t, "ann", "pay", `"branch_id":"x","task_id":"t","session":"s"`, "allow")
		d.act(t, "ann", "pay", `"actor_id":"x","task_id":"t","session":"s"`, "block two")
		d.act(t, "bob", "pay", `"actor_id":"y","task_id":"t","session":"s"`, "allow")
		d.act(t, "ann", "pay", `"branch_id":"y","task_id":"t","session":"s"`, "block two")
		d.act(t, "bob", "pay", `"actor_id":"z"`, map[bool]string{true: "allow", false: "block two"}[scope == "global"])
		for i, place := range []string{`"task_id":"t","session":"s2"`, `"task_id":"t2","session":"s"`, `"task_id":"t3","session":"s3"`} {
			got := d.act(t, "bob", "pay", `"actor_id":"x",`+place, want[i])
			if item := got.Evidence.Items[1]; item.RuleID != "two" || item.Actor != "x" || (len(item.Roles) == 1) != got.WentAhead {
				t.Errorf("%+v", item)
			}
		}
	}
}

func TestAGrantLendsItsToolsAndNoMore(t *testing.T) {
	m := team{
		allow: anyCalls, constraints: gate("known", "gate_id: verify_in_registry", "hard", onCalls),
		deny: `{rule_id: never, scope: role, action: tool_call, tools: [sh], because: b}, {rule_id: vault, scope: global, action: tool_call, resources: [/vault/], because: b}`,
		more: `break_glass: {enabled: true, expires_after: 5m, attestation: {approver_role: judge, requires_reason: true}, temporary_grants: [sh, new], notifications: [], evidence: {required: []}},`,
	}
	d := newDesk(compile(t, m.String()))
	d.at.Grant = &evaluator.Grant{ID: "g", CharterID: "c", Tools: []string{"sh", "old"}}
	if e := d.act(t, "ann", "sh", `"resource":"/a"`, "allow").Evidence; e.BreakGlass != "g" || e.Items[0].Verdict != events.Bypassed || !e.Has(events.BreakGlassEvidence) {
		t.Errorf("%+v", e)
	}
	if e := d.act(t, "ann", "pay", `"resource":"/a"`, "allow").Evidence; e.BreakGlass != "" {
		t.Error("a call that needed no grant is marked")
	}
	d.act(t, "ann", "sh", `"resource":"/vault/a"`, "block vault")
	d.act(t, "ann", "sh", `"resource":"/a","model":"other"`, "block charter/model")
	d.act(t, "ann", "sh", `"resource":"/a","url":"https://a.example"`, "block known")
	d.act(t, "ann", "new", `"resource":"/a"`, "block charter/allowed_tools known")
	d.act(t, "ann", "old", `"resource":"/a"`, "block charter/allowed_tools known")
	d.at.Grant.CharterID = "another"
	d.act(t, "ann", "sh", `"resource":"/a"`, "block charter/allowed_tools never known")
}

func TestAHookReadsItsAgentSessionBesideAMandate(t *testing.T) {
	packs := evaluator.Packs{"own": {"a.yaml": `{id: few, description: d, constraints: [{id: a, rule: "false", on_fail: allow, reason: Noted.}, {id: b, rule: session.calls < 1, on_fail: block, reason: Too many.}]}`}}
	p, _, err := packs.Compile("c.yaml", []byte(team{allow: anyCalls, constraints: gate("slow", "hook_name: few, hook_phase: pre", "soft", onCalls+", tools: [pay]")}.String()), nil)
	if err != nil {
		t.Fatal(evaluator.Diagnose(err))
	}
	d := newDesk(compile(t, `{id: a, packs: baseline}`), p, compile(t, `{id: z, packs: session, rules: [{id: no, type: action_type, action_types: mail, decision: block}]}`))
	d.act(t, "ann", "mail", ``, "block z/no")
	d.act(t, "ann", "pay", ``, "allow")
	if got := d.act(t, "ann", "pay", ``, "escalate slow"); got.Findings[0].Reason != "Too many." {
		t.Error(got.Reasoning)
	}
	d.at.Paused = []string{"c"}
	d.act(t, "bob", "pay", ``, "block paused")
}

func TestWhatMayStopLessThanIsMeantIsDoubted(t *testing.T) {
	const wide = `{rule_id: all, scope: role, action: tool_call, resources: [/a/], because: b}`
	deny := func(more string) team {
		return team{allow: wide, deny: `{rule_id: no, action: tool_call, because: b, ` + more + `}`}
	}
	for m, want := range map[team]string{
		{allow: wide, constraints: gate("k", "gate_id: verify_in_registry", "hard", onCalls+", tools: [mial]")}: `k is attached to "mial", which no agent may use; did you mean "mail"?`,
		deny("scope: role, tools: [pya]"):                                            `did you mean "pay"?`,
		deny("scope: resource, resources: [/a/hr]"):                                  "end it with a slash",
		deny("scope: global, resources: [/a/hr/]"):                                   "does not stop what all allows",
		deny("scope: global, resources: [/A/, /a/hr/]"):                              "does not stop what all allows",
		deny("scope: resource, resources: [/a/.git]"):                                "end it with a slash",
		deny("scope: resource, resources: [hr/]"):                                    "must be absolute",
		deny("scope: resource, resources: [/a/b.txt, /a/.env, prod-db, 's3://a/b']"): "",
		deny("scope: global, tools: [pay]"):                                          "does not stop what all allows",
		deny("scope: global, resources: [/]"):                                        "",
		deny("scope: role, resources: [/a/b/], tools: [shell]"):                      "",
	} {
		if got := compile(t, m.String()).Doubts(); len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: %q", m.deny, got)
		}
	}
}

func TestADifferenceBetweenChartersNamesItsPlace(t *testing.T) {
	before := team{allow: anyCalls}
	after := team{allow: strings.Replace(anyCalls, "global", "role", 1), entries: entry("tool", "pay", "role", "judge")}
	var changes []string
	for _, c := range evaluator.Diff(compile(t, before.String()), compile(t, after.String())) {
		changes = append(changes, c.Kind+" "+c.Path)
	}
	if got := strings.Join(changes, "; "); got != "changed permission_policy.allow.all.scope; added registry_entries.tool pay for role judge; removed registry_entries.tool pay for global all" {
		t.Error(got)
	}
}

func TestAnEnforcedCharterCanBePaused(t *testing.T) {
	d := newDesk(compile(t, team{allow: anyCalls}.String()).Enforced())
	d.at.Paused = []string{"c"}
	d.act(t, "ann", "wipe", ``, "block paused")
}
