package scenario

import (
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// readAnswers reads what a step has the model say: for each guard a word, or the confidence of a violation.
func (r *reader) readAnswers(node *value.Value, guards []string, compiled bool) (answers []events.GuardAnswer) {
	if !r.Expect(node, value.Object, "guards") {
		return nil
	}
	for i := 0; i < len(node.Items) && !r.Full(); i++ {
		item, sure := &node.Items[i], value.DecimalOf(1)
		if compiled && !slices.Contains(guards, item.Key) {
			r.Errorf(item, "unknown_rule", "no policy has a semantic guard %s%s", value.Quote(item.Key), source.Suggest(item.Key, guards))
		}
		a := events.GuardAnswer{RuleID: item.Key, Answer: events.Violates, Confidence: &sure}
		if item.Is(value.Number) {
			given, exact := value.ParseComparable(item.Text)
			if !exact || given.Sign() < 0 || given.Cmp(sure) > 0 {
				r.Errorf(item, "bad_value", "the confidence of a violation is from 0 to 1, not %s", item.Show())
			}
			a.Confidence = &given
		} else if a.Answer = r.Choice(item, events.Violates, events.Complies, events.Unavailable); a.Answer == events.Unavailable {
			a.Confidence, a.Cause = nil, "scripted"
		}
		answers = append(answers, a)
	}
	return answers
}
