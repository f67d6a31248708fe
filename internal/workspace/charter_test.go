package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/vault"
)

// example returns a sealed example charter, after these replacements.
func example(name string, changes ...string) Draft {
	read := func(file string) string { return string(must(os.ReadFile("../../examples/charters/" + file))) }
	packs := evaluator.Packs{"desk": {"change.yaml": read("packs/desk/change.yaml")}}
	sealed, _, _, err := packs.Seal(name, []byte(strings.NewReplacer(changes...).Replace(read(name+".yaml"))))
	return Draft{Document: Document{Source: string(must(sealed, err)), Name: name}, Packs: packs}
}

func (p *process) adopt(name string, changes ...string) {
	must(p.Ratify(p.ctx, owner, RatifyRequest{Draft: example(name, changes...)}))
}

func teamCall(agent, tool, actor, task string) *events.Call {
	operation := map[string]string{"delegate": "delegate"}[tool]
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":%q,"actor_id":%q,"task_id":%q,"operation":%q,"session":"s","model":"large-2","arguments":{"lines":1,"to":"coder"}}`, agent, tool, actor, task, operation)))
}

// work makes a call of the release team, and reports its outcome unless that is empty.
func (p *process) work(agent, tool, actor, task, status string) Answer {
	a := p.one(teamCall(agent, tool, actor, task))
	if status != "" {
		must(p.Report(p.ctx, owner, a.DecisionID, Report{Status: status}))
	}
	return a
}

func (p *process) keyed(r KeyRequest) *Caller {
	return must(p.Authenticate(p.ctx, must(p.CreateKey(p.ctx, owner, r)).Secret))
}

func (p *process) lacks(task string, wants ...string) {
	p.t.Helper()
	_, err := p.Mint(p.ctx, owner, MintRequest{TaskID: task})
	refusal, _ := errors.AsType[*Incomplete](err)
	if refusal == nil || len(refusal.Missing) != len(wants) {
		p.t.Fatalf("got %v, want %q", err, wants)
	}
	for i, want := range wants {
		if !strings.Contains(refusal.Missing[i], want) {
			p.t.Errorf("got %s, want %s", refusal.Missing[i], want)
		}
	}
}

func (p *process) certify(c *Caller, r MintRequest) *vault.Certificate {
	shown := must(p.Certificate(p.ctx, owner, must(p.Mint(p.ctx, c, r)).CertificateID))
	verified, _, err := vault.VerifyCertificate(must(json.Marshal(shown)), p.Signer.Key())
	return must(verified, err)
}

func TestACertificateWaitsForAllOfItsEvidence(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.adopt("release")
	refused(t, "a task with no call", errOf(p.Mint(p.ctx, owner, MintRequest{TaskID: "t"})), fault.NotFound)
	pushed := p.work("coder", "push_change", "x", "t", "")
	p.work("checker", "approve_change", "x", "t", "") // blocked, so it needs nothing
	p.work("coder", "push_change", "x", "another", "")
	p.lacks("t", pushed.DecisionID+" (push_change by coder) lacks ToolCallEvidence", "requires DelegationEvidence", "requires ToolCallEvidence")

	must(p.Report(p.ctx, owner, pushed.DecisionID, Report{Status: "ok"}))
	p.work("lead", "delegate", "l", "t", "")
	p.stop()
	p = s.start()
	first := p.certify(owner, MintRequest{TaskID: "t", Plea: Plea{"Needless."}})
	if c := first.Calls[0]; len(first.Calls) != 2 || first.Degraded || first.Justification != "" || c.Decision.ID != pushed.DecisionID || c.Status != "ok" || !strings.Contains(p.lines(), `"prev":"`+c.Outcome.Hash.String()) {
		t.Errorf("%+v", first)
	}
	if again := must(p.Mint(p.ctx, owner, MintRequest{TaskID: "t"})); again.Minted || again.CertificateID != first.CertificateID {
		t.Errorf("minted again: %+v", again)
	}
	forged := strings.Replace(string(must(json.Marshal(first))), `"degraded":false`, `"degraded":true`, 1)
	if _, _, err := vault.VerifyCertificate([]byte(forged), p.Signer.Key()); err == nil {
		t.Error("a changed certificate verifies")
	}
	refused(t, "a decision's id", errOf(p.Certificate(p.ctx, owner, pushed.DecisionID)), fault.NotFound)

	p.work("checker", "approve_change", "y", "t", "error")
	p.lacks("t", "fails the soft constraint it-worked")
	refused(t, "an agent's excuse", errOf(p.Mint(p.ctx, p.keyed(KeyRequest{Role: Agent}), MintRequest{TaskID: "t", Plea: Plea{"Trust me."}})), fault.Forbidden)
	refused(t, "another team's agent", errOf(p.Mint(p.ctx, p.keyed(KeyRequest{Role: Agent, AgentID: "till"}), MintRequest{TaskID: "t"})), fault.NotFound)
	if c := p.certify(p.keyed(KeyRequest{Role: Approver}), MintRequest{TaskID: "t", Plea: Plea{"Done by hand."}}); c.Justification != "Done by hand." || fmt.Sprint(c.Calls[2].Failed) != "[it-worked]" {
		t.Errorf("%+v", c)
	}

	p.adopt("release", "DataLogger\n    enforcement: soft", "DataLogger\n    enforcement: hard")
	p.work("checker", "approve_change", "y", "t", "error")
	refused(t, "a hard post hook", errOf(p.Mint(p.ctx, owner, MintRequest{TaskID: "t", Plea: Plea{"Done by hand."}})), fault.Conflict)
}

func TestAnOutcomeThatNoCharterJudgedIsNoEvidence(t *testing.T) {
	p := newSite(t).start()
	p.adopt("release")
	p.work("lead", "delegate", "l", "t", "")
	pushed := p.work("coder", "push_change", "x", "t", "")
	must(p.Retire(p.ctx, owner, "release", RetireRequest{}))
	must(p.Report(p.ctx, owner, pushed.DecisionID, Report{Status: "error"}))
	p.adopt("release")
	p.lacks("t", "were not judged")
}

func TestOneKeyNeitherUsesItsOwnGrantNorCrowdsOutOthers(t *testing.T) {
	p := newSite(t).start()
	p.adopt("release")
	ask := func(agent string, task int) (*Grant, error) {
		return p.RequestBreakGlass(p.ctx, owner, BreakGlassRequest{AgentID: agent, TaskID: fmt.Sprint(task)})
	}
	for task := range limit.AgentMaxGrants {
		must(ask("checker", task))
	}
	refused(t, "one more", errOf(ask("checker", -1)), fault.AtCapacity)
	both := p.keyed(KeyRequest{Role: Agent, CharterRole: "on-call"})
	must(p.OpenBreakGlass(p.ctx, both, must(ask("coder", 0)).ID, Plea{"Mine."}))
	refused(t, "the opener's call", errOf(p.Decide(p.ctx, both, teamCall("coder", "run_shell", "x", "0"))), fault.Forbidden)
}

func TestRolesStayHeldAcrossVersionsAndFromBeforeTheCharter(t *testing.T) {
	p := newSite(t).start()
	p.work("coder", "push_change", "early", "t", "")
	p.adopt("release", "scope: task", "scope: session")
	p.work("coder", "push_change", "x", "t", "ok")
	p.work("lead", "delegate", "l", "t", "")
	p.adopt("release", "agent_id: coder", "agent_id: successor")
	p.work("successor", "push_change", "z", "t", "ok")
	same(t, "x, and z", []events.Verdict{p.work("checker", "approve_change", "x", "t", "").Decision, p.work("checker", "approve_change", "z", "t", "").Decision}, []string{"block", "block"})
	p.adopt("release")
	same(t, "the early actor", p.work("checker", "approve_change", "early", "t", "").Decision, "block")

	// While the rule is by task, x may approve another. A stricter rule then refuses both certificates.
	p.work("checker", "approve_change", "x", "t2", "ok")
	if c := p.certify(owner, MintRequest{TaskID: "t"}); c.Calls[0].CharterHash == "" || c.Calls[0].CharterHash == c.CharterHash {
		t.Errorf("an earlier version's call is not marked: %+v", c)
	}
	p.adopt("release", "scope: task", "scope: global")
	p.lacks("t", "fails the hard constraint independent")
}

func TestRacingProcessesGiveAnActorOneRole(t *testing.T) {
	s := newSite(t)
	processes := []*process{s.start(), s.start()}
	processes[0].adopt("release")
	var ahead [2][20]bool
	var racing sync.WaitGroup
	for i, p := range processes {
		racing.Go(func() {
			for task := range ahead[i] {
				ahead[i][task] = p.work([]string{"coder", "checker"}[i], []string{"push_change", "approve_change"}[i], "x", fmt.Sprint(task), "").Decision == events.Allow
			}
		})
	}
	racing.Wait()
	for task := range ahead[0] {
		if ahead[0][task] == ahead[1][task] {
			t.Errorf("in task %d, both calls went ahead: %t", task, ahead[0][task])
		}
	}
}

func TestAnAdaptersEvidenceStopsAtItsBoundary(t *testing.T) {
	p := newSite(t).start()
	p.adopt("workflow")
	a := p.one(must(events.ParseCall([]byte(`{"agent":"starter","tool":"run_claims_workflow","model":"small-1","task_id":"t"}`))))
	refused(t, "a claim about an inner tool", errOf(p.Report(p.ctx, owner, a.DecisionID, Report{Status: "ok", Tools: []string{"pay_claim"}})), fault.Conflict)
	p.lacks("t", "lacks AdapterInvocationEvidence", "requires AdapterInvocationEvidence")
	must(p.Report(p.ctx, owner, a.DecisionID, Report{Status: "ok", Tools: []string{"run_claims_workflow"}}))
	if c := p.certify(owner, MintRequest{TaskID: "t"}).Calls[0]; !c.Boundary || fmt.Sprint(c.Evidence) != "[AdapterInvocationEvidence GateResult]" || strings.Contains(p.lines(), "pay_claim") {
		t.Errorf("%+v", c)
	}
}

func TestBreakGlassNeedsAnotherRoleAndEndsByItself(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.adopt("release")
	coder, onCall := p.keyed(KeyRequest{Role: Agent, AgentID: "coder", CharterRole: "on-call"}), p.keyed(KeyRequest{Role: Approver, CharterRole: "on-call", Name: "Ida"})
	ask := func(c *Caller) *Grant {
		return must(p.RequestBreakGlass(p.ctx, c, BreakGlassRequest{AgentID: "coder", TaskID: "t"}))
	}
	shell := func(when, task, want string) {
		t.Helper()
		same(t, when, p.work("coder", "run_shell", "x", task, map[string]string{"allow": "ok"}[want]).Decision, want)
	}
	why := Plea{"The site is down."}
	g := ask(coder)
	same(t, "a second request", ask(coder), g)
	shell("while it is requested", "t", "block")
	for name, c := range map[string]*Caller{"the requester": coder, "an admin's key": p.keyed(KeyRequest{Role: Admin}), "another role": p.keyed(KeyRequest{Role: Approver, CharterRole: "author"})} {
		refused(t, name, errOf(p.OpenBreakGlass(p.ctx, c, g.ID, why)), fault.Forbidden)
	}
	refused(t, "no reason", errOf(p.OpenBreakGlass(p.ctx, onCall, g.ID, Plea{" "})), fault.Malformed)
	refused(t, "for another agent", errOf(p.RequestBreakGlass(p.ctx, coder, BreakGlassRequest{AgentID: "checker", TaskID: "t"})), fault.Forbidden)
	refused(t, "with no charter", errOf(p.RequestBreakGlass(p.ctx, owner, BreakGlassRequest{AgentID: "till", TaskID: "t"})), fault.NotFound)
	s.pass(10 * time.Minute)
	same(t, "its end", must(p.OpenBreakGlass(p.ctx, onCall, g.ID, why)).ExpiresAt, events.TimeOf(s.now().Add(15*time.Minute)))
	refused(t, "opened twice", errOf(p.OpenBreakGlass(p.ctx, onCall, g.ID, why)), fault.Conflict)
	stranger := p.keyed(KeyRequest{Role: Agent, AgentID: "checker"})
	refused(t, "closed by a stranger", errOf(p.CloseBreakGlass(p.ctx, stranger, g.ID, why)), fault.Forbidden)
	same(t, "who sees it", []int{len(must(p.Grants(p.ctx, stranger)).Grants), len(must(p.Grants(p.ctx, coder)).Grants)}, []int{0, 1})

	p.stop()
	p = s.start()
	s.pass(15*time.Minute - time.Microsecond)
	shell("at its last moment", "t", "allow")
	shell("in another task", "t2", "block")
	s.pass(time.Microsecond)
	shell("once it has expired", "t", "block")

	g = ask(coder)
	must(p.OpenBreakGlass(p.ctx, onCall, g.ID, why))
	p.adopt("release", "temporary_grants: [run_shell]", "temporary_grants: [other]")
	shell("once the charter has taken the tool back", "t", "block")
	p.adopt("release")
	must(p.CloseBreakGlass(p.ctx, coder, g.ID, Plea{}))
	shell("once it is closed", "t", "block")
	g = ask(coder)
	s.pass(time.Hour)
	refused(t, "a stale request", errOf(p.OpenBreakGlass(p.ctx, onCall, g.ID, why)), fault.NotFound)
	must(0, p.ExpireGrants(p.ctx))

	notices, _, err := p.Notices(p.ctx, EscalationTopic, 0)
	var turns []string
	for _, n := range must(notices, err) {
		turns = append(turns, n.BreakGlass)
	}
	same(t, "the notices", strings.Join(turns, " "), "requested opened expired requested opened closed requested expired")
	p.work("lead", "delegate", "l", "t", "")
	if c := p.certify(owner, MintRequest{TaskID: "t"}); !c.Degraded || len(c.Grants) != 2 || c.Grants[0].Approver != "Ida" {
		t.Errorf("%+v", c)
	}
	if b := must(p.Backtest(p.ctx, owner, BacktestRequest{PolicyID: "release"})); b.Replayed != 7 || b.Stricter+b.Looser != 0 {
		t.Errorf("the backtest: %+v", b.Report)
	}
}

func TestOnlyAnAcceptedCharterIsRatifiedAndOneToAnAgent(t *testing.T) {
	p := newSite(t).start()
	ratify := func(changes ...string) error {
		return errOf(p.Ratify(p.ctx, owner, RatifyRequest{Draft: example("librarian", changes...)}))
	}
	refused(t, "a draft", ratify("status: accepted", "status: proposed"), fault.Invalid)
	p.adopt("librarian")
	refused(t, "a second charter", ratify("charter_id: librarian", "charter_id: second"), fault.Conflict)
	must(p.Retire(p.ctx, owner, "librarian", RetireRequest{}))
	must(0, ratify("charter_id: librarian", "charter_id: second"))
}

func TestAnAuditFindsWhatLacksEvidenceOrWouldNowBeStopped(t *testing.T) {
	p := newSite(t).start()
	audit := func(agent string) (problems []string) {
		a := must(p.Audit(p.ctx, owner, AuditRequest{SessionID: "s", AgentID: agent}))
		for _, call := range a.Calls {
			problems = append(problems, call.Status+": "+strings.Join(call.Problems, "; "))
		}
		return append(problems, fmt.Sprint(a.Conforms))
	}
	p.work("lead", "push_change", "l", "t", "")
	p.adopt("release")
	p.work("coder", "push_change", "x", "t", "ok")
	p.work("checker", "approve_change", "x", "t", "")
	approved := p.work("checker", "approve_change", "y", "t", "")
	same(t, "the coder", audit("coder"), []string{"ok: ", "true"})
	same(t, "the checker", audit("checker"), []string{": ", ": it lacks ToolCallEvidence: its outcome has not been reported", "false"})
	must(p.Report(p.ctx, owner, approved.DecisionID, Report{Status: "ok"}))
	same(t, "the checker at last", audit("checker"), []string{": ", "ok: ", "true"})
	if all := audit(""); len(all) != 5 || !strings.Contains(all[0], "no charter judged it") || !strings.Contains(all[0], "charter/allowed_tools would now block it") {
		t.Errorf("%q", all)
	}
	p.adopt("release", "allowed_models: [large-2, small-1]", "allowed_models: [small-1]")
	same(t, "under a later version", audit("checker")[1], "ok: release/charter/model would now block it: the model is not among this agent's allowed_models")
	refused(t, "an unknown session", errOf(p.Audit(p.ctx, owner, AuditRequest{SessionID: "none"})), fault.NotFound)
}

func TestAPlannedFlowIsCheckedAndLeavesNoRole(t *testing.T) {
	p := newSite(t).start()
	p.adopt("release")
	plan := must(p.Preflight(p.ctx, owner, []*events.Call{teamCall("coder", "push_change", "x", "t"), teamCall("checker", "approve_change", "x", "t")}))
	same(t, "the plan", []any{plan.Steps[0].Decision, plan.Steps[1].Findings[0].RuleID}, []string{"allow", "four-eyes"})
	same(t, "afterwards", p.work("checker", "approve_change", "x", "t", "").Decision, "allow")
}
