package workspace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

const everyKindOfRule = `
id: desk
departments: [front, back]
rules:
  - {id: big, type: argument, tool: refund, decision: escalate, conditions: {operator: AND, rules: [{field: amount, operator: ">", value: 90}]}}
  - {id: own, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["*"], max_count: 4, window_seconds: 60, scope: agent}}
  - {id: tries, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: 5, window_seconds: 120, scope: session, count: attempts}}
  - {id: budget, type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, max_sum: 400, window_seconds: 180, scope: department}}
`

// live ratifies two mandates, and decides some 400 random calls under them.
func (s *site) live(p *process, seed uint64) (calls int) {
	random := rand.New(rand.NewPCG(seed, 0))
	for agent, departments := range [][]string{{"front"}, {"front", "back"}, {"back"}} {
		must(p.SetAgent(p.ctx, owner, AgentRequest{fmt.Sprint("a", agent), departments}))
	}
	p.ratify(everyKindOfRule)
	p.ratify(capOf(97))
	for round := range 60 {
		switch round {
		case 30:
			must(p.Pause(p.ctx, owner, "desk"))
		case 33:
			must(p.Resume(p.ctx, owner, "desk"))
		}
		s.pass(time.Duration(random.IntN(4)) * 30 * time.Second) // so that calls fall on the edges of windows
		var batch []*events.Call
		for range 1 + random.IntN(12) {
			tool, amount := "refund", fmt.Sprint(random.IntN(100))
			switch random.IntN(12) {
			case 0:
				tool = "look_up"
			case 1:
				amount = `"many"`
			}
			batch = append(batch, must(events.ParseCall(fmt.Appendf(nil, `{"agent":"a%d","session":"s%d","tool":%q,"arguments":{"amount":%s}}`, random.IntN(4), random.IntN(2), tool, amount))))
		}
		calls += len(p.all(batch...))
	}
	return calls
}

func TestTheActiveMandateChangesNothingInItsOwnHistory(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			calls := s.live(p, seed)
			for name, r := range map[string]BacktestRequest{
				"by id":           {PolicyID: "desk"},
				"as drafts":       {Drafts: []Draft{draftOf(everyKindOfRule), draftOf(capOf(97))}},
				"from the middle": {PolicyID: "desk", Window: Window{From: opening.Add(20 * time.Minute).Format(time.RFC3339)}},
			} {
				b := must(p.Backtest(p.ctx, owner, r))
				if b.Stricter+b.Looser+b.NotReplayable != 0 || b.Before != b.After || b.Replayed == 0 || (b.Replayed == int64(calls)) != (r.From == "") {
					t.Errorf("%s, of %d calls: %+v", name, calls, b.Report)
				}
				for _, rule := range b.Rules {
					if rule.Fired == 0 && r.From == "" {
						t.Errorf("%s: the history never fires %s, so it proves too little", name, rule.RuleID)
					}
				}
			}
		})
	}
}

func TestABacktestReportsChangesAndWritesNothing(t *testing.T) {
	p := newSite(t).start()
	p.ratify(capOf(50))
	p.all(refund("till", "", 20), refund("till", "", 40), refund("kiosk", "", 60))
	size := p.size()
	for _, c := range []struct {
		request                    BacktestRequest
		stricter, looser, exceeded int
	}{
		{BacktestRequest{Draft: draftOf(capOf(10)), MaxStricter: new(int64(2))}, 2, 0, 0},
		{BacktestRequest{Draft: draftOf(capOf(10)), MaxStricter: new(int64(1))}, 2, 0, 1},
		{BacktestRequest{Draft: draftOf(capOf(99)), MaxLooser: new(int64(0))}, 0, 1, 1},
		{BacktestRequest{Draft: draftOf(paceOf(9))}, 0, 0, 0},
		{BacktestRequest{Draft: draftOf(paceOf(9)), Alone: true}, 0, 1, 0},
	} {
		b := must(p.Backtest(p.ctx, owner, c.request))
		same(t, c.request.Source, []any{b.Stricter, b.Looser, len(b.Exceeded)}, []int{c.stricter, c.looser, c.exceeded})
	}
	same(t, "events", p.size(), size)
}

func TestABacktestWarnsOfANameThatNobodyHas(t *testing.T) {
	p := newSite(t).start()
	must(p.SetAgent(p.ctx, owner, AgentRequest{"till", []string{"support"}}))
	b := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(`{id: x, departments: [supprt], agents: [till, ghost], rules: []}`)}))
	if notes := strings.Join(b.Notes, "\n"); !strings.Contains(notes, `"supprt"`) || !strings.Contains(notes, `"ghost"`) || strings.Contains(notes, `agent "till"`) {
		t.Errorf("notes:\n%s", notes)
	}
}

func TestBadBacktestsAreRefused(t *testing.T) {
	p := newSite(t).start()
	good := draftOf(capOf(1))
	for name, c := range map[string]struct {
		request BacktestRequest
		code    fault.Code
	}{
		"nothing to replay":  {BacktestRequest{}, fault.Malformed},
		"a draft and an id":  {BacktestRequest{Draft: good, PolicyID: "cap"}, fault.Malformed},
		"an unknown id":      {BacktestRequest{PolicyID: "cap"}, fault.NotFound},
		"one id twice":       {BacktestRequest{Drafts: []Draft{good, good}}, fault.Invalid},
		"an invalid draft":   {BacktestRequest{Draft: draftOf(`{id: x, colour: red}`)}, fault.Invalid},
		"too many drafts":    {BacktestRequest{Drafts: slices.Repeat([]Draft{good}, limit.BacktestMaxDrafts+1)}, fault.TooLarge},
		"a negative maximum": {BacktestRequest{Draft: good, MaxLooser: new(int64(-1))}, fault.Malformed},
		"an empty window":    {BacktestRequest{Draft: good, Window: Window{"1d", "2d"}}, fault.Malformed},
		"no time":            {BacktestRequest{Draft: good, Window: Window{From: "lunch"}}, fault.Malformed},
	} {
		refused(t, name, errOf(p.Backtest(p.ctx, owner, c.request)), c.code)
	}
}
