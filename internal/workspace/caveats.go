package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// caveats say where a draft's report may mislead someone who compares it with the version in force.
func (o *outlook) caveats(draft *evaluator.Policy, from events.Time, report *backtest.Report) (notes []string) {
	active := o.policy(draft.ID(), false)
	if active == nil || active.Retired {
		return nil
	}
	switch since := active.Latest(); {
	case since.RatifiedAt <= from || report.Stricter+report.Looser == 0:
	case since.Version > 1:
		notes = append(notes, fmt.Sprintf("Earlier versions of %s decided the calls before %s, and some changes may be against those. Backtest from that time to compare with the version in force.", draft.ID(), since.RatifiedAt))
	case draft.Hash() != active.Hash():
		notes = append(notes, fmt.Sprintf("%s was not in force before %s, so earlier calls are compared with no version of it. Backtest from that time to compare with the version in force.", draft.ID(), since.RatifiedAt))
	}
	before, after := summed(active.Policy), summed(draft)
	for _, rule := range slices.Sorted(maps.Keys(after)) {
		if was, kept := before[rule]; kept && was != after[rule] && len(notes) < strangersMaxCount {
			notes = append(notes, fmt.Sprintf("%s/%s would add up %s, not %s. Earlier calls that lack it add nothing, so what has been spent may be free again.", draft.ID(), rule, after[rule], was))
		}
	}
	return notes
}

// summed says what each limit on a sum adds up, by its rule's id.
func summed(p *evaluator.Policy) map[string]string {
	sums := map[string]string{}
	source, _ := value.Parse(p.Source(), limit.DocumentMaxLevels) // the compiler wrote it
	if rules := source.Get("rules"); rules != nil {
		for _, r := range rules.Items {
			if conditions := r.Get("conditions"); conditions.Get("max_sum") != nil {
				what := conditions.Get("field").Text + " of " + value.Fold(conditions.Get("tool").Text)
				if currency := conditions.Get("currency"); currency != nil {
					what += " in " + currency.Text
				}
				sums[r.Get("id").Text] = what
			}
		}
	}
	return sums
}
