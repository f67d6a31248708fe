package study

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// guardPlays script each answer that a model could give. They say nothing of which it would.
func (s *Study) guardPlays(r *rule.Rule, tools []string) (plays []play) {
	answers := texts(events.Violates, events.Complies, events.Unavailable)
	for _, confidence := range sample.Around(value.Fraction(r.Guard.MinConfidence), false) {
		if n, _ := value.ParseDecimal(confidence.Text); n.Sign() >= 0 && n.Cmp(value.DecimalOf(1)) <= 0 {
			answers = append(answers, confidence)
		}
	}
	add := func(tool string, answer *value.Value) {
		plays = append(plays, s.single(r.ID+": the model's answer is "+answer.Text, s.base(tool).with(edit{keys(guardsKey, r.ID), answer})))
	}
	for i := range answers {
		add(tools[0], &answers[i])
	}
	for _, tool := range slices.Concat(tools[1:], s.outsiders(r)) {
		add(tool, &answers[0])
	}
	return plays
}
