package evaluator_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

// A trial does the same random things to the evaluator and to the model.
type trial struct {
	*testing.T
	dice
	*desk
	world
	tools   schemas.Registry
	journal []func()
}

func (r *trial) record(undo func()) { r.journal = append(r.journal, undo) }

func (r *trial) agent() string { return pick(r.dice, "a", "b", "c", "d", "e") }

func (r *trial) nextSeq() int64 { return int64(len(r.history)) + 1 }

func (r *trial) call() {
	r.at.Time = r.at.Time.Add(pick(r.dice, 0, 0, time.Microsecond, time.Second-time.Microsecond, time.Second))
	amount := pick(r.dice, "0", "0.1", "0.1", "1", "2.5", "0.0000001", "1e20", "-1", `"1"`, "null")
	call := newCall(r, r.agent(), pick(r.dice, "", "s", "t"), pick(r.dice, "pay", "pay", "park", "other"), `{"amount":`+amount+`}`)
	c := modelCall{Record: events.Record{Call: *call, Seq: r.nextSeq(), Time: r.at.Time}}
	if n, ok := new(big.Rat).SetString(amount); ok && n.Sign() >= 0 {
		c.amount = n
	}
	got := r.judge(call)
	if verdict, states := r.world.decide(c); fired(got) != verdict || !slices.Equal(statesOf(got), states) {
		r.Fatalf("call %d, %s, under %+v:\n got %s %q\nwant %s %q", c.Seq, call.Payload, r.limits, fired(got), statesOf(got), verdict, states)
	}
	c.WentAhead = got.WentAhead
	r.observe(c)
}

func (r *trial) observe(c modelCall) {
	r.history = append(r.history, c)
	r.memory.Observe(&c.Record)
	if !r.at.Roster.Has(c.AgentID) {
		r.place(c.AgentID, nil)
	}
}

func (r *trial) place(agent string, departments []string) {
	r.departments[agent] = departments
	r.at.Roster.Set(agent, departments)
}

// ratify changes some limits and fills the new counters, while further calls arrive.
func (r *trial) ratify() {
	r.limits = slices.Clone(r.limits[:r.IntN(len(r.limits)+1)])
	for len(r.limits) < 3 {
		l := modelLimit{scope: pick(r.dice, "agent", "session", "department", "department", "workspace")}
		l.sums, l.attempts, l.seconds, l.max = r.IntN(2) == 0, r.IntN(3) == 0, pick(r.dice, 1, 3, 20), r.IntN(12)
		if l.scope == "department" {
			l.department = pick(r.dice, "", "x")
		}
		r.limits = append(r.limits, l)
	}
	var rules []object
	for id, l := range r.limits {
		rules = append(rules, l.rule(id))
	}
	r.set = evaluator.NewSet(compileWith(r, r.tools, asJSON(r, rules)))
	r.memory.Track(r.set, r.nextSeq())
	older, lookback, _ := r.memory.Gaps()
	for range r.IntN(3) {
		call := newCall(r, r.agent(), "", "pay", `{"amount":1}`)
		r.observe(modelCall{events.Record{Call: *call, Seq: r.nextSeq(), Time: r.at.Time, WentAhead: true}, big.NewRat(1, 1)})
	}
	if older == nil {
		return
	}
	for _, c := range r.history {
		if c.Time > r.at.Time.Add(-lookback) {
			older.Observe(&c.Record)
		}
	}
	r.memory.Fill(older)
}

// loseRace does some work and takes it all back, the time included.
func (r *trial) loseRace() {
	mark, calls, now, set, limits := len(r.journal), len(r.history), r.at.Time, r.set, r.limits
	for range 1 + r.IntN(6) {
		pick(r.dice, r.call, r.call, r.call, r.ratify)()
	}
	for _, undo := range slices.Backward(r.journal[mark:]) {
		undo()
	}
	r.journal, r.history, r.at.Time, r.set, r.limits = r.journal[:mark], r.history[:calls], now, set, limits
}

func (r *trial) restart() {
	data, err := r.memory.Save(r.at.Time, true, nil)
	if err == nil {
		r.memory = evaluator.NewMemory(r.set, r.record)
		err = r.memory.Restore(data, nil)
	}
	if err != nil {
		r.Fatal(err)
	}
}

func TestLimitsAgreeWithTheModel(t *testing.T) {
	tools := registry(t, paySchema)
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &trial{T: t, dice: dice{rand.New(rand.NewPCG(seed, 0))}, desk: newDesk(), world: world{departments: map[string][]string{}}, tools: tools}
			r.memory = evaluator.NewMemory(r.set, r.record)
			r.ratify()
			for range 200 {
				switch r.IntN(24) {
				case 0:
					r.ratify()
				case 1:
					r.loseRace()
				case 2:
					r.restart()
				case 3:
					r.memory.Forget(r.at.Time)
				case 4, 5:
					r.place(r.agent(), pick(r.dice, nil, []string{"x"}, []string{"y"}, []string{"x", "y"}, []string{"y", "z"}))
				case 6, 7:
					r.readBudgets()
				default:
					r.call()
				}
			}
		})
	}
}

func burst(t *testing.T, maxCount, seconds int) *evaluator.Policy {
	return compile(t, fmt.Sprintf(`{"type": "sequence", "decision": "escalate", "conditions": {"mode": "velocity",
		"match_action_types": ["hvac_setpoint_*"], "max_count": %d, "window_seconds": %d, "scope": "workspace"}}`, maxCount, seconds))
}

func TestACallLeavesTheWindowAtItsEdge(t *testing.T) {
	d, call := newDesk(burst(t, 1, 600)), newCall(t, "a", "", "hvac_setpoint_raise", "{}")
	d.decide(call)
	d.at.Time = start.Add(600*time.Second - time.Microsecond)
	if got := d.decide(call); got.Reasoning != "Escalated by p/sequence-1: this call passes the limit of 1 call in 600 seconds for the workspace." {
		t.Errorf("just within the window: %s", got.Reasoning)
	}
	d.at.Time = start.Add(600 * time.Second)
	if got := d.decide(call); !got.WentAhead || got.Limits[0].Source != "memory" {
		t.Errorf("at its edge: %+v", got)
	}
}

func TestOnlyANewCounterNeedsFilling(t *testing.T) {
	d, call := newDesk(burst(t, 1, 600)), newCall(t, "a", "", "hvac_setpoint_raise", "{}")
	d.decide(call)
	d.set = evaluator.NewSet(burst(t, 5, 600))
	d.memory.Track(d.set, 10)
	if older, _, _ := d.memory.Gaps(); older != nil || d.judge(call).Limits[0].Count != 2 {
		t.Error("a new threshold did not keep the counter")
	}

	d.set = evaluator.NewSet(burst(t, 5, 60))
	d.memory.Track(d.set, 20)
	saved, err := d.memory.Save(start, true, nil)
	if d.memory = evaluator.NewMemory(d.set, nil); err != nil || d.memory.Restore(saved, nil) != nil {
		t.Fatal("a counter with a gap did not survive a restart")
	}
	input := d.set.Prepare(call)
	older, lookback, end := d.memory.Gaps()
	if got := d.judge(call); d.memory.Ready(d.set, &input, d.at.Roster) || got.Decision != events.Block || lookback != time.Minute || end != 20 {
		t.Errorf("before the fill: %s; the gap is %v before event %d", got.Reasoning, lookback, end)
	}
	if d.memory.Fill(older); !d.memory.Ready(d.set, &input, d.at.Roster) || !d.judge(call).WentAhead {
		t.Error("the fill did not close the gap")
	}
	if other := newDesk(burst(t, 5, 61)).memory; other.Restore(saved, nil) == nil || other.Restore([]byte("junk"), nil) == nil {
		t.Error("the counters of another set, or junk, were restored")
	}
}

func TestASumOverAListChecksEachCurrency(t *testing.T) {
	d := newDesk(compile(t, `{type: sequence, decision: block, on_missing: ignore,
		conditions: {mode: sum, tool: pay, field: "items[].amount", currency: USD, max_sum: 0.6, window_seconds: 60, count: attempts}}`))
	for _, c := range [][2]string{
		{`[{"amount":0.1,"currency":"USD"},{"amount":0.2,"currency":"usd"},{}]`, "allow 0.3"},
		{`[{"amount":0.1,"currency":"USD"},{"amount":0.1,"currency":"AED"}]`, "block 0.3"},
		{`[{"amount":0.2,"currency":"USD"},{"amount":-0.1,"currency":"USD"}]`, "block 0.3"},
		{`null`, "allow 0.3"},
		{`[{"amount":0.3,"currency":"USD"}]`, "allow 0.6"},
		{`[{"amount":1e-9,"currency":"USD"}]`, "block 0.600000001"},
	} {
		got := d.decide(newCall(t, "a", "", "pay", `{"items":`+c[0]+`}`))
		if text := fmt.Sprint(got.Decision, got.Limits[0].Sum); text != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], text, c[1])
		}
	}
}

func TestALimitCountsAgentsThatItDoesNotGovern(t *testing.T) {
	d := newDesk(compile(t, `{id: p, agents: [ann], rules: [{type: sequence, decision: block, action_types: x,
		conditions: {mode: velocity, max_count: 2, window_seconds: 60, scope: workspace}}]}`))
	for range 3 {
		if got := d.decide(newCall(t, "bob", "", "x", "{}")); !got.WentAhead || len(got.Limits) > 0 {
			t.Fatalf("bob: %+v", got)
		}
	}
	if got := d.decide(newCall(t, "ann", "", "x", "{}")); got.WentAhead || got.Limits[0].Count != 4 {
		t.Errorf("ann: %+v", got)
	}
}
