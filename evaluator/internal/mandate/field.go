package mandate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A tool is a registered schema, flattened for the compiler.
type tool struct {
	events.SchemaRef
	arguments map[string]*argument
	names     []string
}

type argument struct {
	name     string
	kinds    value.Kind
	enum     []value.Value
	choices  map[string]bool // the enum, as rules compare it
	declared string
}

// unlisted stands for the elements of a list whose schema does not describe them.
var unlisted = &argument{kinds: value.Any}

func (t *tool) elementsOf(a *argument) *argument { return cmp.Or(t.arguments[a.name+"[]"], unlisted) }

// tool finds the registered tool that v names, or reports that there is none.
func (c *compiler) tool(v *value.Value) *tool {
	name := c.Name(v, "tool")
	if name == "" {
		return nil
	}
	registered := c.registry.Get(name)
	if registered == nil {
		hint := cmp.Or(source.Suggest(name, c.registry.Names()), ": a typed rule needs the tool's schema")
		c.Errorf(v, "unknown_tool", "the tool %s is not registered%s", value.Quote(name), hint)
		return nil
	}
	if t := c.tools[registered]; t != nil {
		return t
	}
	paths, err := registered.Paths()
	if err != nil {
		c.Errorf(v, "unknown_tool", "%s", err)
		return nil
	}
	t := &tool{SchemaRef: registered.SchemaRef, arguments: map[string]*argument{}}
	for _, p := range paths {
		t.arguments[p.Path], t.names = newArgument(p), append(t.names, p.Path)
	}
	c.tools[registered] = t
	return t
}

// Each search for a near name reads the whole registry, so only the first few are made.
const strangersMaxCount = 100

// glob warns of an action type that looks like a slip for a registered tool. Any other may well be
// meant, since an action needs no schema.
func (c *compiler) glob(at *value.Value, name string) rule.Pattern {
	if !c.ratified && (strings.Contains(name, ",") || strings.Contains(name, "->")) && c.registry.Get(name) == nil {
		c.Errorf(at, "bad_name", "%s reads as one action type: write several as a list, such as [a, b]", value.Quote(name))
	} else if !c.ratified && name != "" && !strings.Contains(name, "*") && c.registry.Get(name) == nil && c.strangers < strangersMaxCount {
		c.strangers++
		if hint := source.Suggest(name, c.registry.Names()); hint != "" {
			c.Warnf(at, "unknown_action", "the action type %s is no registered tool%s", value.Quote(name), hint)
		}
	}
	return rule.Glob(name)
}

func newArgument(p schemas.Path) *argument {
	a := &argument{name: p.Path, choices: map[string]bool{}}
	for _, name := range p.Type {
		a.kinds |= value.KindNamed(name)
	}
	if a.kinds&value.Number != 0 {
		a.kinds |= value.Integer
	}
	for _, raw := range p.Enum {
		if choice, err := value.Parse(raw, 0); err == nil { // a list or an object is never an operand
			a.enum, a.choices[choiceKey(&choice)] = append(a.enum, choice), true
		}
	}
	a.declared = declaration(p, a.enum)
	return a
}

// declaration says what the schema allows: "number, declared range 0..1000000".
func declaration(p schemas.Path, enum []value.Value) string {
	const shownMax = 8
	text := strings.Join(p.Type, " or ")
	switch {
	case p.Minimum != nil && p.Maximum != nil:
		text += ", declared range " + p.Minimum.String() + ".." + p.Maximum.String()
	case p.Minimum != nil:
		text += ", declared minimum " + p.Minimum.String()
	case p.Maximum != nil:
		text += ", declared maximum " + p.Maximum.String()
	}
	for i := 0; i < len(enum) && len(enum) <= shownMax; i++ {
		if text += ", "; i == 0 {
			text += "declared values "
		}
		text += enum[i].Show()
	}
	return text
}

func choiceKey(v *value.Value) string {
	if v.Is(value.String) {
		return `"` + value.Fold(v.Text)
	}
	return string(v.Canonical())
}

// checkEnum refuses a value that the argument can never rightly have.
func (c *compiler) checkEnum(a *argument, v *value.Value) {
	if len(a.enum) == 0 || a.choices[choiceKey(v)] {
		return
	}
	const shownMax = 12
	var shown, words []string
	for i, choice := range a.enum {
		if words = append(words, choice.Text); i < shownMax {
			shown = append(shown, choice.Show())
		} else if i == shownMax {
			shown = append(shown, "…")
		}
	}
	c.Errorf(v, "not_in_enum", "%s is not among the values of %s (%s)%s", v.Show(), a.name, strings.Join(shown, ", "), source.Suggest(v.Text, words))
}

// argument finds the path that v names in the tool's schema.
func (c *compiler) argument(t *tool, v *value.Value) (*argument, value.Path) {
	path := c.path(v)
	if path == nil {
		return nil, nil
	}
	a := t.arguments[path.String()]
	if a == nil {
		const shownMax = 12
		hint := source.Suggest(v.Text, t.names)
		if hint == "" && len(t.names) > 0 && len(t.names) <= shownMax {
			hint = "; it has " + strings.Join(t.names, ", ")
		}
		c.Errorf(v, "unknown_field", "the tool %s has no argument %s%s", value.Quote(t.Name), value.Quote(v.Text), hint)
	}
	return a, path
}

func (c *compiler) path(v *value.Value) value.Path {
	if v == nil || !c.Expect(v, value.String, v.Key) {
		return nil
	}
	if len(v.Text) > limit.PathMaxBytes {
		c.Errorf(v, "too_large", "the path %s is longer than the limit of %d bytes", v.Show(), limit.PathMaxBytes)
		return nil
	}
	path, err := value.ParsePath(v.Text)
	if err != nil {
		c.Errorf(v, "bad_path", "%s", err)
	}
	return path
}

// field compiles the field, currency and currency_field of a comparison or a sum.
func (c *compiler) field(t *tool, object *value.Value) (*rule.Field, *argument) {
	a, path := c.argument(t, object.Get("field"))
	if a == nil {
		return nil, nil
	}
	f := &rule.Field{Tool: t.Name, Path: path, Kinds: a.kinds, Elements: t.elementsOf(a).kinds, Declared: a.declared}
	currency, at := object.Get("currency"), object.Get("currency_field")
	switch {
	case currency != nil && a.kinds&value.Numeric == 0:
		c.Errorf(currency, "bad_currency", "only an amount has a currency, and %s is %s", a.name, a.kinds)
	case currency != nil:
		f.Currency, f.CurrencyPath = strings.TrimSpace(c.Name(currency, "currency")), c.currencyPath(t, path, currency, at)
	case at != nil:
		c.Errorf(at, "bad_currency", "currency_field says where to read the currency, but no currency is named beside it")
	}
	return c.share(f), a
}

func (c *compiler) currencyPath(t *tool, amount value.Path, currency, at *value.Value) value.Path {
	var a *argument
	var path value.Path
	if at != nil {
		if a, path = c.argument(t, at); a == nil {
			return nil
		}
	} else {
		path = slices.Clone(amount)
		for path[len(path)-1].Each {
			path = path[:len(path)-1]
		}
		path[len(path)-1].Key = "currency"
		if a = t.arguments[path.String()]; a == nil {
			c.Errorf(currency, "bad_currency", "the tool %s has no argument %s to read the currency from: name one with currency_field, or leave currency out", value.Quote(t.Name), value.Quote(path.String()))
			return nil
		}
	}
	if a.kinds&value.String == 0 || slices.Equal(path, amount) {
		c.Errorf(cmp.Or(at, currency), "bad_currency", "%s cannot hold a currency: it is %s", a.name, a.kinds)
	} else if currency.Is(value.String) {
		c.checkEnum(a, currency)
	}
	return path
}

// share returns the one Field of this policy that reads as f does.
func (c *compiler) share(f *rule.Field) *rule.Field {
	key := f.Signature() + f.Currency
	if c.fields[key] == nil {
		c.fields[key] = f
	}
	return c.fields[key]
}
