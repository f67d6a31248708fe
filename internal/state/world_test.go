package state

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/vault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A world drives a live State as the gate does, and keeps its ledger.
type world struct {
	*State
	t      *testing.T
	log    *ledgertest.Log
	signer *vault.Signer
	tagger Tagger
	head   vault.Head
	draft  *vault.Draft
	now    events.Time
}

// newWorld has the tool pay, with the argument amount.
func newWorld(t *testing.T) *world {
	w := &world{State: New(ledgertest.Workspace), t: t, log: ledgertest.NewLog(), now: ledgertest.Start}
	w.signer, w.head = must(vault.NewSigner(must(vault.GenerateKey()))), vault.Head{Workspace: ledgertest.Workspace}
	w.tagger = func(fingerprint events.Hash) []events.Hash { return w.signer.Tags(w.head, fingerprint) }
	w.draft = vault.NewDraft(w.head)
	w.add(&events.LogCreated{LogID: "log", Key: w.signer.Key()})
	w.register("pay")
	w.commit()
	return w
}

func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) add(bodies ...events.Body) {
	w.t.Helper()
	for _, body := range bodies {
		ledgertest.Must(w.t, w.Apply(must(w.draft.Add(w.now, body))))
	}
}

// mark returns the way back to this point.
func (w *world) mark() (rollback func()) {
	mark, sealed, now := w.Mark(), w.draft.Len(), w.now
	return func() {
		w.Rollback(mark)
		w.draft.Truncate(sealed)
		w.now = now
	}
}

func (w *world) commit() {
	w.t.Helper()
	if w.draft.Len() == 0 {
		return
	}
	b, head, err := w.draft.Sign(w.signer, "")
	ledgertest.Must(w.t, err)
	ledgertest.Must(w.t, w.log.Append(w.t.Context(), b))
	ledgertest.Must(w.t, w.Commit())
	w.head, w.draft = head, vault.NewDraft(head)
}

func (w *world) register(name string) {
	ref := events.SchemaRef{Name: name, Version: 1}
	if old := w.Tool(name); old != nil {
		ref.Version = old.Current.Version + 1
	}
	schema := fmt.Appendf(nil, `{"properties":{"amount":{"type":"number"}},"title":"v%d","type":"object"}`, ref.Version)
	ref.Hash = value.Hash(schema)
	w.add(&events.ToolRegistered{SchemaRef: ref, Schema: schema})
}

func countOf(scope string, seconds, most int) string {
	return fmt.Sprintf(`{"mode":"velocity","match_action_types":["pay"],"scope":%q,"window_seconds":%d,"max_count":%d}`, scope, seconds, most)
}

func sumOf(scope string, seconds, most int) string {
	return fmt.Sprintf(`{"mode":"sum","tool":"pay","field":"amount","scope":%q,"window_seconds":%d,"max_sum":%d}`, scope, seconds, most)
}

func (w *world) ratification(id string, limits ...string) *events.PolicyRatified {
	w.t.Helper()
	var rules []string
	for _, conditions := range limits {
		rules = append(rules, `{"type":"sequence","decision":"block","conditions":`+conditions+`}`)
	}
	return w.ratificationOf(fmt.Sprintf(`{"id":%q,"rules":[%s]}`, id, strings.Join(rules, ",")))
}

func (w *world) ratificationOf(text string) *events.PolicyRatified {
	w.t.Helper()
	p, _, err := evaluator.Compile("", []byte(text), w.Registry())
	ledgertest.Must(w.t, err)
	version := 1
	if old := w.Policy(p.ID(), p.Shadow()); old != nil {
		version = old.Latest().Version + 1
	}
	return &events.PolicyRatified{PolicyID: p.ID(), Version: version, Hash: p.Hash(), Source: p.Source(), Schemas: p.Schemas()}
}

func (w *world) ratify(id string, limits ...string) { w.add(w.ratification(id, limits...)) }

func payment(agent, request string, amount float64) *events.Call {
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":"pay","request_id":%q,"arguments":{"amount":%v}}`, agent, request, amount)))
}

func decide(s *State, call *events.Call, now events.Time) (events.DecisionMade, bool) {
	in := s.Set().Prepare(call)
	return s.Decide(call, &in, now)
}

// try decides and records a call, unless a counter has yet to be filled.
func (w *world) try(call *events.Call) (events.DecisionMade, bool) {
	w.t.Helper()
	in, stored := w.Set().Prepare(call), must(w.Stored(call, w.now, w.tagger))
	d, ok := w.Decide(stored, &in, w.now)
	if ok {
		action := must(w.draft.Add(w.now, &events.ActionProposed{Call: *stored}))
		if ledgertest.Must(w.t, w.Apply(action)); d.Decision == events.Escalate && !d.Joined {
			d.EscalationID = action.ID
		}
		w.add(&d)
	}
	return d, ok
}

// pay commits one call, and returns what the first limit made of it: "allow 3".
func (w *world) pay(amount float64) string {
	w.t.Helper()
	d, ok := w.try(payment("a", "", amount))
	w.commit()
	switch {
	case !ok:
		return "unfilled"
	case len(d.Limits) == 0:
		return d.Decision.String()
	case d.Limits[0].Sum != nil:
		return fmt.Sprint(d.Decision, " ", d.Limits[0].Sum)
	}
	return fmt.Sprint(d.Decision, " ", d.Limits[0].Count)
}

func (w *world) expect(amount float64, want string) {
	w.t.Helper()
	if got := w.pay(amount); got != want {
		w.t.Errorf("at %s: %s, want %s", w.now, got, want)
	}
}

func (w *world) importCall(file, agent string) []events.Body {
	action := &events.ActionProposed{Call: *payment(agent, "r", 1), Import: file, Position: w.Import(file).Position + 1, OccurredAt: new(w.now)}
	return []events.Body{action, &events.DecisionMade{Decision: events.Allow, WentAhead: true}}
}

// fill closes the gaps of s, which is committed.
func (w *world) fill(s *State) {
	w.t.Helper()
	if gap := s.Gap(); gap != nil {
		ledgertest.Must(w.t, gap.Read(w.t.Context(), w.log))
		s.Fill(gap)
	}
}

// fold brings s from head to the end of the ledger.
func (w *world) fold(s *State, head vault.Head) *State {
	w.t.Helper()
	for b, err := range w.log.Read(w.t.Context(), head.Size) {
		ledgertest.Must(w.t, err)
		var sealed []events.Event
		head, sealed, err = head.Extend(b)
		ledgertest.Must(w.t, err)
		for i := range sealed {
			ledgertest.Must(w.t, s.Apply(&sealed[i]))
		}
		ledgertest.Must(w.t, s.Commit())
	}
	return s
}
