// Package form turns the fields of a web form into a mandate, and a mandate into those fields.
//
// A draft lives only in the fields, so any node can take the next request. A rule or a condition has a
// name that stays the same while others come and go: "r.3" is a rule, "r.3.c.1" one of its conditions,
// and "r.3.c.members" lists them. The compiler alone judges a draft. Each line of the YAML knows the
// field that wrote it, which is how an error finds its place.
package form

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Form is a draft, laid out for a person.
type Form struct {
	Head  []*Control
	Cards []*Card
	Rest  *Control // the keys that have no field, as YAML
	YAML  string

	controls []*Control
	owners   []*Control // of each line
}

// A Card is one rule.
type Card struct {
	Name string
	Kind *Kind
	Note string // where the rule came from

	Lead       []*Control
	Conditions *Condition
	Controls   []*Control

	first, end int // its range in the form's controls
}

// A Condition is a comparison or, if it has members, a group.
type Condition struct {
	Name     string
	Controls []*Control
	Members  []*Condition
}

type builder struct {
	*Form
	values url.Values
	tools  schemas.Registry
	names  []string // of the tools
	paths  map[*schemas.Tool][]schemas.Path
}

func newBuilder(values url.Values, tools schemas.Registry) *builder {
	return &builder{new(Form), values, tools, tools.Names(), map[*schemas.Tool][]schemas.Path{}}
}

const rules = "r"

// restID finds an id among the other settings, where Load puts one that no field could hold.
var restID = lazy.Regexp(`(?m)^id:`)

// Build lays out the fields, offering only what fits the tools' schemas, and writes their YAML.
func Build(values url.Values, tools schemas.Registry) (*Form, error) {
	b, mandate := newBuilder(values, tools), &value.Value{Kind: value.Object}
	head := part{b, "", mandate, &b.Head}
	head.text(Control{Name: "id", Label: "Mandate name", Required: !restID().MatchString(values.Get("rest")), Hint: "Such as support.refunds. Using the name of a mandate in force makes its next version."})
	head.text(Control{Name: "description", Label: "What it is for"})
	head.list(Control{Name: "departments", Label: "Governs these departments", Suggest: "departments", Hint: "With no department and no agent, it governs everyone."})
	head.list(Control{Name: "agents", Label: "And these agents"})
	head.choice(Control{Name: "mode", Label: "Mode", Options: Options("", "Enforce it", "shadow", "Shadow: only record what it would do")})

	list, notes := value.Value{Kind: value.List}, map[*value.Value]string{}
	for _, name := range members(values, rules) {
		first := len(b.controls)
		card, rule := b.card(name)
		if b.full() {
			return nil, errTooMany
		}
		card.first, card.end = first, len(b.controls)
		b.Cards, list.Items = append(b.Cards, card), append(list.Items, rule)
	}
	for i, card := range b.Cards {
		notes[&list.Items[i]] = card.Note
	}
	if len(list.Items) > 0 {
		mandate.Set("rules", list)
	}
	rest := part{b, "", mandate, new([]*Control)}
	b.Rest = rest.yaml(Control{Name: "rest", Label: "Other settings, as YAML", Hint: "Keys that have no field here, such as redact, escalation or packs."})
	b.write(mandate, notes)
	return b.Form, nil
}

func (b *builder) full() bool { return len(b.controls) > limit.FormMaxFields }

// members returns the names of the rules, or of a group's conditions.
func members(values url.Values, parent string) (names []string) {
	for _, number := range values[parent+".members"] {
		n, err := strconv.ParseUint(number, 10, 31)
		if name := parent + "." + strconv.FormatUint(n, 10); err == nil && len(names) < limit.FormMaxRules && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Complete reports whether no field is faulty, or needed and empty.
func (f *Form) Complete() bool {
	return !slices.ContainsFunc(f.controls, unfinished)
}

// Unfinished reports whether one of a card's fields is faulty, or needed and empty.
func (f *Form) Unfinished(card *Card) bool {
	return slices.ContainsFunc(f.controls[card.first:card.end], unfinished)
}

func unfinished(c *Control) bool { return c.Lacking() || c.Errors != nil }

// Faulty returns the fields that have an error.
func (f *Form) Faulty() []*Control {
	return slices.DeleteFunc(slices.Clone(f.controls), func(c *Control) bool { return c.Errors == nil })
}

// Insist makes an error of each field that is needed and empty. Until then it is only not filled in yet.
func (f *Form) Insist() {
	for _, c := range f.controls {
		if c.Lacking() && c.Errors == nil {
			c.Errors = []string{"this is needed"}
		}
	}
}

// Mark puts the compiler's diagnostics of the YAML beside the fields that wrote their lines, and
// returns the messages that are about no field.
func (f *Form) Mark(errors, warnings []source.Diagnostic) (others []string) {
	complete, said := f.Complete(), f.Faulty()
	for i, d := range slices.Concat(errors, warnings) {
		var owner *Control
		if 0 < d.Line && d.Line <= len(f.owners) {
			owner = f.owners[d.Line-1]
		}
		switch {
		case !complete && (owner == nil || slices.Contains(lacks, d.Code)): // the empty field says so itself
		case owner == nil:
			others = append(others, d.Message)
		case i < len(errors) && slices.Contains(said, owner): // in the form's own words
		case i < len(errors):
			owner.Errors = append(owner.Errors, d.Message)
		default:
			owner.Warnings = append(owner.Warnings, d.Message)
		}
	}
	return others
}

var lacks = []string{"missing_key", "empty_list", "empty_group"}
