package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

// crowd seals calls every 90 minutes for three days, and projects them in several runs. Some are of an
// import that goes back to 1969, and some of one that has not finished. Half are by two agents, and
// the rest by one each. It returns those that a read shows, in order.
func (s *suite) crowd(callsPerBatch int) (shown []events.Record) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	findings := func() (found []events.Finding) {
		for range random.IntN(4) {
			found = append(found, events.Finding{PolicyID: pick("p", "q"), RuleID: pick("cap", "ban", "it's")})
		}
		return found
	}
	for batch := range 48 {
		s.w.Now = ledgertest.Start.Add(time.Duration(batch) * 90 * time.Minute)
		var bodies []events.Body
		for i := range callsPerBatch {
			id := fmt.Sprint(batch, "-", i)
			call := ledgertest.Call(s, fmt.Sprintf(`{"agent":%q,"tool":%q,"session":%q,"request_id":%q}`,
				pick("ann", "Bob", id, id), pick("pay", "read"), pick("s1", "s2", ""), id+" "), events.Verdict(random.IntN(3)), findings()...)
			action, _ := call[0].(*events.ActionProposed)
			decision, _ := call[1].(*events.DecisionMade)
			if decision.Shadow = findings(); random.IntN(4) == 0 {
				origin := []events.Time{ledgertest.Start, events.Time(0).Add(-12 * time.Hour)}[random.IntN(2)]
				action.Import, action.OccurredAt = pick("sha256:01", "sha256:02"), new(origin.Add(time.Duration(random.IntN(48))*time.Hour)-events.Time(random.IntN(2)))
			}
			bodies = append(bodies, call...)
		}
		if s.w.Seal(bodies...); batch%17 == 0 {
			s.project()
		}
	}
	s.w.Seal(&events.ImportFinished{Import: "sha256:01"})
	s.project()
	sealed := s.w.Events()
	for i := 2; i < len(sealed); i += 2 {
		r, err := events.RecordOf(&sealed[i-1], &sealed[i])
		if ledgertest.Must(s, err); r.Import != "sha256:02" {
			shown = append(shown, r)
		}
	}
	slices.SortStableFunc(shown, func(a, b events.Record) int { return cmp.Compare(a.Time, b.Time) })
	return shown
}

func passes(r *events.Record, f projector.Filter) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	findings := r.Findings
	if f.Shadow {
		findings = r.Shadow
	}
	onward := true
	if f.After != nil {
		order := cmp.Or(cmp.Compare(r.Time, f.After.Time), cmp.Compare(r.Seq, f.After.Seq))
		onward = order != 0 && order < 0 == f.NewestFirst
	}
	return onward && (f.From == 0 || r.Time >= f.From) && (f.To == 0 || r.Time < f.To) && (f.Decision == nil || *f.Decision == r.Decision) &&
		is(f.DecisionID, r.DecisionID) && is(f.AgentID, r.AgentID) && is(f.SessionID, r.SessionID) && is(f.ActionType, r.ActionType) &&
		(!f.Shadow && f.PolicyID+f.RuleID == "" ||
			slices.ContainsFunc(findings, func(found events.Finding) bool { return is(f.PolicyID, found.PolicyID) && is(f.RuleID, found.RuleID) }))
}

func (s *suite) combinations() {
	shown, random := s.crowd(6), rand.New(rand.NewPCG(3, 4))
	some := func() *events.Record { return &shown[random.IntN(len(shown))] }
	filters := 400
	if s.store.Shared() {
		filters = 40 // each takes several requests to the server
	}
	for range filters {
		var f projector.Filter
		like := some()
		for _, set := range []func(){
			func() { f.AgentID = like.AgentID }, func() { f.SessionID = like.SessionID }, func() { f.ActionType = like.ActionType },
			func() { f.Decision = &like.Decision }, func() { f.PolicyID = "p" }, func() { f.RuleID = "it's" }, func() { f.Shadow = true },
			func() { f.From = some().Time }, func() { f.To = some().Time }, func() { f.NewestFirst = true },
			func() { at := some(); f.After = &projector.Cursor{Time: at.Time, Seq: at.Seq} },
		} {
			if random.IntN(3) == 0 {
				set()
			}
		}
		if random.IntN(10) == 0 {
			f.DecisionID = like.DecisionID
		}
		want := ""
		for i := range shown {
			if r := &shown[i]; passes(r, f) && f.NewestFirst {
				want = r.RequestID + want
			} else if passes(r, f) {
				want += r.RequestID
			}
		}
		s.expectCalls(f, want)
	}
}
