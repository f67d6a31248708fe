package state

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

// act does one random thing that a workspace might.
func (w *world) act(r *rand.Rand) {
	pick := func(words ...string) string { return words[r.IntN(len(words))] }
	agent, policy, name := pick("a", "b", "c", "d"), pick("p", "q"), fmt.Sprint(r.IntN(6))
	w.pass(time.Duration(r.IntN(8)) * time.Second)
	switch n := r.IntN(80); {
	case n == 66 || n == 67:
		w.add(w.ratificationOf(charterOf(pick("task", "session", "global"), pick("branch_id", "session_actor_id"))))
	case n > 67 && n < 71:
		w.turnGlass(pick("x", "y"), r.IntN(3) > 0)
	case n > 70:
		w.try(duty(pick("x", "y"), pick("pen", "pen", "sh"), pick("1", "2", name)))
	case n == 48 || n == 49:
		w.add(w.ratificationOf(contractsOf(policy, pick("enforce", "shadow"), pick("[a, b]", "[a, b, c, d]"), pick("read", "write"))))
	case n == 50:
		w.add(&events.CaseSet{AgentID: agent, SessionID: "1", Payload: []byte(`{"most":` + name + `}`)})
	case n == 51 && r.IntN(3) == 0:
		w.pass(17 * 24 * time.Hour)
	case n > 50:
		w.try(touch(agent, pick("1", "2"), pick("Read", "Write", "open"), name))
	case n == 40 || n == 41:
		mode, scope := pick("enforce", "shadow"), pick("agent", "department", "workspace")
		w.add(w.ratificationOf(fmt.Sprintf(`{id: %s, mode: %s, escalation: {resolve_within_seconds: 90, use_within_seconds: 40}, rules: [
			{type: metadata, decision: escalate, conditions: {field: amount, operator: ">", value: 3}},
			{type: sequence, decision: block, conditions: {mode: velocity, match_action_types: pay, max_count: 30, period: day, scope: %s}},
			{type: sequence, decision: escalate, conditions: {mode: ordered, steps: [pay, pay, pay, pay], window_seconds: 50, scope: %[3]s}}]}`, policy, mode, scope)))
	case n > 41 && n < 46:
		for e := range inOrder(w.escalations.byID) {
			if e.StatusAt(w.Steady(w.now)) == Pending {
				w.add(&events.EscalationResolved{EscalationID: e.ID, Resolution: pick(Approved, Approved, Rejected)})
				w.try(payment(e.AgentID, "", 4))
				break
			}
		}
	case n == 46:
		w.add(&events.OutcomeRecorded{DecisionID: name}, &events.WebhookSent{Endpoint: policy, Before: w.Size()})
		w.add(&events.SecondKeySet{Required: agent < "d"}, &events.PolicyProposed{PolicyID: policy, Shadow: agent < "c", Hash: name, By: "key:" + name})
		if open := w.Proposals(w.now); len(open) > 2 {
			w.add(&events.ProposalWithdrawn{ProposalID: open[0].ID})
		}
	case n == 47:
		first, second := payment(agent, "", 4), payment("new", "", 1)
		must(w.Plan([]Step{{Call: first, Input: w.set.Prepare(first)}, {Call: second, Input: w.set.Prepare(second)}}, w.now, w.tagger))
	case n < 3:
		scope, seconds := pick("agent", "session", "department", "workspace"), 30+60*r.IntN(3)
		w.ratify(policy, countOf(scope, seconds, 1+r.IntN(8)), sumOf(scope, seconds, 5+r.IntN(20)))
	case n == 3 && w.Policy(policy, false) != nil:
		w.add([]events.Body{&events.PolicyPaused{PolicyID: policy}, &events.PolicyResumed{PolicyID: policy}, &events.PolicyRetired{PolicyID: policy}}[r.IntN(3)])
	case n == 4:
		w.register(pick("pay", "PAY", "mail"))
	case n == 5 || n == 6:
		w.add(&events.AgentSet{AgentID: agent, Departments: []string{"east", "west"}[r.IntN(2) : 1+r.IntN(2)]})
	case n == 7 && w.Key(name) == nil:
		w.add(&events.KeyCreated{KeyID: name, Role: "agent", Hash: events.Hash{name[0]}, By: "key:0"})
	case n == 7:
		w.add(&events.KeyRevoked{KeyID: name})
	case n == 8:
		w.pass(time.Duration(r.IntN(200)-150) * time.Second)
		w.add(&events.ClockReset{})
	case n == 9 && r.IntN(4) == 0:
		w.pass(13 * time.Hour)
	case n == 10 && !w.Import(name).Finished:
		w.add(w.importCall(name, agent+name)...)
	case n == 11 && !w.Import(name).Finished:
		w.add(&events.ImportFinished{Import: name, Calls: w.Import(name).Calls})
	default:
		call := payment(agent, pick("", name), min(float64(r.IntN(60))/10, 4))
		if _, known := w.Request(call, w.now); !known {
			w.try(call)
		}
	}
}

// saved returns a whole snapshot. Its pages' hashes are in it.
func (w *world) saved(s *State) []byte { return must(s.Snapshot(w.head, &keyed.Writer{Whole: true})) }

// behaviour is what s would answer now. It reaches what a snapshot leaves to be worked out again.
func (w *world) behaviour(s *State) string {
	answers := []any{s.toolBytes, s.Agents(), s.Keys(), s.SecondKey(), s.Proposals(w.now)}
	for _, agent := range []string{"a", "b", "c", "d", "new"} {
		call := payment(agent, "1", 4)
		d, ok := decide(s, call, w.now)
		seq, _ := s.Request(call, w.now)
		written, known := decide(s, touch(agent, "1", "Write", "3"), w.now)
		lent, judged := decide(s, duty(map[bool]string{true: "x", false: "y"}[agent < "c"], "sh", "1"), w.now)
		answers = append(answers, d, ok, seq, written, known, lent, judged, s.Task("c", "t", w.now))
	}
	return string(must(json.Marshal(answers)))
}

func TestLiveRefoldedAndRestoredStatesAreEqual(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, w := rand.New(rand.NewPCG(seed, 1)), newWorld(t)
			var snapshots [][]byte
			pages := new(keyed.Writer) // each snapshot adds to those of the one before
			for round := range 60 {
				lose := w.mark()
				for range 1 + r.IntN(6) {
					fail := w.mark()
					if w.act(r); r.IntN(6) == 0 {
						fail()
					}
				}
				if r.IntN(6) == 0 {
					lose()
				}
				if w.commit(); r.IntN(2) == 0 {
					w.fill(w.State)
				}
				if round%20 == 15 {
					snapshots = append(snapshots, must(w.Snapshot(w.head, pages)))
				}
			}

			others := map[string]*State{"the refolded state": w.fold(New(ledgertest.Workspace), vault.Head{Workspace: ledgertest.Workspace})}
			for i, data := range snapshots {
				restored, head, err := Restore(data, bytes.NewReader(pages.Pages))
				ledgertest.Must(t, err)
				others[fmt.Sprint("snapshot ", i, " with its tail")] = w.fold(restored, head)
			}
			w.fill(w.State)
			for name, s := range others {
				if w.fill(s); !bytes.Equal(w.saved(s), w.saved(w.State)) {
					t.Errorf("%s is saved differently from the live state", name)
				}
				if got, want := w.behaviour(s), w.behaviour(w.State); got != want {
					t.Errorf("%s answers\n%s\nwant\n%s", name, got, want)
				}
			}
		})
	}
}

func TestARestoredStateReadsTheCalendarAcrossAClockReset(t *testing.T) {
	w := newWorld(t)
	w.add(w.ratificationOf(fmt.Sprintf("{id: p, rules: [{type: temporal, decision: block, blocked_hours: %d}]}", w.now.UTC().Hour()-3)))
	w.pass(-3 * time.Hour)
	w.add(&events.ClockReset{})
	w.commit()
	restored, _, err := Restore(w.saved(w.State), nil)
	ledgertest.Must(t, err)
	if d, _ := decide(restored, payment("a", "", 1), w.now); d.Decision != events.Block {
		t.Errorf("in the blocked hour: %s", d.Reasoning)
	}
}

func TestRestoreRefusesWhatItCannotRead(t *testing.T) {
	w := newWorld(t)
	data := w.saved(w.State)
	for name, bad := range map[string][]byte{
		"empty": nil, "torn": data[:len(data)-1], "of another format": bytes.Replace(data, []byte(snapshotFormat), []byte("writ snapshot 0\n"), 1),
	} {
		if _, _, err := Restore(bad, nil); err == nil {
			t.Errorf("a snapshot that is %s was restored", name)
		}
	}
}
