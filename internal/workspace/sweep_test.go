package workspace

import (
	stdjson "encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
)

// A dial is a number of dialled, with the range from which a test draws its values.
type dial struct {
	name           string
	now, low, high int
}

var dials = []dial{
	{"big", 90, 0, 100}, {"odd.amount.low", 40, 0, 44}, {"odd.amount.high", 44, 40, 90}, {"odd.amount#2", 3, 0, 30},
	{"own", 4, 0, 9}, {"own.window_seconds", 60, 1, 900}, {"tries", 5, 0, 9},
	{"budget.max_sum", 400, 0, 900}, {"budget.window_seconds", 180, 1, 900}, {"hasty", 20, 1, 200},
	{"limits.most", 95, 0, 100}, {"ceilings.session.calls", 40, 0, 50},
}

// dialled is a new version of the mandate desk, with one number changed. It has contracts if that is one of theirs, or if asked.
func dialled(name string, to int, contracts bool) Draft {
	text := `
id: desk
departments: [front, back]
rules:
  - {id: big, type: argument, tool: refund, decision: escalate, conditions: {field: amount, operator: ">", value: <big>}}
  - {id: odd, type: metadata, tool: refund, decision: block, conditions: {operator: OR, rules: [{field: amount, operator: between, value: [<odd.amount.low>, <odd.amount.high>]},
      {field: amount, operator: "==", value: 77}, {field: amount, operator: "<", value: <odd.amount#2>}]}}
  - {id: own, type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: ["*"], max_count: <own>, window_seconds: <own.window_seconds>}}
  - {id: tries, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: <tries>, window_seconds: 120, scope: session, count: attempts}}
  - {id: budget, type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, max_sum: <budget.max_sum>, window_seconds: <budget.window_seconds>, scope: department}}
  - {id: hasty, type: sequence, decision: escalate, conditions: {mode: ordered, steps: [look_up, refund], window_seconds: <hasty>}}
  - {id: rude, type: semantic, decision: block, action_types: [look_up], semantic_rule: The call is rude.}
`
	var packs evaluator.Packs
	if contracts || strings.HasPrefix(name, "limits.") || strings.HasPrefix(name, "ceilings.") {
		text += "packs: [own]\nlimits: {most: <limits.most>}\nceilings: {session: {calls: <ceilings.session.calls>}}\n"
		packs = evaluator.Packs{"own": {"c.yaml": `{id: c, description: Small and few., applies_when: "tool.name == 'refund'", constraints: [
  {id: small, rule: args.amount <= mandate.limits.most, on_fail: BLOCK, reason: Too much.},
  {id: few, rule: session.calls < mandate.ceilings.session.calls, on_fail: ESCALATE, reason: Too many.}]}`}}
	}
	for _, d := range dials {
		if d.name == name {
			d.now = to
		}
		text = strings.Replace(text, "<"+d.name+">", fmt.Sprint(d.now), 1)
	}
	draft := draftOf(text)
	draft.Packs = packs
	return draft
}

// eventful leaves a history with other policies' findings, a pause, approvals, resends and redacted calls.
func (s *site) eventful(p *process, seed uint64) {
	s.live(p, seed)
	for amount := 91; amount < 97; amount++ {
		s.pass(200 * time.Second)
		p.approve(refund("a0", "", amount))
		p.all(refund("a0", "", amount), refund("a1", "", amount), refund("a1", "", amount), refund("a0", "", 5))
	}
	p.ratify(hideCards)
	p.all(refund("a0", "", 1), refund("a3", "", 99))
}

// sweepsEqualBacktests holds random sweeps by one process to backtests by another.
func sweepsEqualBacktests(t *testing.T, sweeper, p *process, seed uint64) {
	random, notes := rand.New(rand.NewPCG(seed, 1)), ""
	for _, d := range dials {
		contracts := random.IntN(4) == 0
		var r SweepRequest
		if r.Alone = random.IntN(3) == 0; random.IntN(2) == 0 {
			r.From = opening.Add(time.Duration(random.IntN(1500)) * time.Second).Format(time.RFC3339)
		}
		if random.IntN(3) == 0 {
			r.To = opening.Add(time.Duration(2000+random.IntN(1500)) * time.Second).Format(time.RFC3339)
		}
		if random.IntN(2) == 0 {
			r.Drafts = []Draft{draftOf(paceOf(70)), draftOf(banCards)}[:1+random.IntN(2)]
		}
		values := []int{d.low, d.high, d.low + 1 + random.IntN(d.high-d.low-1)}
		for _, v := range values {
			r.Values = append(r.Values, fmt.Append(nil, v))
		}
		r.Draft, r.Vary = dialled(d.name, d.now, contracts), d.name
		sweep := must(sweeper.Sweep(p.ctx, owner, r))
		for i, v := range values {
			r.Draft = dialled(d.name, v, contracts)
			alone := must(p.Backtest(p.ctx, owner, r.BacktestRequest))
			same(t, fmt.Sprintf("%s=%d from %q to %q", d.name, v, r.From, r.To), sweep.Rows[i].Report, alone.Report)
			notes += strings.Join(alone.Notes, " ")
		}
		if fmt.Sprint(sweep.Rows[0].Rules) == fmt.Sprint(sweep.Rows[1].Rules) {
			t.Errorf("%s makes no difference, so its sweep proves too little", d.name)
		}
	}
	for _, part := range []string{"had an approval", "stands alone", "Other policies'", "was paused"} {
		if !strings.Contains(notes, part) {
			t.Errorf("no backtest notes %q, so the history proves too little", part)
		}
	}
}

func TestEachRowOfASweepIsABacktestRunAlone(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			s.eventful(p, seed)
			sweepsEqualBacktests(t, p, p, seed)
		})
	}
}

func TestASweepOfARatifiedPolicy(t *testing.T) {
	p := newSite(t).start()
	p.ratify(capOf(50))
	p.all(refund("till", "", 10), refund("till", "", 40), refund("till", "", 60))
	r := SweepRequest{BacktestRequest{PolicyID: "cap", MaxLooser: new(int64)}, "big", []stdjson.RawMessage{[]byte("9.5"), []byte("5e1"), []byte("60")}}
	sweep := must(p.Sweep(p.ctx, owner, r))
	var rows []string
	for _, row := range sweep.Rows {
		rows = append(rows, fmt.Sprint(row.Value, " ", row.Stricter, row.Looser, row.Exceeded))
	}
	same(t, "the rows", rows, []string{"9.5 2 0 []", "50 0 0 []", "60 0 1 [looser: 1, past the maximum of 0]"})
	same(t, "the number", []any{sweep.PolicyID, sweep.RuleID, sweep.Vary, sweep.Current}, []any{"cap", "big", "big.amount", 50})
	same(t, "the verdicts at 60", sweep.Rows[2].Samples[0].After, events.Allow)

	r.Values = []stdjson.RawMessage{[]byte(`"50"`)}
	refused(t, "text for a value", errOf(p.Sweep(p.ctx, owner, r)), fault.Malformed)
}
