package form

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A part adds controls to a place in the form, and their values to an object of the mandate. A
// control's name is its key there. The Line of each value is the number of its control.
type part struct {
	*builder
	prefix string
	object *value.Value
	shown  *[]*Control
}

func (p part) given(key string) string {
	return strings.TrimSpace(strings.ReplaceAll(p.values.Get(p.prefix+key), "\r\n", "\n"))
}

// show adds a control that writes nothing by itself.
func (p part) show(c Control) *Control {
	if c.Value = p.given(c.Name); c.Options != nil && c.Type != Checks {
		c.Choose(c.Value)
	}
	c.Name, c.number = p.prefix+c.Name, int32(len(p.controls)+1)
	p.controls, *p.shown = append(p.controls, &c), append(*p.shown, &c)
	return &c
}

func (p part) put(key string, c *Control, v value.Value) {
	if c.Value != "" {
		own(&v, c.number)
		p.object.Set(key, v)
	}
}

func own(v *value.Value, number int32) {
	v.Line = number
	for i := range v.Items {
		own(&v.Items[i], number)
	}
}

func (p part) text(c Control) *Control { return p.scalar(c, value.String) }

func (p part) choice(c Control) string { return p.text(c).Value }

func (p part) number(c Control) *Control { return p.scalar(c, value.Number) }

func (p part) scalar(c Control, kinds value.Kind) *Control {
	shown := p.show(c)
	if kinds&^value.Numeric == 0 && shown.Value != "" && !value.IsNumber(shown.Value) {
		shown.Errors = []string{notANumber}
		return shown
	}
	if kinds&value.Numeric != 0 && pointedThousands().MatchString(shown.Value) {
		shown.Warnings = []string{"the point is read as a decimal point: if you mean thousands, write " + strings.Replace(shown.Value, ".", "", 1)}
	}
	p.put(c.Name, shown, typed(shown.Value, kinds))
	return shown
}

const notANumber = "write a plain number, such as 25000 or 0.5"

// typed reads what a person has typed as a value of one of these kinds, or else as text.
func typed(text string, kinds value.Kind) value.Value {
	switch word := strings.ToLower(text); {
	case kinds&value.Numeric != 0 && value.IsNumber(text):
		return value.Value{Kind: value.Number, Text: text}
	case kinds&value.Bool != 0 && (word == "true" || word == "false"):
		return value.Value{Kind: value.Bool, Text: word}
	}
	return value.Text(text)
}

// rare shows a control that few need only if the draft came with it.
func (p part) rare(c Control, add func(Control) *Control) {
	if p.values.Has(p.prefix+c.Name) || p.values.Has(p.prefix+c.Name+several) {
		add(c)
	}
}

func (p part) offer(key, prompt string, options []Option) []Option {
	return including(append(Options("", prompt), options...), p.given(key))
}

// pick offers the names in a list or, if there are too many, takes any text.
func (p part) pick(c Control, prompt string, names []string) *Control {
	if c.Required = true; len(names) <= limit.FormMaxOptions {
		c.Options = p.offer(c.Name, prompt, optionsOf(names))
	}
	return p.text(c)
}

// Boxes send a value each, and so does Load, under a name with this ending.
const several = "[]"

func (p part) items(key string) []string {
	if items, ok := p.values[p.prefix+key+several]; ok {
		return items
	}
	return Split(p.given(key))
}

func (p part) list(c Control) *Control { return p.listOf(c, value.String) }

// listOf shows a box for each option or, with none, a line of text.
func (p part) listOf(c Control, kinds value.Kind) *Control {
	items := p.items(c.Name)
	if c.Options != nil {
		c.Type, c.Options = Checks, including(slices.Clone(c.Options), items...)
		items = slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			i := slices.IndexFunc(c.Options, func(o Option) bool { return o.Value == item })
			if i >= 0 {
				c.Options[i].Chosen = true
			}
			return i < 0
		})
	}
	shown := p.show(c)
	switch {
	case c.Type == Checks:
		shown.Name, shown.Value = shown.Name+several, Join(items)
	case shown.Value == "" || len(items) == 0:
		shown.Value = Join(items)
	case kinds&value.Numeric != 0 && thousands().MatchString(shown.Value):
		shown.Errors = []string{errThousands.Error()}
	}
	if c.Suggest == "tools" && slices.ContainsFunc(items, func(name string) bool { return strings.Contains(name, " ") && p.tools.Get(name) == nil }) {
		shown.Warnings = []string{"a space is read as part of a name: put a comma between two tools"}
	}
	p.put(c.Name, shown, listValue(items, kinds))
	return shown
}

func listValue(items []string, kinds value.Kind) value.Value {
	list := value.Value{Kind: value.List}
	for _, item := range items {
		list.Items = append(list.Items, typed(item, kinds))
	}
	return list
}

// lines shows an area with an entry on each line.
func (p part) lines(c Control, read func(line string) value.Value) {
	c.Type = Code
	shown, list := p.show(c), value.Value{Kind: value.List}
	if shown.Value == "" {
		shown.Value = strings.Join(p.items(c.Name), "\n")
	}
	for line := range strings.Lines(shown.Value) {
		if line = strings.TrimSpace(line); line != "" {
			list.Items = append(list.Items, read(line))
		}
	}
	p.put(c.Name, shown, list)
}

// yaml shows an area whose keys all go into the object.
func (p part) yaml(c Control) *Control {
	c.Type = Code
	shown, report := p.show(c), new(source.Report)
	if shown.Value == "" {
		return shown
	}
	if tree := source.Parse("", []byte(shown.Value), report); report.Expect(tree, value.Object, "this") {
		for _, member := range tree.Items {
			if p.object.Get(member.Key) != nil {
				report.Errorf(&member, "", "%s has a field of its own", member.Key)
			} else {
				p.put(member.Key, shown, member)
			}
		}
	}
	for _, d := range report.Errors {
		shown.Errors = append(shown.Errors, d.String())
	}
	return shown
}
