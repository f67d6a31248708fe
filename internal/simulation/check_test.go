package simulation

import (
	"context"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/vault"
)

// check runs the model before Writ's own checks, which share the gate's fold and so may share its flaws.
func (w *world) check() {
	symptom := w.violation // that ended the run; the ledger may show what lies behind it
	w.violation = ""
	m := newModel(w)
	for b := range w.log.Read(context.Background(), 0) {
		by := map[string]bool{}
		for _, entry := range b.Entries {
			l := m.fold(entry.Line)
			w.say("event %d at %s: %s %s%s%s", l.Seq, l.Time.Format(time.TimeOnly), l.Type, l.Data.RequestID, l.Data.Decision, l.Data.Resolution)
			if l.Data.By != "" {
				by[l.Data.By] = true
			}
		}
		if len(by) > 1 {
			w.count("sealed: a batch of several requests")
		}
	}
	w.checkAnswers(m)
	w.checkEvidence()
	w.violation = strings.TrimSpace(w.violation + "\n" + symptom)
}

func (w *world) checkAnswers(m *model) {
	fresh := map[string]bool{}
	for _, a := range w.answers {
		sealed := m.decided[a.requestID]
		revokedAt, revoked := m.revoked[a.keyID]
		switch {
		case sealed == nil || sealed.ID != a.decisionID:
			w.violate("the answer to %s is not in the ledger", a.requestID)
		case sealed.Data.Decision != a.verdict:
			w.violate("%s was answered %s, and sealed as %s", a.requestID, a.verdict, sealed.Data.Decision)
		case sealed.Seq >= a.heard:
			w.violate("%s was answered before it was in the ledger", a.requestID)
		case revoked && revokedAt < a.asked:
			w.violate("%s was answered under a key that was revoked before it was sent", a.requestID)
		case !a.repeated && fresh[a.requestID]:
			w.violate("%s was answered twice as if for the first time", a.requestID)
		}
		fresh[a.requestID] = fresh[a.requestID] || !a.repeated
	}
	for _, fact := range w.facts {
		if m.facts[fact]--; m.facts[fact] < 0 {
			w.violate("the operator was told of what is not in the ledger: %s", fact)
		}
	}
}

// checkEvidence verifies the ledger under its first key alone, and against each folder's checkpoint.
func (w *world) checkEvidence() {
	ctx, first := context.Background(), must(vault.NewSigner(w.keys[0]))
	var kept []vault.Kept
	for _, m := range w.machines {
		if m.folder.checkpoint != nil {
			kept = append(kept, vault.Kept{Name: m.name + "'s checkpoint", Signed: m.folder.checkpoint})
		}
	}
	if _, err := vault.VerifyLog(workspaceName, w.log.Read(ctx, 0), first.Holds, kept...); err != nil {
		w.violate("the ledger does not verify: %v", err)
	} else if r, err := replay.Run(ctx, workspaceName, w.log, w.size, func(int64) {}); err != nil || r.Mismatched > 0 || r.Replayed != int64(len(w.calls)) {
		w.violate("the replay of %d calls gives %+v, %v", len(w.calls), r, err)
	}
}
