package console

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/threshold"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// likeliest names the first number of the rule that fired most, and a window only if there is no other.
func likeliest(thresholds []*threshold.Threshold, report *backtest.Report) (name string) {
	fired, most := map[string]int64{}, int64(-1)
	for _, r := range report.Rules {
		fired[r.RuleID] = r.Fired
	}
	for _, t := range thresholds {
		weight := 1 + fired[t.RuleID]
		if strings.HasSuffix(t.Name, ".window_seconds") {
			weight = 0
		}
		if weight > most && t.Current.Sign() > 0 {
			name, most = t.Name, weight
		}
	}
	return name
}

// around returns numbers from half of one to its double, which are whole if it is.
func around(current events.Decimal) (texts []string) {
	for _, quarters := range []int64{2, 3, 4, 6, 8} {
		n := new(big.Rat).Mul(value.Fraction(current), big.NewRat(quarters, 4))
		if current.IsWhole() {
			n.SetString(n.FloatString(0))
		}
		texts = append(texts, value.FromFraction(n).String())
	}
	return slices.Compact(texts)
}

// sweepCard is nil for a policy without a number.
func sweepCard(v *visit, s *subject, run bool, preferred string) (data, error) {
	thresholds := threshold.Of(s.normal, s.Rules)
	if len(thresholds) == 0 {
		return nil, nil
	}
	var names []form.Option
	for _, t := range thresholds {
		names = append(names, form.Option{Value: t.Name, Label: t.Name + ", now " + figure(t.Current)})
	}
	vary := v.field(form.Control{Name: "vary", Label: "Number to vary", Options: names, Value: preferred})
	values := v.field(form.Control{Name: "values", Label: "Values to try", Hint: "With commas between them. Leave it empty for half to double."})
	card := data{"Fields": []*form.Control{vary, values}, "Subject": s, "Window": v.windowField("")}
	if !run {
		return card, nil
	}

	texts, err := form.Numbers(values.Value)
	if err == nil && texts == nil {
		texts = around(thresholds[slices.IndexFunc(thresholds, func(t *threshold.Threshold) bool { return t.Name == vary.Value })].Current)
	}
	var result *workspace.Sweep
	if err == nil {
		r := workspace.SweepRequest{BacktestRequest: s.request, Vary: vary.Value}
		for _, text := range texts {
			r.Values = append(r.Values, json.RawMessage(text))
		}
		result, err = v.workspace.Sweep(v.ctx, v.caller, r)
	}
	if err != nil {
		values.Errors = messagesOf(err)
		return card, v.ctx.Err()
	}
	var most int64
	for _, row := range result.Rows {
		most = max(most, row.After.Escalate+row.After.Block)
	}
	card["Result"], card["Most"] = result, most
	return card, nil
}

func sweepPage(v *visit, s *subject) error {
	card, err := sweepCard(v, s, true, "")
	if err != nil {
		return err
	}
	return v.show("sweep", data{"Title": "Sweep of " + s.PolicyID, "Sweep": card, "Subject": s, "Window": v.windowField("")})
}
