package workspace

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
)

func inShadow(policy string) string { return "{mode: shadow, " + policy[1:] }

func TestAShadowChangesNoVerdictAndReportsWhatABacktestWould(t *testing.T) {
	for _, most := range []int{2, 9} { // stricter than the enforced version, and looser
		t.Run("", func(t *testing.T) {
			s, random := newSite(t), rand.New(rand.NewPCG(uint64(most), 1))
			p, twin := s.start(), (&site{t: t}).besides(s)
			for _, w := range []*process{p, twin} {
				w.ratify(paceOf(5))
				w.ratify(capOf(80))
				w.all(refunds(3)...)
			}
			s.pass(time.Second)
			from := events.TimeOf(s.now()).String()
			same(t, "its version", p.ratify(inShadow(paceOf(most))).Version, 1)
			for i := range 200 {
				if s.pass(time.Duration(random.IntN(100)) * time.Second); i == 100 {
					p.stop()
					p = s.open()
				}
				amount := random.IntN(100)
				got, want := p.one(refund("till", "", amount)), twin.one(refund("till", "", amount))
				same(t, "an answer", []any{got.Decision, got.Findings, got.Limits}, []any{want.Decision, want.Findings, want.Limits})
			}
			report := must(p.ShadowReport(p.ctx, owner, "pace", Window{}))
			replayed := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(inShadow(paceOf(most))), Window: Window{From: from}}))
			if same(t, "the report", report.Report, replayed.Report); report.Stricter+report.Looser < 20 {
				t.Errorf("too little would change: %+v", report.Report)
			}
			same(t, "the calls with its findings", len(must(p.Decisions(p.ctx, owner, DecisionFilter{Shadow: true, PolicyID: "pace", Limit: 999})).Decisions), report.Rules[0].Fired)

			must(p.Retire(p.ctx, owner, "pace", RetireRequest{Which: Which{Shadow: true}}))
			same(t, "after its retirement", []any{p.one(refund("till", "", 1)).Shadow, must(p.ShadowReport(p.ctx, owner, "pace", Window{})).Replayed}, []any{[]any{}, 200})
		})
	}
}

// besides starts another workspace on the same clock.
func (s *site) besides(other *site) *process {
	s.folder.Path = s.t.TempDir()
	s.shelf = s.folder.Workspace("shop")
	must(s.folder.Create("shop"))
	return s.start(func(c *Config) { c.Clock = other.now })
}

func TestAShadowAloneCannotBePaused(t *testing.T) {
	p := newSite(t).start()
	p.ratify(inShadow(capOf(1)))
	refused(t, "a pause", errOf(p.Pause(p.ctx, owner, "cap")), fault.NotFound)
	same(t, "the policy shown, and a call", []any{must(p.Policy(p.ctx, owner, "cap", PolicyQuery{})).Shadow, p.one(refund("till", "", 2)).Decision}, []any{true, "allow"})
}

func TestAnApprovedCallCountsOnceInAShadowAndInABacktest(t *testing.T) {
	p := newSite(t).start()
	draft := `{id: cap, rules: [{id: burst, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: refund, max_count: 2, window_seconds: 60}}]}`
	p.ratify(askOf(50))
	p.ratify(inShadow(draft))
	p.one(refund("till", "", 60))
	p.approve(refund("till", "", 60))
	answers := p.all(refund("till", "", 60), refund("till", "", 1), refund("till", "", 1))
	same(t, "the shadow's findings", []int{len(answers[0].Shadow), len(answers[1].Shadow), len(answers[2].Shadow)}, []int{0, 0, 1})
	for text, want := range map[string][]int64{draft: {1, 2}, askOf(40): {0, 0}, capOf(50): {3, 0}} {
		report := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(text)}))
		same(t, text, []int64{report.Stricter, report.Looser}, want)
	}
}

func TestAShadowDoesNotHoldACallAgainstItsOwnResends(t *testing.T) {
	p := newSite(t).start()
	p.ratify(askOf(50))
	p.ratify(`{id: cap, mode: shadow, rules: [{type: sequence, decision: escalate, conditions: {mode: sum, tool: refund, field: amount, max_sum: 100, period: day}}]}`)
	p.one(refund("till", "", 60))
	p.approve(refund("till", "", 60))
	p.all(refund("till", "", 60), refund("till", "", 40), refund("till", "", 1))
	report := must(p.ShadowReport(p.ctx, owner, "cap", Window{}))
	same(t, "stricter, looser and fired", []int64{report.Stricter, report.Looser, report.Rules[0].Fired}, []int{1, 2, 1})
}

func TestAnUnknownAgentIsBlockedWhoeverIsGoverned(t *testing.T) {
	p := newSite(t).start()
	must(p.SetAgent(p.ctx, owner, AgentRequest{AgentID: "kiosk"}))
	p.all(refund("till", "", 1), refund("kiosk", "", 1))
	same(t, "its impact", p.ratify("{id: known, departments: [support], unknown_agent: block}").Impact.Stricter, 1)
	same(t, "the answers", []any{p.one(refund("till", "", 1)).Findings[0].RuleID, p.one(refund("kiosk", "", 1)).Decision}, []string{"unknown_agent", "allow"})
}

func TestAClockResetLeavesTheCalendarRightAndFreesNoBudget(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(`{id: day, rules: [{id: one, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: refund, max_count: 1, period: day}},
  {id: lunch, type: temporal, decision: block, blocked_hours: 12}]}`)
	s.pass(365*24*time.Hour + 5*time.Hour)
	p.one(refund("till", "", 1))
	s.pass(-365*24*time.Hour - 5*time.Hour)
	must(p.ResetClock(p.ctx, owner))
	for _, step := range []struct{ hours, findings int }{{0, 1}, {3, 2}, {11, 1}, {1, 0}} {
		s.pass(time.Duration(step.hours) * time.Hour)
		same(t, s.now().String(), len(p.one(refund("till", "", 1)).Findings), step.findings)
	}
}
