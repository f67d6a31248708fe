package rule

import (
	"strconv"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A Guard is a question for a model. The evaluator never asks it: the answer is an input.
type Guard struct {
	Text          string
	Question      string // the hash of Text, by which an answer names it
	MinConfidence value.Decimal
	OnUnavailable events.Verdict
}

// Fires reports whether the model has found a violation, and is sure enough of it.
func (g *Guard) Fires(a *events.GuardAnswer) bool {
	return a.Answer == events.Violates && (a.Confidence == nil || a.Confidence.Cmp(g.MinConfidence) >= 0)
}

func (g *Guard) describe() string {
	text := "when a model finds a violation of " + strconv.Quote(g.Text)
	if g.MinConfidence.Sign() > 0 {
		text += " with a confidence of at least " + g.MinConfidence.String()
	}
	return text + ", and " + g.OnUnavailable.String() + " it when no model answers"
}
