package state

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

// The model knows escalations by the whole call. Writ must agree, whatever is redacted and whichever key is newest.
func TestApprovalsFollowTheWholeCallAndAReplayNeedsNoSecret(t *testing.T) {
	const ask = `{id: ask, rules: [{type: metadata, decision: escalate, conditions: {field: amount, operator: ">", value: 3}}]}`
	for seed := range uint64(10) {
		r, w := rand.New(rand.NewPCG(seed, 2)), newWorld(t)
		keys := []*vault.Signer{w.signer}
		w.tagger = func(fingerprint events.Hash) (tags []events.Hash) {
			for _, key := range slices.Backward(keys) {
				tags = append(tags, key.Tags(vault.Head{LogID: "log", Key: key.Key()}, fingerprint)[0])
			}
			return tags
		}
		w.add(w.ratificationOf(ask))
		open, approved, used := map[int]string{}, map[int]bool{}, 0
		for range 200 {
			switch pin := r.IntN(3); r.IntN(8) {
			case 0:
				w.add(w.ratificationOf("{id: hide, redact: " + []string{"[]", "pin", "[pin, note]", "note"}[r.IntN(4)] + "}"))
			case 1:
				keys = append(keys, must(vault.NewSigner(must(vault.GenerateKey()))))
			case 2, 3:
				if open[pin] != "" && !approved[pin] {
					w.add(&events.EscalationResolved{EscalationID: open[pin], Resolution: Approved})
					approved[pin] = true
				}
			default:
				d, _ := w.try(must(events.ParseCall(fmt.Appendf(nil, `{"agent":"a","tool":"pay","arguments":{"amount":4,"note":"n","pin":%d}}`, pin))))
				if d.WentAhead != approved[pin] || d.Joined != (open[pin] != "" && !approved[pin]) || d.Joined && d.EscalationID != open[pin] || d.WentAhead && d.Approval.EscalationID != open[pin] {
					t.Fatalf("seed %d: the pin %d, with %v open and %v approved, got %+v", seed, pin, open, approved, d)
				}
				if open[pin], approved[pin] = d.EscalationID, false; d.WentAhead {
					used++
				}
			}
			w.commit()
		}
		if replayed := w.replay(); used == 0 || !bytes.Equal(w.saved(replayed), w.saved(w.State)) {
			t.Errorf("seed %d: after %d approvals, the refolded state differs from the live one", seed, used)
		}
	}
}

// replay folds the ledger, and checks that each stored call is decided as it was.
func (w *world) replay() *State {
	s, head := New(ledgertest.Workspace), vault.Head{Workspace: ledgertest.Workspace}
	for b, err := range w.log.Read(w.t.Context(), 0) {
		next, sealed, err := head.Extend(must(b, err))
		ledgertest.Must(w.t, err)
		for i := range sealed {
			if action, is := must(sealed[i].Body()).(*events.ActionProposed); is {
				in, live := s.Set().Prepare(&action.Call), must(events.RecordOf(&sealed[i], &sealed[i+1]))
				d, _ := s.Decide(&action.Call, &in, sealed[i].Time)
				if !s.Replayable(&in) || d.Decision != live.Decision || d.Joined != live.Joined || !reflect.DeepEqual(d.Approval, live.Approval) {
					w.t.Fatalf("%s is now %+v, and was %+v", action.Payload, d, live.Annex)
				}
			}
			ledgertest.Must(w.t, s.Apply(&sealed[i]))
		}
		head = next
		ledgertest.Must(w.t, s.Commit())
	}
	return s
}

func TestAnApprovalIsNotKeptForACallThatWentAheadUnaided(t *testing.T) {
	w := newWorld(t)
	w.add(w.ratificationOf(`{id: p, rules: [{type: action_type, action_types: pay, decision: escalate}]}`))
	call := payment("a", "", 4)
	opened, _ := w.try(call)
	w.add(w.ratificationOf(`{id: p, redact: amount}`))
	stored := must(w.Stored(call, w.now, w.tagger))
	if w.try(call); w.Escalation(opened.EscalationID).Status != Used || stored.Redaction().Tag == must(call.Fingerprint()) {
		t.Errorf("%s left %+v", stored.Payload, w.Escalation(opened.EscalationID))
	}
	w.add(w.ratificationOf(`{id: p, rules: [{type: metadata, decision: block, conditions: {field: amount, operator: exists}}]}`))
	if in := w.Set().Prepare(stored); w.Replayable(&in) {
		t.Error("it can be replayed without its amount")
	}
}
