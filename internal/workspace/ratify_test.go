package workspace

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
)

const widerSchema = `{"type":"object","properties":{"amount":{"type":"number"},"note":{"type":"string"}}}`

func TestRatifyingTheSamePolicyIsANoOp(t *testing.T) {
	p := newSite(t).start()
	p.ratify(capOf(50))
	size := p.size()
	again := p.ratify("# the same, with a comment\n" + capOf(50))
	same(t, "again", []any{again.Changed, again.Ratified, again.Version, p.size()}, []any{false, false, 1, size})

	p.register(owner, widerSchema)
	same(t, "the version against a new schema", p.ratify(capOf(50)).Version, 2)
	must(p.Retire(p.ctx, owner, "cap", RetireRequest{}))
	same(t, "the version after retirement", p.ratify(capOf(50)).Version, 3)
}

func TestATokenSealsWhatThePreviewShowed(t *testing.T) {
	for _, ratifier := range []string{"this process", "another process"} {
		t.Run(ratifier, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			p.one(refund("till", "", 70)) // too old to be replayed
			s.pass(31 * 24 * time.Hour)
			p.all(refund("till", "", 70), refund("till", "", 30))
			size := p.size()
			preview := must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(50))}))
			same(t, "the preview", []any{preview.Ratified, preview.Impact.Replayed, preview.Impact.Stricter, p.size()}, []any{false, 2, 1, size})

			s.pass(time.Hour)
			p.one(refund("latecomer", "", 80))
			if ratifier == "another process" {
				p = s.start()
			}
			same(t, "ratified", must(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(50)), Preview: preview.Preview})).Ratified, true)
			sealed := must(p.Policy(p.ctx, owner, "cap", PolicyQuery{}))
			var impact sealedImpact
			if err := json.Unmarshal(sealed.Impact, &impact); err != nil {
				t.Fatal(err)
			}
			same(t, "the sealed impact", []any{impact.Replayed, impact.Stricter, impact.Events, impact.From}, []any{2, 1, size, preview.From})
			same(t, "the sealed difference", sealed.Diff, preview.Diff)
			same(t, "the ratifier", sealed.Ratifier, "olga")
		})
	}
}

func TestAStalePreviewIsRefused(t *testing.T) {
	for name, change := range map[string]func(*process){
		"a new version": func(p *process) { p.ratify(capOf(60)) },
		"a retirement":  func(p *process) { must(p.Retire(p.ctx, owner, "cap", RetireRequest{})) },
		"a new schema":  func(p *process) { p.register(owner, widerSchema) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p, other := s.start(), s.start()
			p.ratify(capOf(50))
			token := must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(40))})).Preview
			change(other)
			size := p.size()
			refused(t, "where it was previewed", errOf(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(40)), Preview: token})), fault.Conflict)
			refused(t, "elsewhere", errOf(other.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(40)), Preview: token})), fault.Conflict)
			same(t, "events", p.size(), size)
		})
	}
}

func TestATokenFitsOnlyItsDraft(t *testing.T) {
	p := newSite(t).start()
	token := must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(40))})).Preview
	refused(t, "another draft", errOf(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(4000)), Preview: token})), fault.Conflict)
	for _, bad := range []string{"yes", "999.0.ab", "-1.0.ab"} {
		refused(t, bad, errOf(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(40)), Preview: bad})), fault.Malformed)
	}
	same(t, "policies", must(p.Policies(p.ctx, owner, PoliciesQuery{All: true})).Policies, []any{})
}

func TestAPauseOutlivesRatification(t *testing.T) {
	p := newSite(t).start()
	p.ratify(capOf(50))
	small := func() events.Verdict { return p.one(refund("till", "", 1)).Decision }
	same(t, "pause", must(p.Pause(p.ctx, owner, "cap")), Switched{"cap", Paused, true, ""})
	same(t, "pause again", must(p.Pause(p.ctx, owner, "cap")), Switched{"cap", Paused, false, ""})
	same(t, "a new version is paused", p.ratify(capOf(60)).Paused, true)
	same(t, "while paused", small(), events.Block)
	same(t, "resume", must(p.Resume(p.ctx, owner, "cap")), Switched{"cap", Active, true, ""})
	same(t, "once resumed", small(), events.Allow)

	same(t, "retire", must(p.Retire(p.ctx, owner, "cap", RetireRequest{})), Switched{"cap", Retired, true, ""})
	same(t, "once retired", p.one(refund("till", "", 999)).Decision, events.Allow)
	same(t, "listed", []int{len(must(p.Policies(p.ctx, owner, PoliciesQuery{})).Policies), len(must(p.Policies(p.ctx, owner, PoliciesQuery{All: true})).Policies)}, []int{0, 1})
	refused(t, "pausing a retired policy", errOf(p.Pause(p.ctx, owner, "cap")), fault.Conflict)
	refused(t, "pausing an unknown one", errOf(p.Pause(p.ctx, owner, "hat")), fault.NotFound)
}

func TestNoSealedLineQuotesAnArgument(t *testing.T) {
	p := newSite(t).start()
	p.one(refund("till", "", 7654321987))
	shown := p.ratify(`{id: cards, rules: [{type: argument, tool: refund, decision: block, conditions: {operator: AND, rules: [
  {field: card, operator: starts_with, value: "4"}, {field: amount, operator: ">", value: 5}]}}]}`)
	if len(shown.Impact.Samples) != 1 || !strings.Contains(string(shown.Impact.Samples[0].Arguments), "4111-private") {
		t.Fatalf("the ratifier saw no sample with its arguments: %+v", shown.Impact)
	}
	same(t, "the verdict", p.one(refund("till", "", 7654321987)).Decision, events.Block)
	if lines := p.lines(); strings.Contains(lines, "4111-private") || strings.Contains(lines, "7654321987") {
		t.Errorf("an argument is in the sealed lines:\n%s", lines)
	}
}

func TestADraftThatCannotBeRatifiedIsRefusedBeforeAWorkspaceIsMade(t *testing.T) {
	var missing *Workspace
	refused(t, `the id "/"`, missing.CheckRatify(t.Context(), RatifyRequest{Draft: draftOf(`id: "/"`)}), fault.Invalid)
	must(0, missing.CheckRatify(t.Context(), RatifyRequest{Draft: draftOf(`id: sound`)}))
}
