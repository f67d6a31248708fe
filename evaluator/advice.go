package evaluator

import (
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Advice is what it would take to clear one finding. Other rules may still stop the changed call.
type Advice struct {
	PolicyID string   `json:"policy_id"`
	RuleID   string   `json:"rule_id"`
	Text     string   `json:"advice"`
	Options  []Option `json:"options"` // any one is enough
}

// An Option is a change to the call, a wait, or both.
type Option struct {
	Requirements []Requirement `json:"requirements"`
	NotBefore    events.Time   `json:"not_before,omitzero"` // if no other call is counted meanwhile

	text string
}

// A Requirement is a comparison that must hold, of an argument that has the schema's type.
type Requirement struct {
	Field    string             `json:"field"`
	Operator string             `json:"operator"`
	Value    stdjson.RawMessage `json:"value,omitzero"`
}

// Advise takes what Decide has just been given and returned, before m observes the call. It reads
// m at once, and searches at most effort of its calls: a wait that lies beyond them is given as a whole
// window. finish does the rest of the work, on any goroutine, for each finding that stops the call.
func (s *Set) Advise(in *Input, at Context, m *Memory, d *events.DecisionMade, effort int) (finish func() []Advice) {
	type name struct{ policy, rule string }
	hits := map[name]*hit{}
	for i := range in.hits {
		if h := &in.hits[i]; !h.policy.Shadow && !h.failed {
			hits[name{h.policy.ID, h.ID}] = h
		}
	}
	stops := slices.DeleteFunc(slices.Clone(d.Findings), func(f events.Finding) bool { return f.Decision == events.Allow })
	options, answers := make([][]Option, len(stops)), d.Guards
	for i, f := range stops {
		switch h := hits[name{f.PolicyID, f.RuleID}]; {
		case h == nil:
		case h.During != nil:
			if end := h.During.End(at.Time - m.skew); end != 0 {
				options[i] = []Option{optionOf(nil, end)}
			}
		case h.Limit != nil && m.ready(h.Limit.Tally):
			options[i] = h.relief(in.call, &at, m, effort/len(stops))
		}
	}
	return func() (advice []Advice) {
		for i, f := range stops {
			h := hits[name{f.PolicyID, f.RuleID}]
			if h != nil && h.Guard != nil {
				advice = append(advice, h.guardAdvice(f, answers))
				continue
			}
			if h != nil && h.When != nil {
				reader := newReader(in.call)
				for _, needs := range h.Remedies(reader) {
					options[i] = append(options[i], optionOf(needs, 0))
				}
				reader.Release()
			}
			advice = append(advice, adviceOf(f, options[i], h != nil && h.Must != nil, in.reading != nil && in.reading.CharterID == f.PolicyID))
		}
		return advice
	}
}

func optionOf(needs []rule.Need, notBefore events.Time) Option {
	o := Option{NotBefore: notBefore}
	var texts []string
	for _, n := range needs {
		o.Requirements, texts = append(o.Requirements, Requirement{n.Path.String(), n.Operator, n.Value}), append(texts, n.Text)
	}
	if notBefore != 0 {
		texts = append(texts, "waiting until "+notBefore.String())
	}
	o.text = strings.Join(texts, " and ")
	return o
}

func adviceOf(f events.Finding, options []Option, ofContract, ofCharter bool) Advice {
	var texts []string
	bytes := 0
	for _, o := range options {
		texts, bytes = append(texts, o.text), bytes+len(o.text)
		for _, r := range o.Requirements {
			bytes += len(r.Value)
		}
	}
	if bytes > limit.AdviceMaxBytes {
		options = nil
	}
	text := rule.Shorten(strings.Join(texts, "; or "))
	switch {
	case f.Decision == events.Escalate:
		text = strings.TrimPrefix(text+"; or a person's approval", "; or ")
	case f.RuleID == rule.PausedID:
		text = "an admin resuming the policy"
	case f.RuleID == rule.UnknownAgentID:
		text = "an admin setting this agent"
	case f.RuleID == rule.UnknownToolID:
		text = "a new version of the policy that knows this tool"
	case ofCharter:
		text = "a call that its charter allows: the finding's reason says what is amiss"
	case ofContract:
		text = "what the finding's reason asks for: a contract's rule is not shown"
	case text == "":
		text = "a change of the policy: no change to the call clears this rule"
	}
	return Advice{f.PolicyID, f.RuleID, text, options}
}

// relief returns the ways under a limit that has fired.
func (h *hit) relief(call *events.Call, at *Context, m *Memory, effort int) (options []Option) {
	l, c, now := h.Limit, m.counters[h.Limit.Tally.Key], int64(at.Time)
	who := h.who(call, at, c)
	after := func(counted int64) events.Time { // when a call of that time has left the window
		if l.Tally.Period != nil {
			_, end := c.period(at.Time)
			return end
		}
		return events.Time(counted+l.Tally.WindowSeconds*1e6) - m.skew
	}
	if l.Tally.Steps != nil {
		began, found, unsure := c.Chain(who, now)
		if !found || unsure {
			began = now
		}
		return []Option{optionOf(nil, after(began))}
	}

	total, full := c.TotalFor(who, now)
	size, measure := h.amount, func(t window.Total) value.Decimal { return t.Sum }
	if l.Tally.Amount == nil {
		size, measure = value.DecimalOf(1), func(t window.Total) value.Decimal { return value.DecimalOf(t.Count) }
	}
	room := l.Max.Sub(measure(total))
	if l.Tally.Amount != nil && room.Sign() > 0 && !full {
		options = append(options, optionOf(h.amountUpTo(room), 0))
	}
	switch fits := h.violation == rule.None && size.Cmp(l.Max) <= 0; {
	case fits && full:
		options = append(options, optionOf(nil, after(now)))
	case fits:
		options = append(options, optionOf(nil, after(c.Relief(who, now, effort, func(left window.Total) bool { return room.Add(measure(left)).Cmp(size) >= 0 }))))
	case l.Tally.Amount != nil && options == nil:
		options = append(options, optionOf(h.amountUpTo(l.Max), after(now)))
	}
	return options
}

func (h *hit) amountUpTo(most value.Decimal) []rule.Need {
	f, operator, phrase := h.Limit.Tally.Amount, "between", "at most "
	if h.violation == rule.Negative {
		phrase = "from 0 to "
	}
	if slices.ContainsFunc(f.Path, func(step value.Step) bool { return step.Each }) {
		operator, phrase = "sum_between", "never negative, and adding up to at most "
	}
	needs := f.WithCurrency(f.Need(operator, fmt.Appendf(nil, "[0,%s]", most), phrase+most.String(), h.violation), false)
	if h.violation == rule.None {
		return needs[:1]
	}
	return needs
}
