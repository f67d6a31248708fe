package form

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/value"
)

// A Kind is a type of rule, as a person picks it.
type Kind struct {
	Name, Title, Example string

	ruleType string
	lay      func(p part, card *Card)
}

// Kinds are the rules that a person can add.
var Kinds = []*Kind{
	{"typed", "Typed rule on a tool", "Block a payment of more than 25,000 EUR.", "argument", typedRule},
	{"limit", "Collective limit", "A department's agents share 12 changes in 10 minutes.", "sequence", limitRule},
	{"tools", "Rule on whole tools", "Every delete goes to a person.", "action_type", toolsRule},
	{"hours", "Hours and days", "No deploy at the weekend.", "temporal", hoursRule},
	{"sequence", "Sequence of calls", "No upload after a secret was read.", "sequence", sequenceRule},
	{"pattern", "Pattern in the content", "Block text that drops a table.", "content_pattern", patternRule},
	{"metadata", "Rule on metadata", "Escalate at a risk score of 0.8. It needs no schema.", "metadata", metadataRule},
	{"guard", "Rule in words", "A model judges each call by your sentence.", "semantic", guardRule},
}

// raw holds a rule that no card can show exactly.
var raw = &Kind{Name: "yaml", Title: "Rule in YAML"}

func kindNamed(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return Kinds[i]
	}
	return raw
}

var verdicts = Options("escalate", "Escalate to a person", "block", "Block the call", "allow", "Allow, and record a finding")

func (b *builder) card(name string) (*Card, value.Value) {
	card, rule := &Card{Name: name}, value.Value{Kind: value.Object}
	p := part{b, name + ".", &rule, &card.Lead}
	if card.Kind, card.Note = kindNamed(p.given("kind")), p.given("note"); card.Kind == raw {
		rule.Line = p.yaml(Control{Name: "yaml", Label: "The rule", Required: true}).number
		return card, rule
	}
	var ending []*Control
	p.shown = &ending
	id := p.text(Control{Name: "id", Label: "Rule name"})
	if rule.Line = id.number; id.Value != "" && slices.ContainsFunc(b.Cards, func(c *Card) bool { return strings.TrimSpace(b.values.Get(c.Name+".id")) == id.Value }) {
		id.Errors = []string{"another rule has this name"}
	}
	rule.Set("type", value.Text(card.Kind.ruleType))
	p.choice(Control{Name: "decision", Label: "Then", Options: verdicts})
	p.text(Control{Name: "reason", Label: "Reason that the agent is given"})

	p.shown = &card.Lead
	card.Kind.lay(p, card)
	card.Controls = append(card.Controls, ending[1], ending[0], ending[2])
	return card, rule
}

// conditions has lay fill the rule's object of that name.
func (p part) conditions(lay func(part)) {
	rule, inner := p.object, value.Value{Kind: value.Object}
	p.object = &inner
	lay(p)
	inner.Line = rule.Line
	rule.Set("conditions", inner)
}

const toolsHint = "Names with commas between them. * stands for any text, as in hvac_*."

var narrowing = Control{Name: "action_types", Label: "Only for these tools", Suggest: "tools", Hint: "Leave it empty for all tools. * stands for any text."}

func toolsRule(p part, _ *Card) {
	p.list(Control{Name: "action_types", Label: "Tools", Suggest: "tools", Required: true, Hint: toolsHint})
}

func hoursRule(p part, _ *Card) {
	p.list(narrowing)
	p.conditions(func(p part) {
		var days []Option
		for day := 1; day <= 7; day++ {
			days = append(days, Option{Value: strconv.Itoa(day), Label: time.Weekday(day % 7).String()})
		}
		chosen := p.listOf(Control{Name: "blocked_days", Label: "On these days", Options: days}, value.Number)
		p.listOf(Control{Name: "blocked_hours", Label: "Or in these hours", Required: chosen.Value == "", Hint: "Each from 0 to 23. For 22:00 to 01:00, write 22, 23, 0."}, value.Number)
		p.text(timezone)
	})
}

var timezone = Control{Name: "timezone", Label: "Time zone", Hint: "Such as Europe/Berlin. Empty means UTC."}

func patternRule(p part, _ *Card) {
	p.list(narrowing)
	p.conditions(func(p part) {
		p.lines(Control{Name: "patterns", Label: "Patterns", Required: true, Hint: `One regular expression on each line, such as drop\s+table. Letter case does not matter.`}, value.Text)
	})
}

func guardRule(p part, _ *Card) {
	p.list(narrowing)
	p.conditions(func(p part) {
		p.text(Control{Name: "semantic_rule", Label: "What a call must not do", Type: Area, Required: true, Hint: "A backtest asks no model, so it cannot show this rule's impact."})
		p.number(Control{Name: "min_confidence", Label: "Least confidence", Hint: "From 0 to 1."})
		p.choice(Control{Name: "on_unavailable", Label: "If the model does not answer", Options: Options("", "Escalate to a person", "block", "Block the call", "allow", "Allow the call")})
	})
}
