package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestEveryVersionOfAToolCanBeRead(t *testing.T) {
	p := newSite(t).start()
	unchanged, changed := p.register(owner, refundSchema).Tools[0], p.register(owner, widerSchema).Tools[0]
	same(t, "registrations", []any{unchanged.Version, unchanged.Changed, changed.Version, changed.Changed}, []any{1, false, 2, true})
	for version, second := range []string{"note", "card", "note"} {
		tool := must(p.Tool(p.ctx, owner, "Refund", version))
		same(t, fmt.Sprint("version ", version), []any{tool.Paths[1].Path, len(tool.History)}, []any{second, 2})
	}
	refused(t, "version 3", errOf(p.Tool(p.ctx, owner, "refund", 3)), fault.NotFound)
	refused(t, "another name", errOf(p.Tool(p.ctx, owner, "refnud", 0)), fault.NotFound)
}

func TestASchemaThatBreaksARuleIsReported(t *testing.T) {
	p := newSite(t).start()
	p.ratify(capOf(50))
	same(t, "breaks of a schema that fits", p.register(owner, widerSchema).Breaks, []any{})
	breaks := p.register(owner, `{"type":"object","properties":{"total":{"type":"number"}}}`).Breaks
	if len(breaks) != 1 || breaks[0].PolicyID != "cap" || !strings.Contains(breaks[0].Message, "amount") {
		t.Errorf("breaks: %+v", breaks)
	}
	same(t, "breaks in the list of policies", len(must(p.Policies(p.ctx, owner, PoliciesQuery{})).Policies[0].Breaks), 1)
	same(t, "the rule stays bound", p.one(refund("till", "", 51)).Decision, events.Block)
	same(t, "breaks shown to an agent", p.register(&Caller{By: "key:k", Role: Agent}, `{"type":"object"}`).Breaks, []any{})
}

func TestAnAgentsDepartmentsAreASet(t *testing.T) {
	p := newSite(t).start()
	set := func(departments ...string) (*SetAgent, error) {
		return p.SetAgent(p.ctx, owner, AgentRequest{"till", departments})
	}
	same(t, "departments", must(set("b", "a", "b")).Departments, []string{"a", "b"})
	same(t, "the same again", must(set("a", "b")).Changed, false)
	var many []string
	for i := range limit.AgentMaxDepartments {
		many = append(many, fmt.Sprint(i))
	}
	same(t, "at the limit", must(set(many...)).Changed, true)
	refused(t, "past it", errOf(set(append(many, "more")...)), fault.TooLarge)
	refused(t, "a blank one", errOf(set(" ")), fault.Malformed)
}

func TestAKeyEndsInEveryProcessAtOnce(t *testing.T) {
	s := newSite(t)
	p, other := s.start(), s.start()
	key := must(p.CreateKey(p.ctx, owner, KeyRequest{Role: Agent, AgentID: "till"}))
	caller := must(p.Recall(p.ctx, key.Secret))
	same(t, "its own call", must(p.Decide(p.ctx, caller, refund("till", "r1", 1)))[0].Decision, events.Allow)
	refused(t, "a batch with another agent's call", errOf(p.Decide(p.ctx, caller, refund("till", "", 1), refund("kiosk", "", 1))), fault.Forbidden)

	same(t, "revoked", must(other.RevokeKey(p.ctx, owner, key.ID)).Changed, true)
	refused(t, "a call", errOf(p.Decide(p.ctx, caller, refund("till", "", 1))), fault.Unauthenticated)
	refused(t, "a retry", errOf(p.Decide(p.ctx, caller, refund("till", "r1", 1))), fault.Unauthenticated)
	refused(t, "an empty batch", errOf(p.Decide(p.ctx, caller)), fault.Unauthenticated)
	refused(t, "recalling it", errOf(p.Recall(p.ctx, key.Secret)), fault.Unauthenticated)
	same(t, "revoked again", must(p.RevokeKey(p.ctx, owner, key.ID)).Changed, false)
	same(t, "recorded calls", len(p.listed()), 1)

	err := errOf(p.RevokeKey(p.ctx, owner, key.Secret))
	if refused(t, "the secret in place of the id", err, fault.NotFound); strings.Contains(fmt.Sprint(err)+p.lines(), key.Secret) {
		t.Error("the secret is in an error or in the ledger")
	}
}

func TestBadKeysAreNotMade(t *testing.T) {
	p := newSite(t).start()
	for _, r := range []KeyRequest{{}, {Role: "root"}, {Role: Auditor, AgentID: "till"}, {Role: Agent, AgentID: " "}, {Role: Agent, Name: strings.Repeat("n", limit.NameMaxBytes+1)}} {
		refused(t, fmt.Sprint(r), errOf(p.CreateKey(p.ctx, owner, r)), fault.Malformed)
	}
}

func TestAKeyNamesItsWorkspace(t *testing.T) {
	for key, want := range map[string]string{"writ_shop_ABC": "shop", "writ_night_shift_ABC": "night_shift", "writ__ABC": "", "writ_ABC": "", "shop_ABC": ""} {
		if got, err := OfKey(key); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", key, got, err)
		}
	}
}
