package workspace

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
)

func (t *turn) answers() []events.GuardAnswer {
	if t.asked == nil {
		return nil
	}
	return t.asked.answers
}

// awaits reports whether the model must be asked before d can stand.
func (t *turn) awaits(tx *gate.Tx, stored *events.Call, d *events.DecisionMade) bool {
	if t.asked == nil {
		t.asked = new(inquiry)
	}
	return t.asked.note(tx.State.Set(), stored, d)
}

// lookAhead notes the questions of a call that waits behind another, so that a batch is asked about at once.
// Whatever else is wrong with the call shows when its turn comes.
func (w *Workspace) lookAhead(tx *gate.Tx, c *Caller, t *turn) {
	if !tx.State.Set().Guarded() || w.admit(tx, c) != nil {
		return
	}
	if _, retry := tx.State.Request(t.call, tx.Time); retry || t.place != nil && t.place.Offset < tx.State.Intake(t.place.Partition).Next {
		return
	}
	if stored, err := tx.State.Stored(t.call, tx.Time, w.tags); err == nil {
		if d, ok := tx.State.Decide(stored, &t.input, tx.Time, t.answers()...); ok && d.Guards != nil {
			t.awaits(tx, stored, &d)
		}
	}
}

func openInquiries(turns []turn) (open []*inquiry) {
	for i := range turns {
		if q := turns[i].asked; q != nil && q.open != nil {
			open = append(open, q)
		}
	}
	return open
}

// openSteps is openInquiries for a plan that has been decided.
func openSteps(set *evaluator.Set, steps []state.Step, inquiries []inquiry) (open []*inquiry) {
	for i := range steps {
		if inquiries[i].note(set, steps[i].Stored, &steps[i].Decision) {
			open = append(open, &inquiries[i])
		}
	}
	return open
}
